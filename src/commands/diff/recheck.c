/* A live side changes while it is read. So the _ids that seem to differ are looked up again, some
 * hundreds at a time, until they agree or we have waited long enough. */
#include "commands/diff/run.h"
#include "database/live.h"
#include "document/builder.h"
#include "document/id_shape.h"

#include <stdlib.h>
#include <time.h>

#define MOST_SUSPECTS 500
#define MOST_BYTES ((size_t)1 << 20) /* of the suspects in hand, and of the ids of one */
#define MOST_RECORDS 16              /* of one suspect */
#define PAUSES 12                    /* between the look-ups of one _id */
#define PAUSE_MS 25
#define PAUSES_IN_ALL 80 /* after which each _id is looked up once */

/* The documents of one key. */
struct suspect {
    struct buffer key;
    struct buffer ids;                 /* the values to look up */
    struct buffer records[DIFF_SIDES]; /* each is a digest, and then a document */
    bool agrees;
};

struct recheck {
    struct diff_run *run;
    struct diff_queue checked[DIFF_SIDES];
    struct suspect suspects[MOST_SUSPECTS];
    size_t count;
    size_t bytes;
    unsigned pauses;
    struct diff_scratch scratch;
    struct outline outline;
    struct batch batch;
    struct buffer filter;
};

static struct span take_record(struct span *records)
{
    size_t length = sizeof(struct digest) + value_load32(records->data + sizeof(struct digest));
    return record_take_bytes(records, length);
}

static bool agrees(const struct suspect *suspect)
{
    struct digest sums[DIFF_SIDES] = {{0}};
    for (size_t side = 0; side < DIFF_SIDES; side++) {
        for (struct span rest = buffer_span(&suspect->records[side]); rest.length > 0;) {
            struct span record = take_record(&rest);
            digest_add(&sums[side], diff_take_digest(&record));
        }
    }
    return digest_equal(sums[DIFF_A], sums[DIFF_B]);
}

static void free_suspect(struct suspect *suspect)
{
    buffer_free(&suspect->key);
    buffer_free(&suspect->ids);
    buffer_free(&suspect->records[DIFF_A]);
    buffer_free(&suspect->records[DIFF_B]);
    *suspect = (struct suspect){0};
}

static bool pass_on(struct recheck *recheck, struct suspect *suspect, struct failure *failure)
{
    for (size_t side = 0; side < DIFF_SIDES; side++) {
        for (struct span rest = buffer_span(&suspect->records[side]); rest.length > 0;) {
            if (!sorter_add(recheck->checked[side].sorter, buffer_span(&suspect->key),
                            take_record(&rest), failure))
                return false;
        }
        suspect->records[side].length = 0;
    }
    return true;
}

/* ---- Looking up */

static bool build_filter(struct recheck *recheck, struct failure *failure)
{
    struct buffer *out = &recheck->filter;
    out->length = 0;
    size_t filter = build_begin(out);
    size_t condition = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("_id"));
    size_t list = build_begin_field(out, BSON_TYPE_ARRAY, SPAN("$in"));
    for (size_t i = 0, index = 0; i < recheck->count; i++) {
        const struct suspect *suspect = &recheck->suspects[i];
        for (struct span ids = buffer_span(&suspect->ids); !suspect->agrees && ids.length > 0;)
            build_element(out, index++, record_take_value(&ids));
    }
    build_end_document(out, list);
    build_end_document(out, condition);
    build_end_document(out, filter);
    return buffer_check(out, failure);
}

static int order_by_key(const void *key, const void *suspect)
{
    return span_compare(buffer_span(key), buffer_span(&((const struct suspect *)suspect)->key));
}

