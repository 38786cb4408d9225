/* Some documents of one collection, on their way from a reader to a job. A back end only finds
 * where each one starts and ends. The job checks it, in the same walk that finds its ids:
 *
 *     while ((step = batch_next(batch, &document, &outline, failure)) == STEP_OK)
 */
#ifndef DATABASE_BATCH_H
#define DATABASE_BATCH_H

#include "document/outline.h"

/* A back end ends a batch at about this many bytes, which stay in the cache until they are used. */
#define BATCH_BYTES ((size_t)256 * 1024)

struct batch_entry {
    size_t offset; /* of the document in `bytes`; all that its first four bytes claim is there */
    enum place_unit unit;
    uint64_t position;
};

/* Start it as all zeros. It keeps its memory from one use to the next. */
struct batch {
    size_t collection;   /* its number in the source's listing */
    uint64_t sequence;   /* its number in the reader, from 0 and with no gaps */
    const char *file;    /* for places; it lasts as long as the source */
    struct buffer bytes; /* they may hold more than the documents */
    ARRAY(struct batch_entry) entries;
    uint64_t input_done; /* how much of its part's size went into this batch */
    bool is_paused;      /* a pipe has no more for now, so results should be passed on */

    /* A back end may keep here what each thread needs for itself, such as a parser. */
    void *scratch;
    void (*free_scratch)(void *scratch);

    size_t taken;
};

struct document {
    struct span bson; /* it lasts until the batch is used again */
    struct place place;
};

/* Gives the next document, once it is known to be sound BSON, and fills in its outline. Its text
 * need not be UTF-8, since servers store any bytes: the outline tells. */
enum step batch_next(struct batch *batch, struct document *document, struct outline *outline,
                     struct failure *failure);

/* The same, but it leaves the checking to the caller. */
ALWAYS_INLINE bool batch_take(struct batch *batch, struct document *document)
{
    if (batch->taken == batch->entries.count)
        return false;
    if (batch->taken == 0)
        buffer_add_zeros(&batch->bytes, OUTLINE_PADDING);
    const struct batch_entry *entry = &batch->entries.items[batch->taken++];
    const char *start = batch->bytes.data + entry->offset;
    *document = (struct document){{start, value_load32(start)},
                                  {batch->file, entry->unit, entry->position}};
    return true;
}

void batch_free(struct batch *batch);

static inline size_t batch_count(const struct batch *batch)
{
    return batch->entries.count;
}

/* A document that has not been checked, but for its length. */
static inline struct span batch_bytes_at(const struct batch *batch, size_t index)
{
    const char *start = batch->bytes.data + batch->entries.items[index].offset;
    return (struct span){start, value_load32(start)};
}

/* For back ends. */

/* Notes a document that has been put into `bytes`. */
static inline void batch_note(struct batch *batch, size_t offset, enum place_unit unit,
                              uint64_t position)
{
    array_push(&batch->entries, (struct batch_entry){offset, unit, position});
}

/* Copies a document, whose first four bytes must give its length. */
static inline void batch_add(struct batch *batch, struct span bson, enum place_unit unit,
                             uint64_t position)
{
    batch_note(batch, batch->bytes.length, unit, position);
    buffer_add_span(&batch->bytes, bson);
}

#endif
