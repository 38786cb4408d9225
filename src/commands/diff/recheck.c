#include "commands/diff/recheck.h"

#include "database/live.h"
#include "document/builder.h"
#include "document/id_shape.h"

#include <time.h>

#define MOST_CANDIDATES 500
#define MOST_BYTES ((size_t)1 << 20) /* of the candidates in hand, and of the ids of one */
#define MOST_RECORDS 16              /* of one candidate */
#define PAUSES 12                    /* between the look-ups of one _id */
#define PAUSE_MS 25
#define PAUSES_IN_ALL 80 /* after which each _id is looked up once */

/* The documents of one key. */
struct diff_candidate {
    struct buffer key;
    struct buffer ids;                 /* the values to look up */
    struct buffer records[DIFF_SIDES]; /* each is a digest, and then a document */
    bool agrees;
};

struct diff_recheck {
    const struct comparison *comparison;
    struct diff_queue *unchecked;
    struct diff_queue checked[DIFF_SIDES];
    struct diff_candidate candidates[MOST_CANDIDATES];
    size_t count;
    size_t bytes;
    unsigned pauses;
    struct diff_encoder encoder;
    struct outline outline;
    struct batch batch;
    struct buffer filter;
};

static struct span take_record(struct span *records)
{
    size_t length = sizeof(struct digest) + value_load32(records->data + sizeof(struct digest));
    return record_take_bytes(records, length);
}

static bool agrees(const struct diff_candidate *candidate)
{
    struct digest sums[DIFF_SIDES] = {{0}};
    for (size_t side = 0; side < DIFF_SIDES; side++) {
        for (struct span rest = buffer_span(&candidate->records[side]); rest.length > 0;) {
            struct span record = take_record(&rest);
            digest_add(&sums[side], diff_take_digest(&record));
        }
    }
    return digest_equal(sums[DIFF_A], sums[DIFF_B]);
}

static void free_candidate(struct diff_candidate *candidate)
{
    buffer_free(&candidate->key);
    buffer_free(&candidate->ids);
    buffer_free(&candidate->records[DIFF_A]);
    buffer_free(&candidate->records[DIFF_B]);
    *candidate = (struct diff_candidate){0};
}

static bool pass_on(struct diff_recheck *recheck, struct diff_candidate *candidate,
                    struct failure *failure)
{
    for (size_t side = 0; side < DIFF_SIDES; side++) {
        for (struct span rest = buffer_span(&candidate->records[side]); rest.length > 0;) {
            if (!sorter_add(recheck->checked[side].sorter, buffer_span(&candidate->key),
                            take_record(&rest), failure))
                return false;
        }
        candidate->records[side].length = 0;
    }
    return true;
}

/* ---- Looking up */

static void build_filter(struct diff_recheck *recheck)
{
    struct buffer *out = &recheck->filter;
    out->length = 0;
    struct in_filter filter = build_begin_in_filter(out, SPAN("_id"));
    for (size_t i = 0, index = 0; i < recheck->count; i++) {
        const struct diff_candidate *candidate = &recheck->candidates[i];
        for (struct span ids = buffer_span(&candidate->ids); !candidate->agrees && ids.length > 0;)
            build_element(out, index++, record_take_value(&ids));
    }
    build_end_in_filter(out, filter);
}

static int order_by_key(const void *key, const void *candidate)
{
    return span_compare(buffer_span(key),
                        buffer_span(&((const struct diff_candidate *)candidate)->key));
}

static bool take_answers(struct diff_recheck *recheck, size_t row, size_t side,
                         struct failure *failure)
{
    struct diff_encoder *encoder = &recheck->encoder;
    struct document document;
    enum step step;
    while ((step = batch_next(&recheck->batch, &document, &recheck->outline, failure)) == STEP_OK) {
        diff_encode_key(recheck->comparison, encoder, row, recheck->outline.id);
        struct diff_candidate *candidate = bsearch(&encoder->key, recheck->candidates,
                                                   recheck->count, sizeof *candidate, order_by_key);
        if (!candidate || candidate->agrees) /* a collation finds more than was asked for */
            continue;
        buffer_add_span(&candidate->records[side], diff_encode_value(recheck->comparison, encoder,
                                                                     document.bson, document.bson));
    }
    return step == STEP_END;
}

/* A time series has no index of _id, so each look-up would read all of it. */
static bool can_look_up(const struct comparison *comparison, size_t row, size_t side)
{
    const struct collection *collection = comparison->diff->rows.items[row].collections[side];
    return collection && collection->kind == COLLECTION_PLAIN &&
           source_is_live(catalog_source(comparison->job->catalog, side));
}

