/* A first scan records the ids in text. If there are any, a second records the ids that change, and
 * the two meet in a group. */
#include "commands/mend/text_ids.h"

#include "exec/grouping.h"
#include "exec/record_codec.h"
#include "exec/sorter.h"

/* A plan that is refused for this many paths needs no more reasons. */
#define MAX_REFUSED_PATHS 1000

struct text_search {
    struct change_plan *plan;
    const struct mend_forms *forms;
    struct grouping *grouping;
    atomic_bool has_text_ids;
    struct sorter *held; /* the key is a text's collection and path, and the value is the id */
};

struct text_scratch {
    struct text_search *search;
    const struct task *task;
    struct mend_scratch values;
    struct buffer record;
};

static struct text_scratch *scratch_of(struct text_search *search, const struct task *task)
{
    struct text_scratch *scratch = task->state;
    scratch->search = search;
    scratch->task = task;
    return scratch;
}

static void free_scratch(void *context, void *state)
{
    (void)context;
    struct text_scratch *scratch = state;
    mend_scratch_free(&scratch->values);
    buffer_free(&scratch->record);
}

/* ---- The ids in text */

static bool add_text_id(struct text_scratch *scratch, uint32_t node, const char *digits,
                        struct failure *failure)
{
    struct text_search *search = scratch->search;
    size_t collection = catalog_at(search->plan->catalog, scratch->task->collection)->namesake;
    struct buffer *record = &scratch->record;
    record->length = 0;
    buffer_add_byte(record, GROUP_BUILD_SIDE + 1);
    record_add_number(record, collection, RECORD_COLLECTION_SIZE);
    size_t start = record->length;
    change_append_path(record, &scratch->task->outline, node);
    objectid_t id;
    if (!id_form_is_key(&id, (struct span){digits, OBJECTID_HEX_LENGTH}) ||
        mend_skip_at(search->forms->paths, collection, buffer_since(record, start)) == SKIP_KEPT)
        return true;
    if (!search->has_text_ids)
        search->has_text_ids = true;
    return grouping_add(search->grouping, scratch->task->worker, value_of_id(&id).bytes,
                        buffer_span(record), failure);
}

/* Only an id that exists counts, so no boundary is asked for: both ends of a run of digits are
 * tried, which finds "fileID" and two ids that are joined. */
static bool search_text(struct text_scratch *scratch, uint32_t node, struct span text,
                        struct failure *failure)
{
    while (text.length >= OBJECTID_HEX_LENGTH) {
        if (!ascii_is_hex(text.data[OBJECTID_HEX_LENGTH - 1])) {
            text = span_after(text, OBJECTID_HEX_LENGTH);
            continue;
        }
        size_t run = span_run(text, ascii_is_hex);
        if (run >= OBJECTID_HEX_LENGTH && !add_text_id(scratch, node, text.data, failure))
            return false;
        if (run > OBJECTID_HEX_LENGTH &&
            !add_text_id(scratch, node, text.data + run - OBJECTID_HEX_LENGTH, failure))
            return false;
        text = span_after(text, run < text.length ? run + 1 : run);
    }
    return true;
}

static struct span text_in(struct value value)
{
    if (value.type == BSON_TYPE_REGEX)
        return value_regex_pattern(value);
    bool is_text = value.type == BSON_TYPE_UTF8 || value.type == BSON_TYPE_SYMBOL ||
                   value.type == BSON_TYPE_CODE || value.type == BSON_TYPE_CODEWSCOPE;
    return is_text ? value_text(value) : SPAN("");
}

/* An id within a field's name counts at the path of its map. */
static bool search_document(void *context, struct task *task, struct failure *failure)
{
    struct text_scratch *scratch = scratch_of(context, task);
    const struct outline *outline = &task->outline;
    if (change_collection_of(scratch->search->plan, task->collection)->is_internal)
        return true;
    if (!mend_read_links(scratch->search->forms, &scratch->values, task, failure))
        return false;
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        if (!node->has_id_key &&
            !search_text(scratch, node->parent, outline_name(outline, node), failure))
            return false;
        bool is_reference = node->form || mend_prefixed_link(&scratch->values, node);
        if (!is_reference &&
            !search_text(scratch, i, text_in(outline_value(outline, node)), failure))
            return false;
    }
    return true;
}