static bool take_answers(struct recheck *recheck, size_t row, size_t side, struct failure *failure)
{
    struct diff_scratch *scratch = &recheck->scratch;
    struct document document;
    enum step step;
    while ((step = batch_next(&recheck->batch, &document, &recheck->outline, failure)) == STEP_OK) {
        if (!diff_set_key(recheck->run, scratch, row, recheck->outline.id, failure))
            return false;
        struct suspect *suspect = bsearch(&scratch->key, recheck->suspects, recheck->count,
                                          sizeof *suspect, order_by_key);
        if (!suspect || suspect->agrees) /* a collation finds more than was asked for */
            continue;
        if (!diff_set_value(recheck->run, scratch, document.bson, document.bson, failure))
            return false;
        buffer_add_span(&suspect->records[side], buffer_span(&scratch->value));
        if (!buffer_check(&suspect->records[side], failure))
            return false;
    }
    return step == STEP_END;
}

/* A time series has no index of _id, so each look-up would read all of it. */
static bool can_look_up(const struct diff_run *run, size_t row, size_t side)
{
    const struct collection *collection = diff_at(run->diff, row)->collections[side];
    return collection && collection->kind == COLLECTION_PLAIN &&
           source_is_live(catalog_source(run->job->catalog, side));
}

static bool look_up(struct recheck *recheck, size_t row, size_t side, struct failure *failure)
{
    for (size_t i = 0; i < recheck->count; i++) {
        if (!recheck->suspects[i].agrees)
            recheck->suspects[i].records[side].length = 0;
    }
    struct catalog_entry entry = {
        .collection = diff_at(recheck->run->diff, row)->collections[side],
        .source = catalog_source(recheck->run->job->catalog, side),
    };
    struct query query = query_for(buffer_span(&recheck->filter), 0);
    query.in_any_order = true;
    struct reader *reader = source_query(entry.source, entry.collection->name, &query, failure);
    enum step step = reader ? STEP_OK : STEP_FAILED;
    while (step == STEP_OK) {
        step = reader_next(reader, &recheck->batch, failure);
        if (step == STEP_OK && !take_answers(recheck, row, side, failure))
            step = STEP_FAILED;
    }
    if (reader)
        reader_close(reader);
    if (step == STEP_FAILED)
        catalog_blame(&entry, failure);
    return step == STEP_END;
}

static bool all_agree(struct recheck *recheck)
{
    bool all = true;
    for (size_t i = 0; i < recheck->count; i++) {
        recheck->suspects[i].agrees = agrees(&recheck->suspects[i]);
        all &= recheck->suspects[i].agrees;
    }
    return all;
}

/* Settles the suspects in hand, which are all of one row. */
static bool settle(struct recheck *recheck, struct failure *failure)
{
    for (unsigned round = 0; round <= PAUSES && !all_agree(recheck); round++) {
        if (round > 0 && recheck->pauses == PAUSES_IN_ALL)
            break;
        if (round > 0) {
            recheck->pauses++;
            nanosleep(&(struct timespec){.tv_nsec = PAUSE_MS * 1000000L}, NULL);
        }
        if (!build_filter(recheck, failure))
            return false;
        size_t row = diff_row_in(buffer_span(&recheck->suspects->key));
        for (size_t side = 0; side < DIFF_SIDES; side++) {
            if (can_look_up(recheck->run, row, side) && !look_up(recheck, row, side, failure))
                return false;
        }
    }
    for (size_t i = 0; i < recheck->count; i++) {
        if (!pass_on(recheck, &recheck->suspects[i], failure))
            return false;
        free_suspect(&recheck->suspects[i]);
    }
    recheck->count = recheck->bytes = 0;
    return true;
}

/* ---- Gathering */

/* A filter would take the others for something else, or refuse them. */
static bool is_fit_for_filter(struct value id)
{
    if (id.type == BSON_TYPE_DOCUMENT) {
        struct cursor field;
        cursor_start(&field, id.bytes);
        return !cursor_next(&field) || !span_starts_with(field.name, "$");
    }
    return id.type != TYPE_MISSING && id.type != BSON_TYPE_REGEX && id.type != BSON_TYPE_ARRAY &&
           id.type != BSON_TYPE_UNDEFINED;
}

/* A document that the scan missed may have its _id in any form. */
static void add_other_forms(struct recheck *recheck, struct suspect *suspect)
{
    struct span ids = buffer_span(&suspect->ids);
    struct value normal = compare_normalise(&recheck->scratch.comparer, record_take_value(&ids),
                                            COMPARE_IGNORE_ID_FORM);
    for (enum id_shape shape = 0; normal.type == BSON_TYPE_OID && shape < SHAPE_ANY; shape++) {
        struct shaped_id room;
        record_add_value(&suspect->ids, id_shape_value(&room, value_id(normal), shape));
    }
}

