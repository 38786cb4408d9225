#include "exec/spool.h"

#define ALIGNMENT 16
#define SMALLEST_SLAB ((size_t)64 << 10)
#define LARGEST_SLAB ((size_t)32 << 20)

void spool_start(struct spool *spool, size_t budget)
{
    *spool = (struct spool){PTHREAD_MUTEX_INITIALIZER, .budget = budget};
    for (size_t i = 0; i < SPOOL_FILES; i++)
        spool->files[i] = TEMPORARY_INIT;
}

void spool_free(struct spool *spool)
{
    FOR_EACH (slab, &spool->slabs)
        pages_unmap(*slab);
    array_free(&spool->slabs);
    for (size_t i = 0; i < SPOOL_FILES; i++)
        temporary_close(&spool->files[i]);
    pthread_mutex_destroy(&spool->lock);
}

/* Slabs double in size, so that a small job maps little and a large one gets huge pages. */
static char *take_memory(struct spool *spool, size_t size)
{
    if (spool->slabs.count == 0 || size > array_last(&spool->slabs)->size - spool->slab_used) {
        size_t slab = SMALLEST_SLAB;
        size_t left = spool->budget - spool->mapped;
        while (slab < size || (slab < spool->mapped && slab < LARGEST_SLAB && 2 * slab <= left))
            slab *= 2;
        if (slab > left)
            return NULL;
        array_push(&spool->slabs, pages_map(slab));
        spool->mapped += slab;
        spool->slab_used = 0;
    }
    spool->slab_used += size;
    return (char *)array_last(&spool->slabs)->start + spool->slab_used - size;
}

bool spool_allocate(struct spool *spool, size_t size, struct spool_room *room,
                    struct failure *failure)
{
    pthread_mutex_lock(&spool->lock);
    *room = (struct spool_room){take_memory(spool, size + -size % ALIGNMENT),
                                spool->turn++ % SPOOL_FILES, 0};
    pthread_mutex_unlock(&spool->lock);
    return room->memory ||
           temporary_allocate(&spool->files[room->file], size, &room->offset, failure);
}

bool spool_write(const struct spool *spool, struct spool_room room, const void *bytes, size_t size,
                 struct failure *failure)
{
    if (!room.memory)
        return temporary_write_at(&spool->files[room.file], room.offset, (struct span){bytes, size},
                                  failure);
    if (size > 0)
        memcpy(room.memory, bytes, size);
    return true;
}

bool spool_add(struct spool *spool, struct span first, struct span second, struct spool_room *room,
               struct failure *failure)
{
    return spool_allocate(spool, first.length + second.length, room, failure) &&
           spool_write(spool, *room, first.data, first.length, failure) &&
           spool_write(spool, spool_skip(*room, first.length), second.data, second.length, failure);
}

void *spool_read(const struct spool *spool, struct spool_room room, size_t size,
                 struct buffer *scratch, struct failure *failure)
{
    if (room.memory)
        return room.memory;
    scratch->length = 0;
    void *bytes = buffer_extend(scratch, size);
    struct extent extent = {room.offset, size};
    return temporary_read(&spool->files[room.file], &extent, bytes, size, failure) ? bytes : NULL;
}
