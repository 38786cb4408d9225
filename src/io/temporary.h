/* A file for what does not fit in memory. It is made in TMPDIR, or else /tmp, when room in it is
 * first reserved. It has no name, so it goes with the process, however that ends.
 *
 * Several threads may reserve, write and read at once. */
#ifndef IO_TEMPORARY_H
#define IO_TEMPORARY_H

#include "base/failure.h"
#include "base/span.h"

#include <pthread.h>

struct temporary {
    pthread_mutex_t lock;
    int descriptor; /* -1 until the file is made */
    uint64_t size;
};

#define TEMPORARY_INIT ((struct temporary){PTHREAD_MUTEX_INITIALIZER, -1, 0})

/* A stretch of the file. Writing or reading takes bytes off its front. */
struct extent {
    uint64_t offset;
    uint64_t length;
};

void temporary_close(struct temporary *file);

/* Sets aside `length` bytes at the end. */
bool temporary_reserve(struct temporary *file, uint64_t length, struct extent *extent,
                       struct failure *failure);

/* These two move all the bytes, or fail. The extent must be long enough. */
bool temporary_write(const struct temporary *file, struct extent *extent, struct span bytes,
                     struct failure *failure);
bool temporary_read(const struct temporary *file, struct extent *extent, void *bytes, size_t length,
                    struct failure *failure);

#endif
