/* Blocks of one size, for one thread at a time. Memory is taken from the system only as it is
 * needed, and is charged to a budget that several pools may share. */
#ifndef EXEC_POOL_H
#define EXEC_POOL_H

#include "base/buffer.h"

#include <stdatomic.h>

struct pool_block {
    struct pool_block *next;
    char bytes[];
};

struct pool_budget {
    size_t limit;
    atomic_size_t used;
};

/* Set the first two members, and leave the rest as zeros. */
struct pool {
    struct pool_budget *budget;
    size_t block_size; /* a power of two, which counts the link */
    struct pool_block *returned;
    size_t returned_count;
    char *fresh; /* the part of the newest slab that no block has come from */
    size_t fresh_size;
    size_t size;
    ARRAY(struct pool_slab) slabs;
};

/* Frees all blocks, whether or not they were returned. */
void pool_free(struct pool *pool);

/* How many bytes a block holds. */
static inline size_t pool_block_room(const struct pool *pool)
{
    return pool->block_size - sizeof(struct pool_block);
}

/* Whether blocks for that many bytes can be had within the budget. */
bool pool_affords(const struct pool *pool, size_t length);

/* Goes beyond the budget if it must. */
struct pool_block *pool_take(struct pool *pool);

/* Takes back a list of blocks, which may be NULL. */
void pool_return(struct pool *pool, struct pool_block *blocks);

#endif
