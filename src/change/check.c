/* One scan edits, counts, feeds the graph's check and fills the sink. Only a unique index on a path
 * that changes takes another. */
#include "change/check.h"

#include "change/editor.h"
#include "change/metadata.h"
#include "change/selections.h"
#include "database/live.h"
#include "document/key.h"
#include "exec/record_codec.h"
#include "exec/sorter.h"

/* The first byte of a record of `set_aside`, which puts those that are there already first. */
enum aside_origin { ASIDE_EARLIER, ASIDE_NEW };

struct change_checker {
    struct change_plan *plan;
    const struct change_sink *sink;
    struct graph_check *references;
    struct sorter *set_aside; /* by collection and _id */
    size_t *aside_of;         /* for NAME.set_aside, a NAME that may move out; otherwise NO_NAME */
};

struct change_check_worker {
    struct change_documents *collections;
    struct buffer documents; /* of the batch, for the sink */
    uint64_t document_count;
    struct buffer record;
};

bool change_fail_as_changed(const struct change_plan *plan, size_t entry, struct failure *failure)
{
    const struct catalog_entry *own = catalog_at(plan->catalog, entry);
    failure_set(failure, FAILURE_INPUT,
                "it changed during the %s, so the plan no longer holds, and nothing was written",
                plan->options->edit->command);
    catalog_blame(own, failure);
    return failure_locate(failure, ((struct place){own->collection->file, PLACE_FILE, 0}));
}

/* ---- One document */

static size_t count_repeated_names(struct names *seen, struct value container)
{
    size_t count = 0;
    struct cursor field;
    for (cursor_start(&field, container.bytes); cursor_next(&field);) {
        size_t known = names_count(seen);
        if (container.type == BSON_TYPE_DOCUMENT)
            count += names_add(seen, (size_t)(uintptr_t)container.bytes.data, field.name) < known;
        if (value_is_container(field.value))
            count += count_repeated_names(seen, field.value);
    }
    return count;
}

static bool keys_collide(struct span before, struct span after)
{
    struct names seen = {0};
    size_t repeated = count_repeated_names(&seen, document_value(after));
    bool collide = repeated > 0 && repeated > count_repeated_names(&seen, document_value(before));
    names_free(&seen);
    return collide;
}

static void check_replacement(const struct editor *editor, struct change_documents *counts)
{
    const struct outline *outline = &editor->task->outline;
    counts->replaced++;
    counts->new_ids += outline->id.type && !value_identical(outline->id, editor_new_id(editor));
    struct refusal refusal = {REFUSAL_TOO_LARGE, editor->collection, .count = 1};
    if (editor->result.length > MAX_DOCUMENT_SIZE) {
        change_refuse(editor->plan, refusal, outline->id);
    } else if (editor->has_new_keys && keys_collide(outline->document, editor->result)) {
        refusal.kind = REFUSAL_KEYS_COLLIDE;
        change_refuse(editor->plan, refusal, outline->id);
    }
}

static bool add_set_aside(const struct change_checker *checker, struct buffer *record,
                          const struct task *task, size_t collection, enum aside_origin origin,
                          struct failure *failure)
{
    record->length = 0;
    record_add_number(record, collection, RECORD_COLLECTION_SIZE);
    key_append(record, task->outline.id.type ? task->outline.id : NULL_VALUE);
    size_t key_length = record->length;
    buffer_add_byte(record, (int)origin);
    if (origin == ASIDE_NEW)
        buffer_add_span(record, task->document.bson);
    return sorter_add(checker->set_aside, (struct span){record->data, key_length},
                      buffer_since(record, key_length), failure);
}

static bool is_for_sink(const struct change_checker *checker, const struct task *task)
{
    return checker->sink && checker->sink->wanted[task->collection];
}

static bool check_document(void *context, void *state, struct editor *editor,
                           struct failure *failure)
{
    const struct change_checker *checker = context;
    struct change_check_worker *worker = state;
    const struct task *task = editor->task;
    bool stays = editor->action == EDIT_KEEP || editor->action == EDIT_REPLACE;
    if (editor->is_stale && checker->sink)
        return change_fail_as_changed(checker->plan, task->collection, failure);
    if (stays && is_for_sink(checker, task)) {
        buffer_add_span(&worker->documents, editor->result);
        worker->document_count++;
    }
    if (!collection_has_documents(catalog_at(checker->plan->catalog, task->collection)->collection))
        return true;