/* ---- The ids that change */

static bool add_id(const struct text_scratch *scratch, const objectid_t *id,
                   struct failure *failure)
{
    return grouping_add(scratch->search->grouping, scratch->task->worker, value_of_id(id).bytes,
                        (struct span){&(char){GROUP_BUILD_SIDE}, 1}, failure);
}

/* A reference adds nothing to what its target tells. */
static bool add_changed_id(void *context, const struct mend_value *value, struct failure *failure)
{
    const struct text_scratch *scratch = context;
    if (!value->changes || value->change.path == NO_PATH ||
        change_is_reference(&scratch->search->plan->paths.items[value->change.path]))
        return true;
    return add_id(scratch, &value->id, failure);
}

static bool add_changed_ids(void *context, struct task *task, struct failure *failure)
{
    const struct text_search *search = context;
    struct text_scratch *scratch = scratch_of(context, task);
    /* Text that was written during an earlier mend may hold an _id that has changed already. */
    objectid_t id;
    if (id_shape_read_foreign(&id, task->outline.id, search->plan->options->shape) &&
        !add_id(scratch, &id, failure))
        return false;
    return mend_visit_values(search->forms, &scratch->values, task, add_changed_id, scratch,
                             failure);
}

/* ---- Where they meet */

static bool take_group(void *context, size_t worker, struct group *group, struct failure *failure)
{
    (void)worker;
    const struct text_search *search = context;
    bool changes = false;
    struct span record;
    enum step step;
    while ((step = group_next(group, &record, failure)) == STEP_OK) {
        if (*record.data == GROUP_BUILD_SIDE)
            changes = true;
        else if (changes && !sorter_add(search->held, span_after(record, 1), group->key, failure))
            return false;
    }
    return step == STEP_END;
}

static bool refuse_each_path(const struct text_search *search, struct names *paths,
                             struct failure *failure)
{
    struct span path;
    struct span id;
    enum step step;
    while ((step = sorter_next(search->held, &path, &id, failure)) == STEP_OK) {
        size_t collection = record_take_number(&path, RECORD_COLLECTION_SIZE);
        size_t number = names_add(paths, collection, path);
        if (number == MAX_REFUSED_PATHS)
            return true;
        struct refusal refusal = {REFUSAL_HELD_IN_TEXT, collection,
                                  .text = names_at(paths, number)->text.data, .count = 1};
        change_refuse_referrer(search->plan, refusal, (struct value){BSON_TYPE_OID, id});
    }
    return step == STEP_END;
}

static bool run_search(struct text_search *search, struct names *paths, struct failure *failure)
{
    struct scan_spec scan = {
        .has_all_fields = true,
        .on_document = search_document,
        .state_size = sizeof(struct text_scratch),
        .finish = free_scratch,
        .context = search,
    };
    if (!scan_documents(&search->plan->job, &scan, failure))
        return false;
    if (!search->has_text_ids)
        return true;
    scan.has_all_fields = false;
    scan.paths = &search->plan->tree;
    scan.on_document = add_changed_ids;
    return scan_documents(&search->plan->job, &scan, failure) &&
           grouping_visit(search->grouping, take_group, search, failure) &&
           refuse_each_path(search, paths, failure);
}

bool text_ids_check(struct change_plan *plan, const struct mend_forms *forms,
                    struct names *text_paths, struct failure *failure)
{
    if (!id_shape_is_foreign(plan->options->shape))
        return true;
    struct workspace workspace = plan->job.workspace;
    size_t share = workspace.memory / 4;
    workspace.memory -= share;
    struct text_search search = {plan, forms, grouping_new(workspace), .held = sorter_new(share)};
    bool is_done = run_search(&search, text_paths, failure);
    grouping_free(search.grouping);
    sorter_free(search.held);
    return is_done;
}
