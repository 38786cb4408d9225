#define _GNU_SOURCE

#include "io/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const char *folder(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && chosen[0] ? chosen : "/tmp";
}

static bool cannot(const char *verb, int error, struct failure *failure)
{
    failure_set(failure, FAILURE_SYSTEM, "cannot %s a temporary file: %s", verb, strerror(error));
    failure_at(failure, (struct place){folder(), PLACE_FILE, 0});
    return failure_suggest(failure, CURE_MOVE_TEMPORARY_FILES);
}

/* The file has a name for a moment, while it is still empty. */
static int open_and_unlink(void)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/oid-XXXXXX", folder()) >= (int)sizeof path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0 || unlink(path) == 0)
        return descriptor;
    int error = errno;
    close(descriptor);
    errno = error;
    return -1;
}

static int open_nameless(void)
{
#ifdef O_TMPFILE
    int descriptor = open(folder(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    /* By open(2), these two mean that the file system or the kernel lacks O_TMPFILE. */
    if (descriptor >= 0 || (errno != EOPNOTSUPP && errno != EISDIR))
        return descriptor;
#endif
    return open_and_unlink();
}

void temporary_close(struct temporary *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    pthread_mutex_destroy(&file->lock);
}

bool temporary_allocate(struct temporary *file, uint64_t length, uint64_t *offset,
                        struct failure *failure)
{
    pthread_mutex_lock(&file->lock);
    if (file->descriptor < 0)
        file->descriptor = open_nameless();
    bool is_open = file->descriptor >= 0;
    int error = errno;
    *offset = file->size;
    file->size += length;
    pthread_mutex_unlock(&file->lock);
    return is_open || cannot("make", error, failure);
}

bool temporary_write_at(const struct temporary *file, uint64_t offset, struct span bytes,
                        struct failure *failure)
{
    while (bytes.length > 0) {
        ssize_t count = pwrite(file->descriptor, bytes.data, bytes.length, (off_t)offset);
        if (count < 0 && errno == EINTR)
            continue;
        if (count <= 0)
            return cannot("write", count < 0 ? errno : ENOSPC, failure);
        bytes = span_after(bytes, (size_t)count);
        offset += (size_t)count;
    }
    return true;
}

bool temporary_reserve(struct temporary *file, uint64_t length, struct temporary_writer *writer,
                       struct failure *failure)
{
    writer->file = file;
    writer->written = 0;
    writer->pending_length = 0;
    writer->extent.length = length;
    return temporary_allocate(file, length, &writer->extent.offset, failure);
}

bool temporary_flush(struct temporary_writer *writer, struct failure *failure)
{
    struct span bytes = {writer->pending, writer->pending_length};
    writer->pending_length = 0;
    writer->written += bytes.length;
    return temporary_write_at(writer->file, writer->extent.offset + writer->written - bytes.length,
                              bytes, failure);
}

bool temporary_write(struct temporary_writer *writer, struct span bytes, struct failure *failure)
{
    while (bytes.length > 0) {
        if (writer->pending_length == sizeof writer->pending && !temporary_flush(writer, failure))
            return false;
        size_t room = sizeof writer->pending - writer->pending_length;
        size_t length = bytes.length < room ? bytes.length : room;
        memcpy(writer->pending + writer->pending_length, bytes.data, length);
        writer->pending_length += length;
        bytes = span_after(bytes, length);
    }
    return true;
}

bool temporary_read(const struct temporary *file, struct extent *extent, void *bytes, size_t length,
                    struct failure *failure)
{
    for (size_t done = 0; done < length;) {
        ssize_t count =
            pread(file->descriptor, (char *)bytes + done, length - done, (off_t)extent->offset);
        if (count < 0 && errno == EINTR)
            continue;
        if (count <= 0)
            return cannot("read", count < 0 ? errno : EIO, failure);
        done += (size_t)count;
        extent->offset += (size_t)count;
        extent->length -= (size_t)count;
    }
    return true;
}
