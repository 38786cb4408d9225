/* Blocks are cut from slabs. Each slab is half as large as all before it, so a small job maps
 * little. Once a pool is large its slabs are huge pages, which spares it most page faults. Slabs
 * are mapped directly, because malloc may keep what is freed, and the next job's budget would then
 * come on top of this one's. */
#include "exec/pool.h"

#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)
#define SMALLEST_SLAB ((size_t)64 << 10)

struct slab {
    char *start;
    size_t size;
};

static char *map(size_t size)
{
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

/* A huge page must be aligned to its size, so this maps twice as much and trims it. */
static char *map_huge_page(void)
{
    char *start = map(2 * HUGE_PAGE);
    if (!start)
        return NULL;
    size_t before = -(uintptr_t)start % HUGE_PAGE;
    if (before > 0)
        munmap(start, before);
    munmap(start + before + HUGE_PAGE, HUGE_PAGE - before);
#ifdef MADV_HUGEPAGE
    madvise(start + before, HUGE_PAGE, MADV_HUGEPAGE);
#endif
    return start + before;
}

static size_t allowance_left(const struct allowance *allowance)
{
    size_t used = atomic_load_explicit(&allowance->used, memory_order_relaxed);
    return used < allowance->limit ? allowance->limit - used : 0;
}

static bool add_slab(struct pool *pool)
{
    size_t left = allowance_left(pool->allowance);
    struct slab slab = {.size = SMALLEST_SLAB};
    while (slab.size < HUGE_PAGE && slab.size * 2 <= pool->size / 2 && slab.size * 2 <= left)
        slab.size *= 2;
    slab.start = slab.size == HUGE_PAGE ? map_huge_page() : map(slab.size);
    if (!slab.start)
        return false;
    struct slab *kept = buffer_extend(&pool->slabs, sizeof slab);
    if (!kept) {
        munmap(slab.start, slab.size);
        return false;
    }
    *kept = slab;
    atomic_fetch_add_explicit(&pool->allowance->used, slab.size, memory_order_relaxed);
    pool->size += slab.size;
    pool->fresh = slab.start;
    pool->fresh_size = slab.size;
    return true;
}

void pool_free(struct pool *pool)
{
    const struct slab *slabs = BUFFER_ITEMS(pool->slabs, struct slab);
    for (size_t i = 0; i < BUFFER_COUNT(pool->slabs, struct slab); i++)
        munmap(slabs[i].start, slabs[i].size);
    buffer_free(&pool->slabs);
}

bool pool_affords(const struct pool *pool, size_t length)
{
    size_t blocks = (length + pool_block_room(pool) - 1) / pool_block_room(pool);
    size_t at_hand = pool->returned_count + pool->fresh_size / pool->block_size;
    return blocks <= at_hand ||
           blocks - at_hand <= allowance_left(pool->allowance) / pool->block_size;
}

struct block *pool_take(struct pool *pool)
{
    struct block *block = pool->returned;
    if (block) {
        pool->returned = block->next;
        pool->returned_count--;
    } else {
        if (pool->fresh_size == 0 && !add_slab(pool))
            return NULL;
        block = (void *)pool->fresh;
        pool->fresh += pool->block_size;
        pool->fresh_size -= pool->block_size;
    }
    block->next = NULL;
    return block;
}

void pool_return(struct pool *pool, struct block *blocks)
{
    while (blocks) {
        struct block *next = blocks->next;
        blocks->next = pool->returned;
        pool->returned = blocks;
        pool->returned_count++;
        blocks = next;
    }
}
