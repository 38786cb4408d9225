/* A heap of records in no order, which one thread at a time adds to. The newest lie in blocks from
 * a pool, and the rest in a temporary file. */
#ifndef EXEC_CHAIN_H
#define EXEC_CHAIN_H

#include "exec/pool.h"
#include "exec/record.h"
#include "io/temporary.h"

/* Where some chains keep their records. */
struct chain_store {
    struct pool pool;
    struct temporary *file;
};

/* Start it as all zeros. */
struct chain {
    char *at; /* the unused end of the last block */
    size_t room;
    uint64_t count;
    uint64_t size; /* of all its records */
    struct block *first;
    struct block *last;
    struct extent spilled; /* the newest in the file, which starts by naming the one before */
    uint64_t spilled_size;
};

/* The part of chain_add for a record that does not fit in the last block. */
bool chain_extend(struct chain *chain, struct chain_store *store, struct span key,
                  struct span value, struct failure *failure);

/* Counts a record that fits in the last block, and returns where it goes. */
ALWAYS_INLINE char *chain_claim(struct chain *chain, size_t size)
{
    char *at = chain->at;
    chain->count++;
    chain->at += size;
    chain->room -= size;
    chain->size += size;
    /* Hundreds of chains are written by turns, which is more than the processor follows. */
    __builtin_prefetch(at + size + (chain->room < 64 ? 0 : 63), 1);
    return at;
}

/* After a failure, records may still be added, but the chain must not be read. */
ALWAYS_INLINE bool chain_add(struct chain *chain, struct chain_store *store, struct record record,
                             struct failure *failure)
{
    size_t size = record_size(record);
    if (size > chain->room) {
        chain->count++;
        return chain_extend(chain, store, record.key, record.value, failure);
    }
    record_put(chain_claim(chain, size), record);
    return true;
}

/* Empties the chain, and returns its blocks. */
void chain_clear(struct chain *chain, struct chain_store *store);

/* Some chains that are read as one. They have one file, and one size of block. */
struct partition {
    const struct chain *const *chains;
    size_t chain_count;
    const struct chain_store *store; /* that of any of them */
};

uint64_t partition_count(struct partition partition);
uint64_t partition_size(struct partition partition);

/* Set the partition, and leave the rest as zeros. */
struct partition_reader {
    struct partition partition;
    size_t chains_begun;
    struct extent extent; /* what is left of the one being read */
    struct extent next_extent;
    const struct block *block;
    size_t block_offset;
    uint64_t left_in_blocks;
};

/* A record_source, whose context is a partition_reader. */
bool partition_read(void *context, char *bytes, size_t length, struct failure *failure);

#endif
