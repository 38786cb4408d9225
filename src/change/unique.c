/* Each key that a document would have makes a record, with its origin: the key that it stems from.
 * Keys with one origin stand side by side today, so they differ in a way that index_keys.h cannot
 * see, and go on to. */
#include "change/unique.h"

#include "change/editor.h"
#include "change/index_keys.h"
#include "exec/grouping.h"
#include "exec/record_codec.h"

#define NO_ORIGIN 0
#define COLLISION_EXAMPLES 3

struct traced_key {
    struct index_key key;
    uint64_t origin;
};

struct unique_search {
    struct change_plan *plan;
    const touched_index_array *indexes;
    size_t *first_index; /* of each collection that has any */
    struct grouping *grouping;
};

struct unique_worker {
    ARRAY(struct index_keys) keys; /* for each index */
    index_key_array before;
    index_key_array after;
    ARRAY(struct traced_key) traced;
    struct buffer record;
};

/* ---- Records */

static int compare_traced(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct traced_key));
}

static void trace_keys(struct unique_worker *worker, const struct editor *editor,
                       struct index_keys *keys, const struct touched_index *index)
{
    index_keys_list(keys, editor->result, &worker->after);
    const index_key_array *origins = &worker->after;
    if (editor->action == EDIT_REPLACE) {
        index_keys_list(keys, editor->task->document.bson, &worker->before);
        bool may_enter = keys->has_loose_filter && index->is_filter_touched;
        origins = may_enter || worker->before.count != worker->after.count ? NULL : &worker->before;
    }
    worker->traced.count = 0;
    for (size_t i = 0; i < worker->after.count; i++) {
        uint64_t origin = origins ? origins->items[i].words[0] : NO_ORIGIN;
        array_push(&worker->traced, (struct traced_key){worker->after.items[i], origin});
    }
    array_sort(&worker->traced, compare_traced);
}

/* A document does not collide with itself, so each of its keys counts once. */
static bool add_records(const struct unique_search *search, struct unique_worker *worker,
                        const struct task *task, size_t index, struct failure *failure)
{
    struct buffer *record = &worker->record;
    FOR_EACH (traced, &worker->traced) {
        if (traced > worker->traced.items &&
            memcmp(&traced[-1].key, &traced->key, sizeof traced->key) == 0)
            continue;
        record->length = 0;
        record_add_number(record, index, sizeof(uint32_t));
        buffer_add(record, &traced->key, sizeof traced->key);
        size_t key_length = record->length;
        buffer_add_byte(record, GROUP_BUILD_SIDE + 1);
        record_add_number(record, traced->origin, sizeof traced->origin);
        record_add_value(record, task->outline.id);
        if (!grouping_add(search->grouping, task->worker, (struct span){record->data, key_length},
                          buffer_since(record, key_length), failure))
            return false;
    }
    return true;
}

static bool take_document(void *context, void *state, struct editor *editor,
                          struct failure *failure)
{
    const struct unique_search *search = context;
    const touched_index_array *indexes = search->indexes;
    struct unique_worker *worker = state;
    if (editor->action == EDIT_DELETE || editor->action == EDIT_MOVE_OUT)
        return true;
    if (worker->keys.count == 0) {
        array_pad(&worker->keys, indexes->count);
        for (size_t i = 0; i < indexes->count; i++)
            index_keys_start(&worker->keys.items[i], indexes->items[i].description);
    }
    for (size_t i = search->first_index[editor->collection];
         i < indexes->count && indexes->items[i].collection == editor->collection; i++) {
        trace_keys(worker, editor, &worker->keys.items[i], &indexes->items[i]);
        if (!add_records(search, worker, editor->task, i, failure))
            return false;
    }
    return true;
}

static void free_worker(void *context, void *state)
{
    (void)context;
    struct unique_worker *worker = state;
    FOR_EACH (keys, &worker->keys)
        index_keys_free(keys);
    array_free(&worker->keys);
    array_free(&worker->before);
    array_free(&worker->after);
    array_free(&worker->traced);
    buffer_free(&worker->record);
}

/* ---- Groups */

static void refuse(const struct unique_search *search, struct span key, const struct examples *ids)
{
    const struct touched_index *index =
        &search->indexes->items[record_take_number(&key, sizeof(uint32_t))];
    struct value name = document_get(index->description, SPAN("name"));
    struct refusal refusal = {REFUSAL_UNIQUE_INDEX, index->collection,
                              .index = name.type == BSON_TYPE_UTF8 ? value_text(name).data : NULL};
    for (size_t i = 0; i < examples_count(ids); i++) {
        struct span id = examples_at(ids, i);
        refusal.count = i == 0;
        change_refuse(search->plan, refusal, record_take_value(&id));
    }
}

static bool take_group(void *context, size_t worker, struct group *group, struct failure *failure)
{
    (void)worker;
    if (group->is_single)
        return true;
    struct examples ids = {0};
    bool collides = false;
    uint64_t last_origin = NO_ORIGIN;
    struct span record;
    enum step step;
    for (size_t count = 0; (step = group_next(group, &record, failure)) == STEP_OK; count++) {
        record = span_after(record, 1);
        uint64_t origin = record_take_number(&record, sizeof origin);
        collides |= count > 0 && (origin != last_origin || origin == NO_ORIGIN);
        last_origin = origin;
        if (examples_wants(&ids, COLLISION_EXAMPLES, record))
            examples_add(&ids, COLLISION_EXAMPLES, record, record);
    }
    if (collides)
        refuse(context, group->key, &ids);
    examples_free(&ids);
    return step == STEP_END;
}

bool unique_check(struct change_plan *plan, const touched_index_array *indexes,
                  struct failure *failure)
{
    size_t count = catalog_count(plan->catalog);
    struct unique_search search = {plan, indexes, xcalloc(count, sizeof(size_t)),
                                   grouping_new(plan->job.workspace)};
    bool *has_index = xcalloc(count, sizeof *has_index);
    bool *wanted = xcalloc(count, sizeof *wanted);
    for (size_t i = indexes->count; i-- > 0;) {
        has_index[indexes->items[i].collection] = true;
        search.first_index[indexes->items[i].collection] = i;
    }
    for (size_t i = 0; i < count; i++) {
        const struct catalog_entry *entry = catalog_at(&plan->readable, i);
        wanted[i] = entry->is_selected && has_index[entry->namesake];
    }
    struct edit_scan scan = {
        .wanted = wanted,
        .on_document = take_document,
        .state_size = sizeof(struct unique_worker),
        .finish = free_worker,
        .context = &search,
    };
    bool is_done = edit_documents(plan, &plan->job, &scan, failure) &&
                   grouping_visit(search.grouping, take_group, &search, failure);
    grouping_free(search.grouping);
    free(search.first_index);
    free(has_index);
    free(wanted);
    return is_done;
}
