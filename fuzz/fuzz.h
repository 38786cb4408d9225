/* What the targets share. Only product.c knows the interfaces of src/. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct bytes {
    const void *data;
    size_t size;
};

#define BYTES(literal) ((struct bytes){(literal), sizeof(literal) - 1})

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void fuzz_require(bool holds, const char *complaint)
{
    if (!holds) {
        fprintf(stderr, "%s\n", complaint);
        abort();
    }
}

/* ---- refills.c */

/* Reads a file, writes all that it learns to `record`, and returns whether the file was sound. */
typedef bool fuzz_reader(FILE *record, const char *path);

/* Gives the reader a file of `prefix` and then `body`: once whole, and once in reads of a few
 * bytes, whose sizes `body` chooses. Both must end alike, and leave the same record. If `expected`
 * is not NULL, the record of a sound file must be that. Returns whether the file was sound. */
bool fuzz_refills(fuzz_reader *reader, struct bytes prefix, struct bytes body,
                  const struct bytes *expected);

/* ---- product.c */

/* Records each document with its place, and any failure. Each document must print as text that
 * reads back and prints the same, and a sound file must survive an audit and a rewrite. */
fuzz_reader product_read_documents;

/* Records the unpacked bytes of a sound file. */
fuzz_reader product_read_gzip;

/* The text is a filter and then documents. Saying the filter twice must change no match. */
void product_filter(struct bytes text);

/* The text is an update and then documents. It is also tried as a replacement. Each result must be
 * valid, and must not change when the same is done to it again. */
void product_update(struct bytes text);

/* The text is the entries of a small dump's oplog. The dump must give sound documents, or fail with
 * a fault of its data. */
void product_oplog(struct bytes text);

/* The text is a rule. If it is read, what is written for it must read back, and be
 * written alike. */
void product_rule(struct bytes text);

#endif
