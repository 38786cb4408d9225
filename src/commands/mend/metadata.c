#include "commands/mend/metadata.h"

#include "commands/mend/index_keys.h"
#include "commands/mend/mentions.h"
#include "document/path.h"

/* A collection that changes. */
struct subject {
    struct mend_plan *plan;
    size_t collection;
    struct span metadata;
};

/* Its next place that changes, from `*number` on, or NULL. */
static const struct mend_place *next_changed(const struct subject *subject, size_t *number)
{
    while (*number < mend_place_count(subject->plan)) {
        const struct mend_place *place = mend_place_at(subject->plan, (*number)++);
        if (place->collection != subject->collection)
            break;
        if (place->counts.changes > 0)
            return place;
    }
    return NULL;
}

static size_t first_place(const struct subject *subject)
{
    return subject->plan->collections[subject->collection].id_place;
}

static void check_validator(const struct subject *subject)
{
    struct value validator = path_get(subject->metadata, SPAN("options.validator"));
    if (validator.type != BSON_TYPE_DOCUMENT || subject->plan->options->bypasses_validation)
        return;
    size_t number = first_place(subject);
    for (const struct mend_place *place; (place = next_changed(subject, &number));) {
        if (!mentions_in_query(validator.bytes, span_of(place->path)))
            continue;
        struct mend_refusal *refusal =
            mend_plan_refuse(subject->plan, REFUSAL_VALIDATOR, subject->collection);
        if (!refusal)
            return;
        refusal->place = place;
        refusal->count = place->counts.changes;
    }
}

static uint64_t cap_of(struct span metadata)
{
    struct value size = path_get(metadata, SPAN("options.size"));
    if (!index_keys_is_on(path_get(metadata, SPAN("options.capped"))))
        return UINT64_MAX;
    if (size.type == BSON_TYPE_DOUBLE && value_double(size) >= 0 && value_double(size) < 0x1p63)
        return (uint64_t)value_double(size);
    return value_is_integer(size) ? (uint64_t)value_integer(size) : UINT64_MAX;
}

static void check_cap(const struct subject *subject)
{
    const struct mend_collection *counts = &subject->plan->collections[subject->collection];
    uint64_t cap = cap_of(subject->metadata);
    if (counts->bytes_after <= cap || counts->bytes_after <= counts->bytes_before)
        return;
    struct mend_refusal *refusal =
        mend_plan_refuse(subject->plan, REFUSAL_CAPPED, subject->collection);
    if (refusal)
        refusal->count = counts->bytes_after - cap;
}

/* An index's fields are written as a query's are, so this serves for its key and for its filter. */
static bool is_touched(const struct subject *subject, struct value query)
{
    if (query.type != BSON_TYPE_DOCUMENT)
        return false;
    size_t number = first_place(subject);
    for (const struct mend_place *place; (place = next_changed(subject, &number));) {
        if (mentions_in_query(query.bytes, span_of(place->path)))
            return true;
    }
    return false;
}

/* Until they are settled, nobody knows which of them would be in an index. */
static bool has_open_twins(const struct subject *subject)
{
    const struct buffer *refusals = &subject->plan->refusals;
    for (size_t i = 0; i < BUFFER_COUNT(*refusals, struct mend_refusal); i++) {
        const struct mend_refusal *refusal = &BUFFER_ITEMS(*refusals, struct mend_refusal)[i];
        if ((refusal->kind == REFUSAL_TWINS || refusal->kind == REFUSAL_TOO_MANY_TWINS) &&
            refusal->collection == subject->collection)
            return true;
    }
    return false;
}

static void list_touched_indexes(const struct subject *subject, struct buffer *out)
{
    struct value indexes = document_get(subject->metadata, SPAN("indexes"));
    if (indexes.type != BSON_TYPE_ARRAY || has_open_twins(subject))
        return;
    struct cursor item;
    for (cursor_start(&item, indexes.bytes); cursor_next(&item);) {
        struct span description = item.value.bytes;
        if (item.value.type != BSON_TYPE_DOCUMENT || !index_keys_are_unique(description))
            continue;
        struct unique_index index = {
            subject->collection, description,
            is_touched(subject, document_get(description, SPAN("partialFilterExpression")))};
        if (index.is_filter_touched || is_touched(subject, document_get(description, SPAN("key"))))
            buffer_add(out, &index, sizeof index);
    }
}

/* Of collections with one name, the first that has metadata speaks for all. */
static bool check_each(struct mend_plan *plan, struct buffer *indexes, struct failure *failure)
{
    bool *is_checked = calloc(catalog_count(plan->catalog), sizeof *is_checked);
    if (!is_checked)
        return failure_memory(failure);
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        const struct catalog_entry *entry = catalog_at(plan->catalog, i);
        const struct subject subject = {plan, entry->namesake, entry->collection->metadata};
        if (subject.metadata.length == 0 || is_checked[subject.collection] ||
            plan->collections[subject.collection].changed == 0)
            continue;
        is_checked[subject.collection] = true;
        check_validator(&subject);
        check_cap(&subject);
        list_touched_indexes(&subject, indexes);
    }
    free(is_checked);
    return buffer_check(indexes, failure) && buffer_check(&plan->refusals, failure);
}

bool mend_metadata_check(const struct job *job, struct mend_plan *plan, struct failure *failure)
{
    struct buffer indexes = {0};
    bool is_done = check_each(plan, &indexes, failure);
    if (is_done && indexes.length > 0)
        is_done = unique_check(job, plan, BUFFER_ITEMS(indexes, struct unique_index),
                               BUFFER_COUNT(indexes, struct unique_index), failure);
    buffer_free(&indexes);
    return is_done;
}
