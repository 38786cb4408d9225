/* Room for bytes: in memory while a budget lasts, and then in temporary files. Several threads may
 * allocate, write and read at once. */
#ifndef EXEC_SPOOL_H
#define EXEC_SPOOL_H

#include "base/buffer.h"
#include "exec/pages.h"
#include "io/temporary.h"

/* The system lets one thread at a time write to a file, so the files take turns. */
#define SPOOL_FILES 4

struct spool {
    pthread_mutex_t lock;
    size_t budget;
    size_t mapped;
    ARRAY(struct pages) slabs;
    size_t slab_used; /* of the last slab */
    struct temporary files[SPOOL_FILES];
    size_t turn;
};

/* The start of some room. In memory it is aligned for any number. */
struct spool_room {
    char *memory; /* NULL if the room is in a file */
    size_t file;
    uint64_t offset;
};

void spool_start(struct spool *spool, size_t budget);
void spool_free(struct spool *spool);

bool spool_allocate(struct spool *spool, size_t size, struct spool_room *room,
                    struct failure *failure);
bool spool_write(const struct spool *spool, struct spool_room room, const void *bytes, size_t size,
                 struct failure *failure);

/* Allocates room for two spans, and writes one after the other. */
bool spool_add(struct spool *spool, struct span first, struct span second, struct spool_room *room,
               struct failure *failure);

/* Gives the bytes where they lie in memory, or else reads them into `scratch`. NULL on failure. */
void *spool_read(const struct spool *spool, struct spool_room room, size_t size,
                 struct buffer *scratch, struct failure *failure);

static inline struct spool_room spool_skip(struct spool_room room, size_t size)
{
    return (struct spool_room){room.memory ? room.memory + size : NULL, room.file,
                               room.offset + size};
}

#endif
