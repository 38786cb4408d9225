/* Finds the groups in a partition, on one thread and within its share of memory. */
#ifndef GROUPING_VISIT_H
#define GROUPING_VISIT_H

#include "grouping/chain.h"
#include "grouping/grouping.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A share must be at least this large. */
#define VISIT_MIN_MEMORY ((size_t)2 << 20)

/* Each level of partitions has a hash of its own. The grouping's partitions are level 0. */
ALWAYS_INLINE uint64_t visit_hash(struct span key, unsigned level)
{
    return XXH3_64bits_withSeed(key.data, key.length, level);
}

/* All that one worker touches. */
struct visit {
    group_visitor *visitor;
    void *context;
    size_t worker;
    const atomic_bool *is_stopped; /* another worker has failed */
    size_t memory;
    struct allowance allowance;
    struct chain_store store;
    char *table; /* room for one partition that is grouped whole */
    size_t table_size;
};

/* Set the first five members beforehand, and leave the rest as zeros. */
void visit_start(struct visit *visit, struct temporary *file);
void visit_end(struct visit *visit);

/* Calls the visitor for each group. It may skip some once the visit is stopped. */
bool visit_partition(struct visit *visit, struct partition partition, struct failure *failure);

#endif
