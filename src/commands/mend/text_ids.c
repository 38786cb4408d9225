/* Finds the ids within longer text, as in "user:ID" or a URL, whose digits would no longer spell
 * the id after a mend to UUIDs or base64. A first pass records the ids in text. If there are any, a
 * second records the ids that change, and the two meet in a group. */
#include "commands/mend/rehearsal.h"
#include "document/path.h"
#include "exec/record_codec.h"
#include "exec/sorter.h"

/* A plan that is refused for this many paths needs no more reasons. */
#define MAX_REFUSED_PATHS 1000

struct text_worker {
    WORKER_STATE struct text_search *search;
    size_t number;
    struct outline outline;
    struct mender mender;
    struct buffer record;
};

struct text_search {
    struct mend_plan *plan;
    struct text_worker *workers;
    struct grouping *grouping;
    atomic_bool has_text_ids;
    struct sorter *held; /* the key is a text's record, and the value is the id */
};

/* ---- The ids in text. A record has a byte that is not GROUP_BUILD_SIDE, the collection and the
 * path.
 */

/* Keys in hex become `*`, and so do those in the shape `mended`, if that is foreign. */
static void append_path(struct buffer *out, const struct outline *outline, uint32_t number,
                        enum id_shape mended)
{
    if (number == OUTLINE_TOP)
        return;
    const struct node *node = outline_at(outline, number);
    append_path(out, outline, node->parent, mended);
    if (node->is_element)
        return;
    if (node->parent != OUTLINE_TOP)
        buffer_add_byte(out, '.');
    if (node->has_id_key || id_shape_is_foreign_key(outline_name(outline, node), mended))
        buffer_add_string(out, PATH_ANY_ID);
    else
        path_append_name(out, outline_name(outline, node));
}

static bool is_kept(const struct mend_plan *plan, size_t collection, struct span path)
{
    const struct buffer *keeps = &plan->options->keeps;
    bool is_within_any = false;
    for (size_t i = 0; i < BUFFER_COUNT(*keeps, struct mend_spot); i++) {
        struct mend_spot keep = BUFFER_ITEMS(*keeps, struct mend_spot)[i];
        size_t length = keep.path.length;
        if (keep.collection == collection && length > 0 && length <= path.length &&
            memcmp(path.data, keep.path.data, length) == 0 &&
            (length == path.length || path.data[length] == '.')) {
            plan->rules->keeps_text_ids[i] = true;
            is_within_any = true;
        }
    }
    return is_within_any;
}

static bool add_text_id(struct text_worker *worker, size_t collection, uint32_t node,
                        const char *digits, struct failure *failure)
{
    struct text_search *search = worker->search;
    struct buffer *record = &worker->record;
    record->length = 0;
    buffer_add_byte(record, GROUP_BUILD_SIDE + 1);
    record_add_number(record, collection, RECORD_COLLECTION_SIZE);
    size_t start = record->length;
    /* A plain name may pass for base64, so the path is tried both ways. */
    append_path(record, &worker->outline, node, search->plan->options->to);
    if (!record->failed && is_kept(search->plan, collection, buffer_since(record, start)))
        return true;
    record->length = start;
    append_path(record, &worker->outline, node, SHAPE_HEX);
    if (!buffer_check(record, failure))
        return false;
    objectid_t id;
    if (!id_form_is_key(&id, (struct span){digits, OBJECTID_HEX_LENGTH}) ||
        is_kept(search->plan, collection, buffer_since(record, start)))
        return true;
    if (!search->has_text_ids)
        search->has_text_ids = true;
    return grouping_add(search->grouping, worker->number, value_of_id(&id).bytes,
                        buffer_span(record), failure);
}

/* Only an id that exists counts, so no boundary is asked for: both ends of a run of digits are
 * tried, which finds "fileID" and two ids that are joined. */
