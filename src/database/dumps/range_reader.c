/* Batch number N holds the documents that start in the Nth range of BATCH_BYTES. A thread reads its
 * range straight into its batch, with no lock. Only where the first document starts is then still
 * unknown, so the threads take turns, in the order of the ranges, to follow the lengths. */
#include "database/dumps/range_reader.h"

#include "database/dumps/frame.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

/* So much is read past a range, where its last document usually ends. */
#define OVERLAP ((size_t)4096)
/* On some CPUs the system copies three times as fast to the start of a cache line. */
#define READ_ALIGNMENT 64

struct range_reader {
    struct reader reader;
    int descriptor;
    const char *file;
    size_t collection;
    _Atomic uint64_t next_range;

    pthread_mutex_t lock;
    pthread_cond_t turn_ended;
    uint64_t turn;
    /* These change only in turn, but are also read without the lock, to spare a needless read. */
    _Atomic uint64_t next_document; /* its offset in the file */
    atomic_bool is_over;
};

/* A range, as far as it has been read into a batch's bytes. */
struct loaded_range {
    uint64_t start;
    size_t padding; /* before it in the bytes */
    bool meets_end; /* of the file */
    int error;      /* the errno of a read that failed, or 0 */
};

static void load(const struct range_reader *reader, struct loaded_range *range,
                 struct buffer *bytes, size_t size)
{
    size_t length = bytes->length;
    buffer_extend(bytes, size);
    while (length < bytes->length && !range->meets_end && !range->error) {
        ssize_t count = pread(reader->descriptor, bytes->data + length, bytes->length - length,
                              (off_t)(range->start + length - range->padding));
        if (count > 0)
            length += (size_t)count;
        else if (count == 0)
            range->meets_end = true;
        else if (errno != EINTR)
            range->error = errno;
    }
    bytes->length = length;
}

/* Notes the documents that start in the range, and reads the last one to its end. */
static enum step frame_documents(struct range_reader *reader, struct loaded_range *range,
                                 struct batch *batch, struct failure *failure)
{
    struct buffer *bytes = &batch->bytes;
    uint64_t at = reader->next_document;
    while (at < range->start + BATCH_BYTES) {
        size_t offset = range->padding + (size_t)(at - range->start);
        struct span rest = offset <= bytes->length ? buffer_since(bytes, offset) : SPAN("");
        enum frame frame = frame_of(rest);
        if (frame == FRAME_WHOLE) {
            batch_note(batch, offset, PLACE_BYTE, at);
            at += value_load32(rest.data);
        } else if (frame == FRAME_SHORT && range->error) {
            errno = range->error;
            failure_set_errno(failure, reader->file);
            return STEP_FAILED;
        } else if (frame == FRAME_SHORT && !range->meets_end) {
            load(reader, range, bytes, value_load32(rest.data) - rest.length);
        } else if (offset == bytes->length) {
            return STEP_END;
        } else {
            return frame_fail(rest, (struct place){reader->file, PLACE_BYTE, at}, failure);
        }
    }
    reader->next_document = at;
    return STEP_OK;
}

static enum step next_batch(struct reader *base, struct batch *batch, struct failure *failure)
{
    struct range_reader *reader = (struct range_reader *)base;
    batch->collection = reader->collection;
    batch->file = reader->file;
    batch->sequence = reader->next_range++;

    struct loaded_range range = {.start = batch->sequence * BATCH_BYTES};
    buffer_extend(&batch->bytes, READ_ALIGNMENT + BATCH_BYTES + OVERLAP + OUTLINE_PADDING);
    batch->bytes.length = range.padding = -(uintptr_t)batch->bytes.data % READ_ALIGNMENT;
    if (!reader->is_over && reader->next_document < range.start + BATCH_BYTES)
        load(reader, &range, &batch->bytes, BATCH_BYTES + OVERLAP);

    pthread_mutex_lock(&reader->lock);
    while (reader->turn != batch->sequence)
        pthread_cond_wait(&reader->turn_ended, &reader->lock);
    enum step step = reader->is_over ? STEP_END : frame_documents(reader, &range, batch, failure);
    reader->is_over = step != STEP_OK;
    reader->turn++;
    pthread_cond_broadcast(&reader->turn_ended);
    pthread_mutex_unlock(&reader->lock);

    batch->input_done = step == STEP_OK ? BATCH_BYTES : batch->bytes.length - range.padding;
    return step == STEP_END && batch_count(batch) > 0 ? STEP_OK : step;
}

static void close_reader(struct reader *base)
{
    struct range_reader *reader = (struct range_reader *)base;
    close(reader->descriptor);
    pthread_cond_destroy(&reader->turn_ended);
    pthread_mutex_destroy(&reader->lock);
    free(reader);
}

struct reader *range_reader_open(int descriptor, const char *file, size_t collection)
{
    struct range_reader *reader = xmalloc(sizeof *reader);
    *reader = (struct range_reader){
        .reader = {.next = next_batch, .close = close_reader},
        .descriptor = descriptor,
        .file = file,
        .collection = collection,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .turn_ended = PTHREAD_COND_INITIALIZER,
    };
    return &reader->reader;
}
