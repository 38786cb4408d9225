#include "database/spooled.h"

#include "io/temporary.h"

/* In the file, its entries follow its bytes. */
struct spooled_batch {
    uint64_t offset;
    size_t length;
    size_t count;
    const char *file;
};

typedef ARRAY(struct spooled_batch) spooled_batch_array;

/* A part of the back end's latest plan. */
struct spooled_part {
    struct part part;
    spooled_batch_array batches; /* by sequence */
    atomic_bool has_ended;
    atomic_bool has_failed;
};

struct spooled_collection {
    bool is_whole;
    uint64_t size; /* in the unit of the back end's parts */
    spooled_batch_array batches;
};

struct spooled {
    struct source *source;
    struct temporary file;
    pthread_mutex_t lock; /* guards the parts' batches */
    ARRAY(struct spooled_collection) collections;
    ARRAY(struct spooled_part) parts;
    ARRAY(bool) lacking; /* the collections that the back end was last asked for */
};

/* As a part's range, which is otherwise its number in `parts`. */
#define FROM_FILE SIZE_MAX

struct spooled_reader {
    struct reader reader;
    struct spooled *spooled;
    size_t collection;
    struct spooled_part *part; /* these two are NULL if it reads the file */
    struct reader *inner;
    atomic_size_t next_batch;
};

/* ---- Planning */

/* A collection counts only if all its parts were read to their ends. */
static void settle_parts(struct spooled *spooled)
{
    FOR_EACH (part, &spooled->parts)
        spooled->collections.items[part->part.collection].is_whole = true;
    FOR_EACH (part, &spooled->parts)
        spooled->collections.items[part->part.collection].is_whole &=
            part->has_ended && !part->has_failed;
    FOR_EACH (part, &spooled->parts) {
        struct spooled_collection *collection = &spooled->collections.items[part->part.collection];
        collection->size += collection->is_whole ? part->part.size : 0;
        FOR_EACH (batch, &part->batches) {
            if (collection->is_whole && batch->count > 0)
                array_push(&collection->batches, *batch);
        }
        array_free(&part->batches);
    }
    spooled->parts.count = 0;
}

bool spooled_plan(struct spooled *spooled, const bool *wanted, size_t threads, part_array *parts,
                  struct failure *failure)
{
    size_t count = listing_count(&spooled->source->listing);
    array_pad(&spooled->collections, count);
    array_pad(&spooled->lacking, count);
    settle_parts(spooled);
    for (size_t i = 0; i < count; i++)
        spooled->lacking.items[i] = wanted[i] && !spooled->collections.items[i].is_whole;
    part_array fresh = {0};
    bool ok = source_plan_afresh(spooled->source, spooled->lacking.items, threads, &fresh, failure);
    for (size_t i = 0, next = 0; ok && i < count; i++) {
        const struct spooled_collection *collection = &spooled->collections.items[i];
        if (wanted[i] && collection->is_whole)
            array_push(parts, (struct part){i, collection->size, .is_shareable = true,
                                            .range = FROM_FILE});
        for (; next < fresh.count && fresh.items[next].collection == i; next++) {
            array_push(&spooled->parts, (struct spooled_part){.part = fresh.items[next]});
            array_push(parts, fresh.items[next]);
            array_last(parts)->range = next;
        }
    }
    array_free(&fresh);
    return ok;
}

/* ---- Reading */

static bool keep_batch(struct spooled *spooled, struct spooled_part *part,
                       const struct batch *batch, struct failure *failure)
{
    struct spooled_batch kept = {0, batch->bytes.length, batch_count(batch), batch->file};
    struct span entries = {(const char *)batch->entries.items,
                           kept.count * sizeof(struct batch_entry)};
    if (!temporary_allocate(&spooled->file, kept.length + entries.length, &kept.offset, failure) ||
        !temporary_write_at(&spooled->file, kept.offset, buffer_span(&batch->bytes), failure) ||
        !temporary_write_at(&spooled->file, kept.offset + kept.length, entries, failure))
        return false;
    pthread_mutex_lock(&spooled->lock);
    array_pad(&part->batches, (size_t)batch->sequence + 1);
    part->batches.items[batch->sequence] = kept;
    pthread_mutex_unlock(&spooled->lock);
    return true;
}

static enum step next_from_source(struct reader *base, struct batch *batch, struct failure *failure)
{
    struct spooled_reader *reader = (struct spooled_reader *)base;
    struct spooled_part *part = reader->part;
    enum step step = part->has_failed ? STEP_END : reader_next(reader->inner, batch, failure);
    if (step == STEP_OK && batch_count(batch) > 0 &&
        !keep_batch(reader->spooled, part, batch, failure))
        step = STEP_FAILED;
    if (step == STEP_FAILED)
        part->has_failed = true;
    if (step == STEP_END)
        part->has_ended = true;
    return step;
}

static enum step next_from_file(struct reader *base, struct batch *batch, struct failure *failure)
{
    struct spooled_reader *reader = (struct spooled_reader *)base;
    const struct spooled *spooled = reader->spooled;
    const struct spooled_collection *collection = &spooled->collections.items[reader->collection];
    size_t number = reader->next_batch++;
    if (number >= collection->batches.count)
        return STEP_END;
    const struct spooled_batch *kept = &collection->batches.items[number];
    batch->collection = reader->collection;
    batch->sequence = number;
    batch->file = kept->file;
    batch->input_done = collection->size / collection->batches.count;

    size_t entries_size = kept->count * sizeof(struct batch_entry);
    struct extent extent = {kept->offset, kept->length + entries_size};
    array_reserve(&batch->entries, kept->count);
    if (!temporary_read(&spooled->file, &extent, buffer_extend(&batch->bytes, kept->length),
                        kept->length, failure) ||
        !temporary_read(&spooled->file, &extent, batch->entries.items, entries_size, failure)) {
        reader->next_batch = collection->batches.count;
        return STEP_FAILED;
    }
    batch->entries.count = kept->count;
    return STEP_OK;
}

static void close_reader(struct reader *base)
{
    reader_close(((struct spooled_reader *)base)->inner);
    free(base);
}

struct reader *spooled_read(struct spooled *spooled, const struct part *part,
                            struct failure *failure)
{
    struct spooled_reader reader = {
        {.next = next_from_file, .close = close_reader}, spooled, .collection = part->collection};
    if (part->range != FROM_FILE) {
        reader.reader.next = next_from_source;
        reader.part = &spooled->parts.items[part->range];
        reader.inner = spooled->source->methods->read(spooled->source, &reader.part->part, failure);
        if (!reader.inner)
            return NULL;
    }
    return xmemdup(&reader, sizeof reader);
}

/* ---- The whole */

struct spooled *spooled_new(struct source *source)
{
    struct spooled *spooled = xmalloc(sizeof *spooled);
    *spooled = (struct spooled){source, .file = TEMPORARY_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};
    return spooled;
}

void spooled_free(struct spooled *spooled)
{
    if (!spooled)
        return;
    FOR_EACH (part, &spooled->parts)
        array_free(&part->batches);
    FOR_EACH (collection, &spooled->collections)
        array_free(&collection->batches);
    array_free(&spooled->parts);
    array_free(&spooled->collections);
    array_free(&spooled->lacking);
    temporary_close(&spooled->file);
    pthread_mutex_destroy(&spooled->lock);
    free(spooled);
}