    if (!worker->collections)
        worker->collections =
            xcalloc(catalog_count(checker->plan->catalog), sizeof *worker->collections);
    struct change_documents *counts = &worker->collections[editor->collection];
    counts->read++;
    counts->joined += editor->group_size > 0 && editor->action == EDIT_DELETE;
    counts->deleted += editor->action == EDIT_DELETE;
    counts->moved_out += editor->action == EDIT_MOVE_OUT;
    counts->bytes_before += task->document.bson.length;
    counts->bytes_after += stays ? editor->result.length : 0;
    if (editor->action == EDIT_REPLACE)
        check_replacement(editor, counts);
    if (!graph_check_document(checker->references, editor->task, stays ? editor->result : SPAN(""),
                              failure))
        return false;

    size_t base = checker->aside_of[editor->collection];
    if (editor->action == EDIT_MOVE_OUT)
        return add_set_aside(checker, &worker->record, task, editor->collection, ASIDE_NEW,
                             failure);
    return base == NO_NAME ||
           add_set_aside(checker, &worker->record, task, base, ASIDE_EARLIER, failure);
}

static bool end_batch(void *context, void *state, struct editor *editor, struct failure *failure)
{
    const struct change_checker *checker = context;
    struct change_check_worker *worker = state;
    const struct change_sink *sink = checker->sink;
    struct span documents = buffer_span(&worker->documents);
    uint64_t count = worker->document_count;
    worker->documents.length = worker->document_count = 0;
    if (!graph_check_end_batch(checker->references, editor->task, failure))
        return false;
    return !is_for_sink(checker, editor->task) || !scan_wait_turn(editor->task) ||
           sink->take(sink->context, editor->task->collection, documents, count, failure);
}

static void finish_worker(void *context, void *state)
{
    const struct change_checker *checker = context;
    struct change_check_worker *worker = state;
    for (size_t i = 0; worker->collections && i < catalog_count(checker->plan->catalog); i++)
        change_add_documents(&checker->plan->collections[i].documents, &worker->collections[i]);
    free(worker->collections);
    buffer_free(&worker->documents);
    buffer_free(&worker->record);
}

/* ---- After the scan */

static bool check_set_aside(const struct change_checker *checker, struct failure *failure)
{
    const struct change_sink *sink = checker->sink;
    struct buffer last_key = {0};
    struct span key;
    struct span document;
    enum step step;
    while ((step = sorter_next(checker->set_aside, &key, &document, failure)) == STEP_OK) {
        bool is_taken = span_equal(key, buffer_span(&last_key));
        last_key.length = 0;
        buffer_add_span(&last_key, key);
        size_t collection = record_take_number(&key, RECORD_COLLECTION_SIZE);
        if (record_take_number(&document, 1) == ASIDE_EARLIER)
            continue;
        if (is_taken)
            change_refuse(
                checker->plan,
                (struct refusal){REFUSAL_ASIDE_TAKEN, collection, .text = "_id", .count = 1},
                document_get(document, SPAN("_id")));
        if (sink && !sink->take_moved(sink->context, collection, document, failure))
            break;
    }
    buffer_free(&last_key);
    return step == STEP_END;
}

static void refuse_for_damage(struct change_plan *plan, const struct change_path *path,
                              const struct ref_damage *damage)
{
    struct refusal refusal = {REFUSAL_BREAKS, path->collection, path, path->text,
                              .count = damage->count};
    for (size_t i = 0; i < examples_count(&damage->examples); i++) {
        struct span fault = examples_at(&damage->examples, i);
        change_refuse_referrer(plan, refusal, ref_fault_take(&fault).value);
        refusal.count = 0;
    }
}

/* The edit's own reason says more. */
static bool is_refused_already(const struct change_plan *plan, const struct change_path *path)
{
    FOR_EACH (refusal, &plan->refusals) {
        if (refusal->path == path && refusal->kind >= REFUSAL_OF_EDIT)
            return true;
    }
    return false;
}

static void take_outcome(struct change_plan *plan, const struct graph_outcome *outcome)
{
    FOR_EACH (path, &plan->paths) {
        if (!change_is_reference(path))
            continue;
        const struct row_outcome *row = &outcome->rows.items[path->row - plan->graph.rows.items];
        path->matched_after = row->matched_after;
        if (path->may_break || is_refused_already(plan, path))
            continue;
        refuse_for_damage(plan, path, &row->broken);
        if (plan->options->edit->deletes_targets)
            refuse_for_damage(plan, path, &row->orphaned);
    }
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        struct refusal refusal = {REFUSAL_DUPLICATE_ID, i, .count = outcome->new_duplicates[i]};
        if (refusal.count > 0 && !plan->collections[i].has_open_duplicates)
            change_refuse(plan, refusal, MISSING_VALUE);
    }
}

static bool check_references(const struct change_checker *checker, struct failure *failure)
{
    struct graph_outcome outcome;
    bool is_done = graph_check_finish(checker->references, &outcome, failure);
    if (is_done)
        take_outcome(checker->plan, &outcome);
    graph_outcome_free(&outcome);
    return is_done;
}

