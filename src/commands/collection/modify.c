#include "commands/collection/modify.h"

#include "base/utf8.h"
#include "database/live.h"
#include "document/builder.h"
#include "document/codes.h"

/* A server would take an update without operators for a replacement, and lose the other fields. */
static bool check_shape(const struct change *change, struct failure *failure)
{
    if (change->kind == CHANGE_UPDATE && change->document.length == EMPTY_DOCUMENT.length)
        return failure_refusal(failure, CODE_FAILED_TO_PARSE,
                               "an update needs an operator, such as $set");

    struct cursor field;
    for (cursor_start(&field, change->document); cursor_next(&field);) {
        bool is_operator = *field.name.data == '$';
        if (change->kind == CHANGE_UPDATE && !is_operator) {
            (void)failure_refusal(failure, CODE_FAILED_TO_PARSE,
                                  "'%s' is no operator; write {$set: {...}}",
                                  utf8_excerpt(field.name).text);
            return failure_suggest(failure, CURE_USE_REPLACE);
        }
        if (change->kind == CHANGE_REPLACE && is_operator) {
            (void)failure_refusal(failure, CODE_DOLLAR_PREFIXED_FIELD_NAME,
                                  "a replacement cannot hold '%s'", utf8_excerpt(field.name).text);
            return failure_suggest(failure, CURE_USE_UPDATE);
        }
    }
    return true;
}

/* A range of ObjectIds. */
struct modify_range {
    objectid_t low;
    objectid_t high;
    bool includes_low;
    bool includes_high;
};

static bool range_of_period(struct modify_range *range, const struct modify_period *period,
                            struct failure *failure)
{
    range->includes_low = true;
    if (objectid_first_at(&range->low, period->start) != OBJECTID_OK)
        return failure_request(failure, "no ObjectId has the time at which the period starts");
    range->includes_high = period->end > OBJECTID_MAX_SECONDS;
    if (range->includes_high)
        memset(&range->high, 0xff, sizeof range->high);
    else if (objectid_first_at(&range->high, period->end) != OBJECTID_OK)
        return failure_request(failure, "no ObjectId has the time at which the period ends");
    return true;
}

/* A bound that is an ObjectId matches no other type. */
static void put_id_condition(struct buffer *out, const struct modify_range *range)
{
    size_t condition = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("_id"));
    build_field(out, span_of(range->includes_low ? "$gte" : "$gt"), value_of_id(&range->low));
    build_field(out, span_of(range->includes_high ? "$lte" : "$lt"), value_of_id(&range->high));
    build_end_document(out, condition);
}

/* Sets `out` to the filter, kept to the range. The filter may have an _id of its own. A store
 * file has no $and but meets every field, and a server promises nothing for a repeated name. */
static void narrow_filter(struct buffer *out, const struct collection_target *target,
                          struct span filter, const struct modify_range *range)
{
    out->length = 0;
    size_t whole = build_begin(out);
    if (target->source->kind == SOURCE_SERVER) {
        size_t list = build_begin_field(out, BSON_TYPE_ARRAY, SPAN("$and"));
        build_element(out, 0, document_value(filter));
        size_t bounds = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("1"));
        put_id_condition(out, range);
        build_end_document(out, bounds);
        build_end_document(out, list);
    } else {
        buffer_add_span(out, span_between(filter.data + LENGTH_SIZE, span_end(filter) - 1));
        put_id_condition(out, range);
    }
    build_end_document(out, whole);
}

/* Counts the ObjectIds among the first DELETE_BATCH matches, and gives the last. */
static bool read_ahead(const struct collection_target *target, struct span filter, size_t *count,
                       objectid_t *last, struct failure *failure)
{
    struct query query = query_for(filter, DELETE_BATCH);
    struct reader *reader = source_query(target->source, target->name, &query, failure);
    if (!reader)
        return false;
    struct batch batch = {0};
    struct outline outline = {0};
    struct document document;
    enum step step;
    while ((step = reader_next(reader, &batch, failure)) == STEP_OK) {
        while ((step = batch_next(&batch, &document, &outline, failure)) == STEP_OK) {
            if (outline.id.type == BSON_TYPE_OID) {
                memcpy(last, outline.id.bytes.data, sizeof *last);
                ++*count;
            }
        }
        if (step == STEP_FAILED)
            break;
    }
    outline_free(&outline);
    batch_free(&batch);
    reader_close(reader);
    return step == STEP_END;
}

