#include "change/metadata.h"

#include "change/index_keys.h"
#include "change/mentions.h"
#include "change/unique.h"
#include "database/collection_options.h"

/* A collection that changes. */
struct metadata_subject {
    struct change_plan *plan;
    size_t collection;
    const struct collection *described; /* the first of that name that has metadata */
};

/* Its next path after `last` that changes and that the query speaks of, or NULL. The first `last`
 * is NULL. An index's key is written as a query is, so this serves for that too. */
static const struct change_path *next_touched(const struct metadata_subject *subject,
                                              struct value query, const struct change_path *last)
{
    const struct change_plan *plan = subject->plan;
    const struct change_path *end =
        plan->paths.items + plan->collections[subject->collection].end_path;
    const struct change_path *path = last ? last + 1 : change_id_path(plan, subject->collection);
    for (; query.type == BSON_TYPE_DOCUMENT && path < end; path++) {
        if (path->counts.changes > 0 && mentions_in_query(query.bytes, span_of(path->text)))
            return path;
    }
    return NULL;
}

static void check_validator(const struct metadata_subject *subject)
{
    if (subject->plan->options->bypasses_validation)
        return;
    struct value validator = path_get(subject->described->metadata, SPAN("options.validator"));
    for (const struct change_path *path = NULL; (path = next_touched(subject, validator, path));) {
        struct refusal refusal = {REFUSAL_VALIDATOR, subject->collection, path, path->text,
                                  .count = path->counts.changes};
        change_refuse(subject->plan, refusal, MISSING_VALUE);
    }
}

static uint64_t cap_of(const struct collection *collection)
{
    struct value size = path_get(collection->metadata, SPAN("options.size"));
    if (!collection_is_capped(collection))
        return UINT64_MAX;
    if (size.type == BSON_TYPE_DOUBLE && value_double(size) >= 0 && value_double(size) < 0x1p63)
        return (uint64_t)value_double(size);
    return value_is_integer(size) ? (uint64_t)value_integer(size) : UINT64_MAX;
}

static void check_cap(const struct metadata_subject *subject)
{
    const struct change_documents *counts =
        &subject->plan->collections[subject->collection].documents;
    uint64_t cap = cap_of(subject->described);
    if (counts->bytes_after <= cap || counts->bytes_after <= counts->bytes_before)
        return;
    struct refusal refusal = {REFUSAL_CAPPED, subject->collection,
                              .count = counts->bytes_after - cap};
    change_refuse(subject->plan, refusal, MISSING_VALUE);
}

static void list_touched_indexes(const struct metadata_subject *subject, touched_index_array *out)
{
    if (subject->plan->collections[subject->collection].has_open_duplicates)
        return;
    for (struct cursor index = collection_indexes(subject->described);
         collection_next_index(&index);) {
        struct span description = index.value.bytes;
        if (!index_keys_are_unique(description))
            continue;
        struct value filter = document_get(description, SPAN("partialFilterExpression"));
        bool is_filter_touched = next_touched(subject, filter, NULL) != NULL;
        if (is_filter_touched ||
            next_touched(subject, document_get(description, SPAN("key")), NULL))
            array_push(out,
                       (struct touched_index){subject->collection, description, is_filter_touched});
    }
}

/* Of collections with one name, the first that has metadata speaks for all. */
bool metadata_check(struct change_plan *plan, struct failure *failure)
{
    touched_index_array indexes = {0};
    bool *is_checked = xcalloc(catalog_count(plan->catalog), sizeof *is_checked);
    FOR_EACH (entry, &plan->catalog->entries) {
        const struct metadata_subject subject = {plan, entry->namesake, entry->collection};
        if (entry->collection->metadata.length == 0 || is_checked[subject.collection] ||
            plan->collections[subject.collection].documents.replaced == 0)
            continue;
        is_checked[subject.collection] = true;
        check_validator(&subject);
        check_cap(&subject);
        list_touched_indexes(&subject, &indexes);
    }
    bool is_done = indexes.count == 0 || unique_check(plan, &indexes, failure);
    free(is_checked);
    array_free(&indexes);
    return is_done;
}
