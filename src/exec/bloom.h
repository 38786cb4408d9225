/* A Bloom filter of a join's keys. Several threads may use it at once. */
#ifndef EXEC_BLOOM_H
#define EXEC_BLOOM_H

#include "exec/join_record.h"
#include "exec/pages.h"

struct bloom {
    struct pages words;
    size_t line_count;  /* a power of two */
    unsigned page_bits; /* that choose a page, at the first size */
};

/* It takes no more than `memory`, and then errs more often. */
struct bloom bloom_new(size_t key_count, size_t memory);

/* The filter may be all zeros. */
void bloom_free(struct bloom *bloom);

void bloom_add(struct bloom *bloom, const struct join_record *records, size_t count);

/* Folds a sparse filter up, so that it fits the cache and errs a little more often. No other thread
 * may use it meanwhile. */
void bloom_shrink(struct bloom *bloom);

bool bloom_may_have(const struct bloom *bloom, const struct join_key *key);

/* Of the records whose labels have just `flags` among the bits of `mask`, gives the indexes of
 * those that may have been added. */
void bloom_select(const struct bloom *bloom, const struct join_record *records, size_t count,
                  uint32_t mask, uint32_t flags, uint32_array *indexes);

#endif
