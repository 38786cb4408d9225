/* Records in no order, which one thread at a time adds to. The newest lie in blocks from
 * a pool, and the rest in a temporary file. */
#ifndef EXEC_PARTITION_H
#define EXEC_PARTITION_H

#include "exec/pool.h"
#include "exec/record.h"
#include "io/temporary.h"

/* Where some partitions keep their records. */
struct partition_store {
    struct pool pool;
    struct temporary *file;
};

/* Start it as all zeros. */
struct partition {
    char *at; /* the unused end of the last block */
    size_t room;
    uint64_t count;
    uint64_t size; /* of all its records */
    struct pool_block *first;
    struct pool_block *last;
    struct extent spilled; /* the newest in the file, which starts by naming the one before */
    uint64_t spilled_size;
};

/* The part of partition_add for a record that does not fit in the last block. */
bool partition_extend(struct partition *partition, struct partition_store *store, struct span key,
                      struct span value, struct failure *failure);

/* Counts a record that fits in the last block, and returns where it goes. */
ALWAYS_INLINE char *partition_claim(struct partition *partition, size_t size)
{
    char *at = partition->at;
    partition->count++;
    partition->at += size;
    partition->room -= size;
    partition->size += size;
    /* Hundreds of partitions are written by turns, which is more than the processor follows. */
    __builtin_prefetch(at + size + (partition->room < 64 ? 0 : 63), 1);
    return at;
}

/* After a failure, records may still be added, but the partition must not be read. */
ALWAYS_INLINE bool partition_add(struct partition *partition, struct partition_store *store,
                                 struct record record, struct failure *failure)
{
    size_t size = record_size(record);
    if (size > partition->room) {
        partition->count++;
        return partition_extend(partition, store, record.key, record.value, failure);
    }
    record_put(partition_claim(partition, size), record);
    return true;
}

/* Empties the partition, and returns its blocks. */
void partition_clear(struct partition *partition, struct partition_store *store);

/* Some partitions that are read as one. They have one file, and one size of block. */
struct partition_set {
    const struct partition *const *partitions;
    size_t count;
    const struct partition_store *store; /* that of any of them */
};

/* How many records they have, and how many bytes. */
uint64_t partition_set_count(struct partition_set set);
uint64_t partition_set_size(struct partition_set set);

/* Fill in the set, and leave the rest as zeros. */
struct partition_reader {
    struct partition_set set;
    size_t partitions_begun;
    struct extent extent; /* what is left of the one being read */
    struct extent next_extent;
    const struct pool_block *block;
    size_t block_offset;
    uint64_t left_in_blocks;
};

/* A record_source, whose context is a partition_reader. */
bool partition_read(void *context, char *bytes, size_t length, struct failure *failure);

#endif
