/* Finds the groups in a partition, on one thread and within its share of memory. */
#ifndef EXEC_VISIT_H
#define EXEC_VISIT_H

#include "exec/group.h"
#include "exec/partition.h"

/* A share must be at least this large. */
#define VISIT_MIN_MEMORY ((size_t)2 << 20)

uint64_t visit_hash_any(struct span key, unsigned level);

/* Each level of partitions has a hash of its own. The grouping's partitions are level 0. */
ALWAYS_INLINE uint64_t visit_hash(struct span key, unsigned level)
{
    if (key.length != RECORD_ID_KEY_LENGTH)
        return visit_hash_any(key, level);
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t front;
    uint32_t middle;
    memcpy(&front, key.data, sizeof front);
    memcpy(&middle, key.data + sizeof front, sizeof middle);
    uint64_t back = middle | (uint64_t)(uint8_t)span_end(key)[-1] << 32;
    uint64_t hash = (front ^ (level + 1) * odd) * UINT64_C(0xd6e8feb86659fd93);
    hash = (hash ^ hash >> 32 ^ back) * odd;
    hash = (hash ^ hash >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return hash ^ hash >> 32;
}

/* All that one worker touches. */
struct visit_worker {
    group_visitor *visitor;
    void *context;
    size_t worker;
    const atomic_bool *is_stopped; /* another worker has failed */
    size_t memory;
    struct pool_budget budget;
    struct partition_store store;
    char *table; /* room for one partition that is grouped whole */
    size_t table_size;
};

/* Set the first five members beforehand, and leave the rest as zeros. */
void visit_start(struct visit_worker *visit, struct temporary *file);
void visit_end(struct visit_worker *visit);

/* Calls the visitor for each group. It may skip some once the visit is stopped. */
bool visit_partition(struct visit_worker *visit, struct partition_set set, struct failure *failure);

#endif
