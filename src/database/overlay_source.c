/* A part is one of the base's, less its changed documents. Once every thread is done with the base,
 * the same reader gives the changed documents of the part's collections. */
#include "database/overlay_source.h"

#include "database/back_end.h"

#include <pthread.h>

struct overlay_source {
    struct source source;
    struct source *base;
    struct overlay_edits *edits;
    ARRAY(struct overlay_origin) origins;
    size_t *numbers; /* for each collection of the base, its number here */

    /* By the latest plan. A part's range is its number among the base's parts, or NO_NAME. */
    bool *base_wanted;
    part_array base_parts;
};

struct overlay_reader {
    struct reader reader;
    struct overlay_source *overlay;
    struct reader *base; /* NULL for a collection that the base lacks */
    bool is_of_several;

    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t base_is_idle;
    size_t threads_in_base;
    bool base_has_ended;
    bool has_failed;
    uint64_t sequence; /* of the next batch, once the base has ended */
    size_t collection; /* whose changed documents come next */
    size_t end;
    int64_t position;
};

static enum step next_from_base(struct overlay_reader *reader, struct batch *batch,
                                struct failure *failure)
{
    const struct overlay_source *overlay = reader->overlay;
    enum step step = reader_next(reader->base, batch, failure);
    if (step == STEP_END)
        return step;
    batch->collection = overlay->numbers[batch->collection];
    size_t edits =
        batch_count(batch) > 0 ? overlay->origins.items[batch->collection].edits : NO_NAME;
    if (edits != NO_NAME && !edits_take_from(overlay->edits, edits, batch, failure))
        return STEP_FAILED;
    return step;
}

static enum step next_changed(struct overlay_reader *reader, struct batch *batch,
                              struct failure *failure)
{
    const struct overlay_source *overlay = reader->overlay;
    batch->bytes.length = 0;
    for (; reader->collection < reader->end; reader->collection++, reader->position = 0) {
        struct overlay_origin origin = overlay->origins.items[reader->collection];
        bool has_own_part = reader->is_of_several && origin.base == NO_NAME;
        if (origin.edits == NO_NAME || has_own_part || !overlay->source.wanted[reader->collection])
            continue;
        enum step step =
            edits_fill(overlay->edits, origin.edits, &reader->position, batch, failure);
        if (step == STEP_END)
            continue;
        const struct collection *collection =
            listing_at(&overlay->source.listing, reader->collection);
        batch->collection = reader->collection;
        batch->sequence = reader->sequence++;
        batch->file = *collection->file ? collection->file : collection->name.name;
        if (step == STEP_FAILED)
            failure_at(failure, (struct place){batch->file, PLACE_FILE, 0});
        return step;
    }
    return STEP_END;
}

static enum step next(struct reader *base, struct batch *batch, struct failure *failure)
{
    struct overlay_reader *reader = (struct overlay_reader *)base;
    enum step step = STEP_END;
    pthread_mutex_lock(&reader->lock);
    if (!reader->base_has_ended) {
        reader->threads_in_base++;
        pthread_mutex_unlock(&reader->lock);
        step = next_from_base(reader, batch, failure);
        pthread_mutex_lock(&reader->lock);
        reader->base_has_ended |= step != STEP_OK;
        if (step != STEP_END && batch->sequence >= reader->sequence)
            reader->sequence = batch->sequence + 1;
        if (--reader->threads_in_base == 0)
            pthread_cond_broadcast(&reader->base_is_idle);
    }
    while (step == STEP_END && reader->threads_in_base > 0)
        pthread_cond_wait(&reader->base_is_idle, &reader->lock);
    if (step == STEP_END && !reader->has_failed)
        step = next_changed(reader, batch, failure);
    reader->has_failed |= step == STEP_FAILED;
    pthread_mutex_unlock(&reader->lock);
    return step;
}

static void close_reader(struct reader *base)
{
    struct overlay_reader *reader = (struct overlay_reader *)base;
    reader_close(reader->base);
    pthread_cond_destroy(&reader->base_is_idle);
    pthread_mutex_destroy(&reader->lock);
    free(reader);
}

static struct reader *open_reader(struct source *source, const struct part *part,
                                  struct failure *failure)
{
    struct overlay_source *overlay = (struct overlay_source *)source;
    struct reader *base = NULL;
    if (part->range != NO_NAME) {
        base = source_read(overlay->base, &overlay->base_parts.items[part->range], failure);
        if (!base)
            return NULL;
    }
    bool is_of_several = part->collection == PART_OF_SEVERAL;
    struct overlay_reader *reader = xmalloc(sizeof *reader);
    *reader = (struct overlay_reader){
        .reader = {.next = next, .close = close_reader},
        .overlay = overlay,
        .base = base,
        .is_of_several = is_of_several,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .base_is_idle = PTHREAD_COND_INITIALIZER,
        .base_has_ended = !base,
        .collection = is_of_several ? 0 : part->collection,
        .end = is_of_several ? overlay->origins.count : part->collection + 1,
    };
    return &reader->reader;
}

/* With one thread, the base has one part for each collection. */
static bool plan(struct source *source, const bool *wanted, size_t threads, part_array *parts,
                 struct failure *failure)
{
    (void)threads;
    struct overlay_source *overlay = (struct overlay_source *)source;
    source->wanted = wanted;
    for (size_t i = 0; i < overlay->origins.count; i++) {
        if (overlay->origins.items[i].base != NO_NAME)
            overlay->base_wanted[overlay->origins.items[i].base] = wanted[i];
    }
    overlay->base_parts.count = 0;
    if (!source_plan(overlay->base, overlay->base_wanted, 1, &overlay->base_parts, failure))
        return false;

    for (size_t i = 0; i < overlay->base_parts.count; i++) {
        struct part part = overlay->base_parts.items[i];
        if (part.collection != PART_OF_SEVERAL)
            part.collection = overlay->numbers[part.collection];
        part.range = i;
        array_push(parts, part);
    }
    for (size_t i = 0; i < overlay->origins.count; i++) {
        if (wanted[i] && overlay->origins.items[i].base == NO_NAME)
            array_push(parts, (struct part){.collection = i, .range = NO_NAME});
    }
    return true;
}

static bool check(struct source *source, struct failure *failure)
{
    return source_check(((struct overlay_source *)source)->base, failure);
}

static void close_source(struct source *source)
{
    struct overlay_source *overlay = (struct overlay_source *)source;
    source_close(overlay->base);
    edits_free(overlay->edits);
    array_free(&overlay->origins);
    array_free(&overlay->base_parts);
    free(overlay->numbers);
    free(overlay->base_wanted);
}

struct source *overlay_source_new(struct source *base, struct overlay_edits *edits)
{
    static const struct source_methods methods = {
        .check = check, .plan = plan, .read = open_reader, .close = close_source};
    struct overlay_source *overlay = xcalloc(1, sizeof *overlay);
    source_init_like(&overlay->source, &methods, base);
    overlay->base = base;
    overlay->edits = edits;
    overlay->numbers = xcalloc(listing_count(&base->listing), sizeof *overlay->numbers);
    overlay->base_wanted = xcalloc(listing_count(&base->listing), sizeof *overlay->base_wanted);
    return &overlay->source;
}

bool overlay_source_add(struct source *source, struct collection collection,
                        struct overlay_origin origin, struct failure *failure)
{
    struct overlay_source *overlay = (struct overlay_source *)source;
    if (origin.base != NO_NAME)
        overlay->numbers[origin.base] = overlay->origins.count;
    array_push(&overlay->origins, origin);
    return listing_add(&source->listing, collection, failure);
}