static bool look_up(struct diff_recheck *recheck, size_t row, size_t side, struct failure *failure)
{
    for (size_t i = 0; i < recheck->count; i++) {
        if (!recheck->candidates[i].agrees)
            recheck->candidates[i].records[side].length = 0;
    }
    struct catalog_entry entry = {
        .collection = recheck->comparison->diff->rows.items[row].collections[side],
        .source = catalog_source(recheck->comparison->job->catalog, side),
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

static bool all_agree(struct diff_recheck *recheck)
{
    bool all = true;
    for (size_t i = 0; i < recheck->count; i++) {
        recheck->candidates[i].agrees = agrees(&recheck->candidates[i]);
        all &= recheck->candidates[i].agrees;
    }
    return all;
}

/* Settles the candidates in hand, which are all of one row. */
static bool settle(struct diff_recheck *recheck, struct failure *failure)
{
    for (unsigned round = 0; round <= PAUSES && !all_agree(recheck); round++) {
        if (round > 0 && recheck->pauses == PAUSES_IN_ALL)
            break;
        if (round > 0) {
            recheck->pauses++;
            nanosleep(&(struct timespec){.tv_nsec = PAUSE_MS * 1000000L}, NULL);
        }
        build_filter(recheck);
        size_t row = diff_row_in(buffer_span(&recheck->candidates->key));
        for (size_t side = 0; side < DIFF_SIDES; side++) {
            if (can_look_up(recheck->comparison, row, side) &&
                !look_up(recheck, row, side, failure))
                return false;
        }
    }
    for (size_t i = 0; i < recheck->count; i++) {
        if (!pass_on(recheck, &recheck->candidates[i], failure))
            return false;
        free_candidate(&recheck->candidates[i]);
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
static void add_other_forms(struct diff_recheck *recheck, struct diff_candidate *candidate)
{
    struct span ids = buffer_span(&candidate->ids);
    struct value normal = compare_normalise(&recheck->encoder.comparer, record_take_value(&ids),
                                            COMPARE_IGNORE_ID_FORM);
    for (enum id_shape shape = 0; normal.type == BSON_TYPE_OID && shape < SHAPE_ANY; shape++) {
        struct shaped_id room;
        record_add_value(&candidate->ids, id_shape_value(&room, value_id(normal), shape));
    }
}

/* Moves the records of the candidate's key into it. One that cannot be looked up is passed on as it
 * comes, and is left with no ids. */
static bool gather(struct diff_recheck *recheck, struct diff_candidate *candidate,
                   struct failure *failure)
{
    struct span key = buffer_span(&candidate->key);
    size_t row = diff_row_in(key);
    bool is_fit = can_look_up(recheck->comparison, row, DIFF_A) ||
                  can_look_up(recheck->comparison, row, DIFF_B);
    size_t count = 0;
    for (size_t side = 0; side < DIFF_SIDES; side++) {
        struct diff_queue *queue = &recheck->unchecked[side];
        while (!queue->has_ended && span_equal(queue->key, key)) {
            struct span document = span_after(queue->value, sizeof(struct digest));
            struct value id = document_get(document, SPAN("_id"));
            is_fit &= ++count <= MOST_RECORDS && is_fit_for_filter(id) &&
                      candidate->ids.length + id.bytes.length <= MOST_BYTES;
            if (is_fit)
                record_add_value(&candidate->ids, id);
            buffer_add_span(&candidate->records[side], queue->value);
            if (!is_fit && !pass_on(recheck, candidate, failure))
                return false;
            if (!diff_queue_advance(queue, failure))
                return false;
        }
    }
    if (!is_fit)
        candidate->ids.length = 0;
    else if (recheck->comparison->options->ignored & COMPARE_IGNORE_ID_FORM)
        add_other_forms(recheck, candidate);
    return true;
}

static bool is_full(const struct diff_recheck *recheck, struct span next_key)
{
    if (recheck->count == 0)
        return false;
    return recheck->count == MOST_CANDIDATES || recheck->bytes >= MOST_BYTES ||
           diff_row_in(next_key) != diff_row_in(buffer_span(&recheck->candidates->key));
}

static bool check_all(struct diff_recheck *recheck, struct failure *failure)
{
    struct diff_queue *queues = recheck->unchecked;
    if (!diff_queues_advance(queues, failure))
        return false;
    while (!diff_queues_have_ended(queues)) {
        struct span key = queues[diff_queues_order(queues) <= 0 ? DIFF_A : DIFF_B].key;
        if (is_full(recheck, key) && !settle(recheck, failure))
            return false;
        struct diff_candidate *candidate = &recheck->candidates[recheck->count];
        buffer_add_span(&candidate->key, key);
        if (!gather(recheck, candidate, failure))
            return false;
        if (candidate->ids.length == 0) {
            free_candidate(candidate);
            continue;
        }
        recheck->count++;
        recheck->bytes += candidate->records[DIFF_A].length + candidate->records[DIFF_B].length;
    }
    return settle(recheck, failure);
}

bool diff_recheck(const struct comparison *comparison, struct diff_queue candidates[DIFF_SIDES],
                  struct failure *failure)
{
    if (!diff_may_be_changing(comparison->job->catalog))
        return true;
    struct diff_recheck *recheck = xcalloc(1, sizeof *recheck);
    recheck->comparison = comparison;
    recheck->unchecked = candidates;
    diff_queues_start(comparison, recheck->checked);
    bool ok = check_all(recheck, failure);
    diff_queues_free(candidates);
    memcpy(candidates, recheck->checked, sizeof recheck->checked);
    for (size_t i = 0; i < MOST_CANDIDATES; i++)
        free_candidate(&recheck->candidates[i]);
    diff_encoder_free(&recheck->encoder);
    outline_free(&recheck->outline);
    batch_free(&recheck->batch);
    buffer_free(&recheck->filter);
    free(recheck);
    return ok;
}