/* Deletes the matches at the start of `rest`, and takes that part off it. The read only chooses
 * where the write ends, so one that is out of date can neither spare nor add a document. */
static enum step delete_batch(const struct collection_target *target, struct span filter,
                              struct modify_range *rest, struct buffer *scratch, uint64_t *deleted,
                              struct failure *failure)
{
    /* A store file is locked while a write searches, so there all documents count to a batch. */
    struct span counted = target->source->kind == SOURCE_STORE ? EMPTY_DOCUMENT : filter;
    narrow_filter(scratch, target, counted, rest);
    size_t count = 0;
    objectid_t last;
    if (!read_ahead(target, buffer_span(scratch), &count, &last, failure))
        return STEP_FAILED;

    struct modify_range part = *rest;
    bool is_full = count == DELETE_BATCH;
    if (is_full) {
        part.high = rest->low = last;
        part.includes_high = true;
        rest->includes_low = false;
    }
    narrow_filter(scratch, target, filter, &part);
    struct change change = {CHANGE_DELETE_MANY, buffer_span(scratch), EMPTY_DOCUMENT};
    struct change_result result;
    if (!source_change(target->source, target->name, &change, &result, failure))
        return STEP_FAILED;
    *deleted += result.modified;
    return is_full ? STEP_OK : STEP_END;
}

static bool delete_in_batches(const struct collection_target *target, struct span filter,
                              struct modify_range rest, struct change_result *result,
                              struct failure *failure)
{
    struct buffer scratch = {0};
    enum step step = STEP_OK;
    while (step == STEP_OK)
        step = delete_batch(target, filter, &rest, &scratch, &result->modified, failure);
    buffer_free(&scratch);
    result->matched = result->modified;
    if (step == STEP_FAILED && result->modified > 0)
        failure_within(failure, "earlier batches deleted %llu",
                       (unsigned long long)result->modified);
    return step == STEP_END;
}

static bool change_at_once(const struct collection_target *target, const struct change *change,
                           bool is_dry_run, struct change_result *result, struct failure *failure)
{
    if (!is_dry_run)
        return source_change(target->source, target->name, change, result, failure);
    struct query query = query_for(change->filter, change->kind == CHANGE_DELETE_MANY ? 0 : 1);
    if (!source_count(target->source, target->name, &query, &result->matched, failure))
        return false;
    result->modified = result->matched;
    return true;
}

static bool change_within(const struct collection_target *target,
                          const struct modify_request *request, const struct modify_range *range,
                          struct change_result *result, struct failure *failure)
{
    struct change change = request->change;
    if (change.kind == CHANGE_DELETE_MANY && !request->is_dry_run)
        return delete_in_batches(target, change.filter, *range, result, failure);

    struct buffer narrowed = {0};
    narrow_filter(&narrowed, target, change.filter, range);
    change.filter = buffer_span(&narrowed);
    bool ok = change_at_once(target, &change, request->is_dry_run, result, failure);
    buffer_free(&narrowed);
    return ok;
}

static void explain_miss(struct filter_miss *miss, const struct collection_target *target,
                         struct span filter, const struct modify_range *range)
{
    struct query query = query_for(filter, 1);
    struct buffer bounds = {0};
    if (range) {
        narrow_filter(&bounds, target, EMPTY_DOCUMENT, range);
        query.bounds = buffer_span(&bounds);
    }
    miss_explain(miss, target, &query);
    buffer_free(&bounds);
}

bool modify_run(const struct collection_target *target, const struct modify_request *request,
                struct change_result *result, struct filter_miss *miss, struct failure *failure)
{
    *result = (struct change_result){0};
    const struct change *change = &request->change;
    if (!check_shape(change, failure))
        return false;
    struct modify_range range;
    if (request->period && !range_of_period(&range, request->period, failure))
        return false;

    bool ok = request->period
                  ? change_within(target, request, &range, result, failure)
                  : change_at_once(target, change, request->is_dry_run, result, failure);
    if (ok && result->matched == 0)
        explain_miss(miss, target, change->filter, request->period ? &range : NULL);
    return ok;
}
