/* A Bloom filter of a join's keys. Several threads may add at once, or select at once. */
#ifndef EXEC_BLOOM_H
#define EXEC_BLOOM_H

#include "exec/join_record.h"
#include "exec/pages.h"

struct bloom {
    struct pages words;
};

/* It takes no more than `memory`, and then errs more often. */
struct bloom bloom_new(size_t key_count, size_t memory);
void bloom_free(struct bloom *bloom);

/* Each call takes only the records whose labels have just `flags` among the bits of `mask`. */
void bloom_add(struct bloom *bloom, const struct join_record *records, size_t count, uint32_t mask,
               uint32_t flags);

/* Writes the indexes of the records that may have been added, and returns their count. */
size_t bloom_select(const struct bloom *bloom, const struct join_record *records, size_t count,
                    uint32_t mask, uint32_t flags, uint32_t *indexes);

#endif