static bool search_text(struct text_worker *worker, size_t collection, uint32_t node,
                        struct span text, struct failure *failure)
{
    while (text.length >= OBJECTID_HEX_LENGTH) {
        if (!ascii_is_hex(text.data[OBJECTID_HEX_LENGTH - 1])) {
            text = span_after(text, OBJECTID_HEX_LENGTH);
            continue;
        }
        size_t run = span_run(text, ascii_is_hex);
        if (run >= OBJECTID_HEX_LENGTH &&
            !add_text_id(worker, collection, node, text.data, failure))
            return false;
        if (run > OBJECTID_HEX_LENGTH &&
            !add_text_id(worker, collection, node, text.data + run - OBJECTID_HEX_LENGTH, failure))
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
static bool search_document(struct text_worker *worker, size_t collection, struct failure *failure)
{
    const struct outline *outline = &worker->outline;
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        if (!node->has_id_key &&
            !search_text(worker, collection, node->parent, outline_name(outline, node), failure))
            return false;
        if (!node->form &&
            !search_text(worker, collection, i, text_in(outline_value(outline, node)), failure))
            return false;
    }
    return true;
}

static bool search_batch(void *context, struct task *task, struct failure *failure)
{
    const struct text_search *search = context;
    struct text_worker *worker = &search->workers[task->worker];
    size_t collection = catalog_at(search->plan->catalog, task->collection)->namesake;
    enum mend_stay stay = search->plan->collections[collection].stay;
    if (stay == STAY_KEPT || stay == STAY_INTERNAL)
        return true;
    worker->outline.has_all_fields = true;
    struct document document;
    enum step step;
    while ((step = batch_next(task->batch, &document, &worker->outline, failure)) == STEP_OK) {
        if (!search_document(worker, collection, failure))
            return false;
    }
    return step == STEP_END;
}

/* ---- The ids that change. A reference adds nothing to what its target tells. */

static bool add_id(const struct text_worker *worker, const objectid_t *id, struct failure *failure)
{
    return grouping_add(worker->search->grouping, worker->number, value_of_id(id).bytes,
                        (struct span){&(char){GROUP_BUILD_SIDE}, 1}, failure);
}

static bool add_changed_id(void *context, const struct mend_value *value, struct failure *failure)
{
    struct text_worker *worker = context;
    if (value->place == NO_PLACE || value_identical(value->before, value->after) ||
        place_is_reference(mend_place_at(worker->search->plan, value->place)))
        return true;
    return add_id(worker, &value->id, failure);
}

static bool mend_batch(void *context, struct task *task, struct failure *failure)
{
    const struct text_search *search = context;
    struct text_worker *worker = &search->workers[task->worker];
    worker->outline.has_all_fields = false;
    struct document document;
    enum step step;
    while ((step = batch_next(task->batch, &document, &worker->outline, failure)) == STEP_OK) {
        if (!mender_apply_as_kept(&worker->mender, search->plan, task->collection, &worker->outline,
                                  failure))
            return false;
        /* Text that was written during an earlier mend may hold an _id that has changed already. */
        objectid_t id;
        if (id_shape_read_foreign(&id, worker->outline.id, search->plan->options->to) &&
            !add_id(worker, &id, failure))
            return false;
    }
    return step == STEP_END;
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

static bool refuse_each_path(const struct text_search *search, struct failure *failure)
{
    struct names *paths = &search->plan->rules->text_paths;
    struct mend_refusal *refusal = NULL;
    struct span path;
    struct span id;
    enum step step;
    while ((step = sorter_next(search->held, &path, &id, failure)) == STEP_OK) {
        size_t collection = record_take_number(&path, RECORD_COLLECTION_SIZE);
        size_t count = names_count(paths);
        size_t number = names_add(paths, collection, path);
        if (number == MAX_REFUSED_PATHS)
            return true;
        if (number == count)
            refusal = mend_plan_refuse(search->plan, REFUSAL_HELD_IN_TEXT, collection);
        if (number == NO_NAME || !refusal)
            return failure_memory(failure);
        refusal->text_path = names_at(paths, number)->text.data;
        refusal->count++;
        if (!mend_offer_example(&refusal->examples, (struct value){BSON_TYPE_OID, id},
                                &search->workers->record))
            return failure_memory(failure);
    }
    return step == STEP_END;
}

static bool run_search(const struct job *job, struct text_search *search, struct failure *failure)
{
    size_t share = mend_plan_spare_memory(job) / 4;
    search->grouping = grouping_new((struct workspace){job->workspace.threads, 3 * share});
    struct scan_spec pass = {.on_batch = search_batch, .context = search};
    if (!search->grouping || !scan_documents(job, &pass, failure))
        return false;
    if (!search->has_text_ids)
        return true;
    search->held = sorter_new(share);
    pass.on_batch = mend_batch;
    return search->held && scan_documents(job, &pass, failure) &&
           grouping_visit(search->grouping, take_group, search, failure) &&
           refuse_each_path(search, failure);
}

bool text_ids_check(const struct job *job, struct mend_plan *plan, struct failure *failure)
{
    size_t keep_count = BUFFER_COUNT(plan->options->keeps, struct mend_spot);
    plan->rules->keeps_text_ids = calloc(keep_count + 1, sizeof *plan->rules->keeps_text_ids);
    if (!plan->rules->keeps_text_ids)
        return failure_memory(failure);
    if (plan->options->to == SHAPE_OBJECTID || plan->options->to == SHAPE_HEX)
        return true;
    struct text_search search = {.plan = plan,
                                 .workers = worker_states(job, sizeof(struct text_worker))};
    if (!search.workers)
        return false;
    for (size_t i = 0; i < job->workspace.threads; i++) {
        struct text_worker *worker = &search.workers[i];
        *worker = (struct text_worker){&search, i,
                                       .mender = {.on_value = add_changed_id, .context = worker}};
    }
    bool is_done = run_search(job, &search, failure);
    for (size_t i = 0; i < job->workspace.threads; i++) {
        outline_free(&search.workers[i].outline);
        mender_free(&search.workers[i].mender);
        buffer_free(&search.workers[i].record);
    }
    free(search.workers);
    if (search.grouping)
        grouping_free(search.grouping);
    sorter_free(search.held);
    return is_done;
}
