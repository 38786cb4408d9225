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

/* A stretch of the file. Reading takes bytes off its front. */
struct extent {
    uint64_t offset;
    uint64_t length;
};

void temporary_close(struct temporary *file);

/* Sets aside `length` bytes at the end of the file. */
bool temporary_allocate(struct temporary *file, uint64_t length, uint64_t *offset,
                        struct failure *failure);

/* Writes within what has been set aside. */
bool temporary_write_at(const struct temporary *file, uint64_t offset, struct span bytes,
                        struct failure *failure);

/* Fills one extent, and gathers small pieces into large writes. */
struct temporary_writer {
    const struct temporary *file;
    struct extent extent;
    uint64_t written;
    size_t pending_length;
    char pending[64 << 10];
};

/* Sets aside `length` bytes at the end of the file, and starts the writer on them. */
bool temporary_reserve(struct temporary *file, uint64_t length, struct temporary_writer *writer,
                       struct failure *failure);

/* The extent can be read once exactly its length has been written, and flushed. */
bool temporary_write(struct temporary_writer *writer, struct span bytes, struct failure *failure);
bool temporary_flush(struct temporary_writer *writer, struct failure *failure);

/* Reads all the bytes, or fails. The extent must be long enough. */
bool temporary_read(const struct temporary *file, struct extent *extent, void *bytes, size_t length,
                    struct failure *failure);

#endif