/* Moves the records of the suspect's key into it. One that cannot be looked up is passed on as it
 * comes, and is left with no ids. */
static bool gather(struct recheck *recheck, struct suspect *suspect, struct failure *failure)
{
    struct span key = buffer_span(&suspect->key);
    size_t row = diff_row_in(key);
    bool is_fit = can_look_up(recheck->run, row, DIFF_A) || can_look_up(recheck->run, row, DIFF_B);
    size_t count = 0;
    for (size_t side = 0; side < DIFF_SIDES; side++) {
        struct diff_queue *queue = &recheck->run->suspects[side];
        while (!queue->has_ended && span_equal(queue->key, key)) {
            struct span document = span_after(queue->value, sizeof(struct digest));
            struct value id = document_get(document, SPAN("_id"));
            is_fit &= ++count <= MOST_RECORDS && is_fit_for_filter(id) &&
                      suspect->ids.length + id.bytes.length <= MOST_BYTES;
            if (is_fit)
                record_add_value(&suspect->ids, id);
            buffer_add_span(&suspect->records[side], queue->value);
            if (!buffer_check(&suspect->records[side], failure) ||
                !buffer_check(&suspect->ids, failure))
                return false;
            if (!is_fit && !pass_on(recheck, suspect, failure))
                return false;
            if (!diff_queue_advance(queue, failure))
                return false;
        }
    }
    if (!is_fit)
        suspect->ids.length = 0;
    else if (recheck->run->options->ignored & COMPARE_IGNORE_ID_FORM)
        add_other_forms(recheck, suspect);
    return buffer_check(&suspect->ids, failure);
}

static bool is_full(const struct recheck *recheck, struct span next_key)
{
    if (recheck->count == 0)
        return false;
    return recheck->count == MOST_SUSPECTS || recheck->bytes >= MOST_BYTES ||
           diff_row_in(next_key) != diff_row_in(buffer_span(&recheck->suspects->key));
}

static bool check_all(struct recheck *recheck, struct failure *failure)
{
    struct diff_queue *queues = recheck->run->suspects;
    if (!diff_queues_new(recheck->run, recheck->checked, failure) ||
        !diff_queues_advance(queues, failure))
        return false;
    while (!diff_queues_have_ended(queues)) {
        struct span key = queues[diff_queues_order(queues) <= 0 ? DIFF_A : DIFF_B].key;
        if (is_full(recheck, key) && !settle(recheck, failure))
            return false;
        struct suspect *suspect = &recheck->suspects[recheck->count];
        buffer_add_span(&suspect->key, key);
        if (!buffer_check(&suspect->key, failure) || !gather(recheck, suspect, failure))
            return false;
        if (suspect->ids.length == 0) {
            free_suspect(suspect);
            continue;
        }
        recheck->count++;
        recheck->bytes += suspect->records[DIFF_A].length + suspect->records[DIFF_B].length;
    }
    return settle(recheck, failure);
}

bool diff_recheck(struct diff_run *run, struct failure *failure)
{
    const struct catalog *catalog = run->job->catalog;
    if (!source_is_live(catalog_source(catalog, DIFF_A)) &&
        !source_is_live(catalog_source(catalog, DIFF_B)))
        return true;
    struct recheck *recheck = calloc(1, sizeof *recheck);
    if (!recheck)
        return failure_memory(failure);
    recheck->run = run;
    bool ok = check_all(recheck, failure);
    diff_queues_free(run->suspects);
    memcpy(run->suspects, recheck->checked, sizeof run->suspects);
    for (size_t i = 0; i < MOST_SUSPECTS; i++)
        free_suspect(&recheck->suspects[i]);
    diff_scratch_free(&recheck->scratch);
    outline_free(&recheck->outline);
    batch_free(&recheck->batch);
    buffer_free(&recheck->filter);
    free(recheck);
    return ok;
}