static bool loses_ids(const struct change_plan *plan, size_t entry)
{
    return change_lost_ids(&change_collection_of(plan, entry)->documents) > 0;
}

/* Of a collection that cannot be read, only a rule or a convention can tell. */
static bool refers_to_lost_ids(const struct change_plan *plan, const struct catalog_entry *unread)
{
    FOR_EACH (rule, &plan->options->graph.rules.list) {
        FOR_EACH (target, &rule->targets) {
            if (rule->collection == unread->namesake && loses_ids(plan, *target))
                return true;
        }
    }
    size_t files = catalog_find_fellow(plan->catalog, unread, ".chunks", ".files");
    return files != NO_NAME && loses_ids(plan, files);
}

static void check_unread_referrers(struct change_plan *plan)
{
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        const struct catalog_entry *entry = catalog_at(&plan->readable, i);
        if (entry->is_excluded && refers_to_lost_ids(plan, entry))
            change_refuse(plan, (struct refusal){REFUSAL_EXCLUDED, .collection = i}, MISSING_VALUE);
    }
}

static bool check_transactions(struct change_plan *plan, struct failure *failure)
{
    struct source *source = catalog_source(plan->catalog, 0);
    if (!plan->options->is_in_place || catalog_source_count(plan->catalog) > 1 ||
        !source_is_live(source))
        return true;
    bool has_transactions;
    if (!source_has_transactions(source, &has_transactions, failure))
        return false;
    for (size_t i = 0; !has_transactions && i < catalog_count(plan->catalog); i++) {
        const struct change_documents *documents = &plan->collections[i].documents;
        uint64_t count = documents->new_ids + documents->moved_out + documents->joined;
        if (count > 0)
            change_refuse(plan, (struct refusal){REFUSAL_NO_TRANSACTIONS, i, .count = count},
                          MISSING_VALUE);
    }
    return true;
}

/* ---- The check */

static size_t find_base(const struct change_plan *plan, size_t number)
{
    const struct catalog_entry *entry = catalog_at(plan->catalog, number);
    size_t base = catalog_find_fellow(plan->catalog, entry, SET_ASIDE_SUFFIX, "");
    return base != NO_NAME && plan->collections[base].may_move_out ? base : NO_NAME;
}

static bool scan_all(struct change_checker *checker, const struct job *job, struct failure *failure)
{
    struct change_plan *plan = checker->plan;
    bool *wanted = xcalloc(catalog_count(plan->catalog), sizeof *wanted);
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        const struct catalog_entry *entry = catalog_at(&plan->readable, i);
        wanted[i] = collection_is_raw(entry->collection) ? checker->sink && checker->sink->wanted[i]
                                                         : entry->is_selected;
        checker->aside_of[i] = find_base(plan, i);
        plan->collections[i].documents = (struct change_documents){0};
    }
    FOR_EACH (path, &plan->paths)
        path->counts = (struct change_counts){0};
    struct edit_scan scan = {
        .wanted = wanted,
        .is_one_series = checker->sink != NULL,
        .takes_raw = true,
        .skims = true,
        .check = checker->references,
        .on_document = check_document,
        .on_batch = end_batch,
        .state_size = sizeof(struct change_check_worker),
        .finish = finish_worker,
        .context = checker,
    };
    bool is_done = edit_documents(plan, job, &scan, failure);
    free(wanted);
    return is_done;
}

static bool check_documents(struct change_plan *plan, const struct change_sink *sink,
                            struct failure *failure)
{
    struct job job = plan->job;
    size_t aside_memory = job.workspace.memory / 16;
    job.workspace.memory -= aside_memory;
    struct change_checker checker = {
        .plan = plan,
        .sink = sink,
        .references = graph_check_start(&job, &plan->links),
        .set_aside = sorter_new(aside_memory),
        .aside_of = xcalloc(catalog_count(plan->catalog), sizeof *checker.aside_of),
    };
    bool is_done = scan_all(&checker, &job, failure) && check_set_aside(&checker, failure) &&
                   check_references(&checker, failure);
    graph_check_free(checker.references);
    sorter_free(checker.set_aside);
    free(checker.aside_of);
    return is_done;
}

bool change_check(struct change_plan *plan, const struct change_sink *sink, struct failure *failure)
{
    if (!check_documents(plan, sink, failure) || !metadata_check(plan, failure) ||
        !selections_check(plan, failure) || !check_transactions(plan, failure))
        return false;
    check_unread_referrers(plan);
    if (plan->options->edit->conclude)
        plan->options->edit->conclude(plan);
    change_sort_refusals(plan);
    return true;
}
