/* Blocks are cut from slabs. Each slab is half as large as all before it, so a small job maps
 * little. Once a pool is large its slabs are huge pages, which spares it most page faults. Slabs
 * are mapped directly, because malloc may keep what is freed, and the next job's budget would then
 * come on top of this one's. */
#include "exec/pool.h"

#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)
#define SMALLEST_SLAB ((size_t)64 << 10)

struct pool_slab {
    char *start;
    size_t size;
};

static char *map(size_t size)
{
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        memory_exhausted();
    return start;
}

/* A huge page must be aligned to its size, so this maps twice as much and trims it. */
static char *map_huge_page(void)
{
    char *start = map(2 * HUGE_PAGE);
    size_t before = -(uintptr_t)start % HUGE_PAGE;
    if (before > 0)
        munmap(start, before);
    munmap(start + before + HUGE_PAGE, HUGE_PAGE - before);
#ifdef MADV_HUGEPAGE
    madvise(start + before, HUGE_PAGE, MADV_HUGEPAGE);
#endif
    return start + before;
}

static size_t budget_left(const struct pool_budget *budget)
{
    size_t used = atomic_load_explicit(&budget->used, memory_order_relaxed);
    return used < budget->limit ? budget->limit - used : 0;
}

static void add_slab(struct pool *pool)
{
    size_t left = budget_left(pool->budget);
    struct pool_slab slab = {.size = SMALLEST_SLAB};
    while (slab.size < HUGE_PAGE && slab.size * 2 <= pool->size / 2 && slab.size * 2 <= left)
        slab.size *= 2;
    slab.start = slab.size == HUGE_PAGE ? map_huge_page() : map(slab.size);
    array_push(&pool->slabs, slab);
    atomic_fetch_add_explicit(&pool->budget->used, slab.size, memory_order_relaxed);
    pool->size += slab.size;
    pool->fresh = slab.start;
    pool->fresh_size = slab.size;
}

void pool_free(struct pool *pool)
{
    FOR_EACH (slab, &pool->slabs)
        munmap(slab->start, slab->size);
    array_free(&pool->slabs);
}

bool pool_affords(const struct pool *pool, size_t length)
{
    size_t blocks = (length + pool_block_room(pool) - 1) / pool_block_room(pool);
    size_t at_hand = pool->returned_count + pool->fresh_size / pool->block_size;
    return blocks <= at_hand || blocks - at_hand <= budget_left(pool->budget) / pool->block_size;
}

struct pool_block *pool_take(struct pool *pool)
{
    struct pool_block *block = pool->returned;
    if (block) {
        pool->returned = block->next;
        pool->returned_count--;
    } else {
        if (pool->fresh_size == 0)
            add_slab(pool);
        block = (void *)pool->fresh;
        pool->fresh += pool->block_size;
        pool->fresh_size -= pool->block_size;
    }
    block->next = NULL;
    return block;
}

void pool_return(struct pool *pool, struct pool_block *blocks)
{
    while (blocks) {
        struct pool_block *next = blocks->next;
        blocks->next = pool->returned;
        pool->returned = blocks;
        pool->returned_count++;
        blocks = next;
    }
}
