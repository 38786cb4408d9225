/* mongodump --archive.
 *
 * After the magic comes a prelude: a header, a document for each collection, and a terminator.
 * Blocks follow, each a header that names its collection, documents, and a terminator. The blocks
 * of different collections interleave. A collection's last block is empty and holds its checksum.
 * There is no trailer, so an archive is whole when every collection of the prelude has
 * been closed. */
#ifndef DATABASE_DUMPS_ARCHIVE_H
#define DATABASE_DUMPS_ARCHIVE_H

#include "database/dumps/dump.h"

#include <isa-l/crc64.h>

#define ARCHIVE_VERSION "0.1"
#define ARCHIVE_TERMINATOR "\xff\xff\xff\xff"

/* What the prelude says of the blocks of one name. */
struct archive_stream {
    size_t collection; /* its number in the listing */
    size_t alias;      /* the stream that may come in its place, or NO_NAME */
    bool is_view;
};

struct archive {
    struct dump dump;
    const char *file;
    struct names databases;
    struct names names; /* numbers the streams; the scope is the number of the database */
    ARRAY(struct archive_stream) streams;
    uint64_t prelude_size;
};

/* Takes the header or other document that the window starts with, and checks it. Unless the input
 * has ended, its frame must not be short. It lasts until the next read. */
bool archive_take_document(struct input *input, struct span *document, struct failure *failure);

struct reader *archive_reader_open(struct source *source, const struct part *part,
                                   struct failure *failure);

static inline struct archive_stream *archive_stream_at(const struct archive *archive, size_t number)
{
    return &archive->streams.items[number];
}

/* The text of a header's field, or "". A NUL follows it. */
static inline struct span archive_text(struct span header, const char *name)
{
    struct value value = document_get(header, span_of(name));
    return value.type == BSON_TYPE_UTF8 ? value_text(value) : SPAN("");
}

/* The checksum, CRC-64/XZ, of what `crc` covers and then `bytes`. That of nothing is 0. */
static inline uint64_t archive_extend_crc(uint64_t crc, struct span bytes)
{
    return crc64_ecma_refl(crc, (const unsigned char *)bytes.data, bytes.length);
}

/* It is false, as failure_input is. */
#define archive_fail(failure, input, offset, ...)                                                  \
    (failure_set((failure), FAILURE_INPUT, __VA_ARGS__),                                           \
     failure_locate((failure), input_place_at((input), (offset))))

#endif
