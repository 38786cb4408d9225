#include "commands/audit/documents.h"

#include "base/calendar.h"
#include "commands/audit/duplicates.h"
#include "commands/audit/fields.h"
#include "commands/audit/list.h"
#include "commands/audit/repeats.h"
#include "document/bad_text.h"
#include "document/builder.h"
#include "exec/record_codec.h"

#include <time.h>

#define START_OF_2009 INT64_C(1230768000) /* when MongoDB came out */

struct audit_scan {
    const struct audit_scope *scope;
    const struct collated_ids *collated;
    struct grouping *ids;
    struct constraints *constraints;
    struct graph_reading *graph;
    int64_t latest_plausible; /* of the times in ids */
    struct path_tree paths;   /* a row's paths are under its first entry, and not its namesake */
    struct field_table fields;
    pthread_mutex_t rows_lock; /* guards their findings */
};

struct audit_worker {
    struct audit_scan *scan;
    const struct task *task;
    struct audit_place place; /* of the document in hand */
    struct findings findings; /* in that row, since the worker came to it */
    struct field_table fields;
    struct path_labeller labeller;
    struct finding_draft draft;
    struct id_key id_key;
    struct buffer shard_key;
    struct buffer scratch;
};

/* ---- Findings in the document in hand */

static void rank_in_order(struct audit_worker *worker)
{
    struct scan_order order = scan_order(worker->task);
    worker->draft.rank.length = 0;
    buffer_add(&worker->draft.rank, &order, sizeof order);
}

static void add_example(struct audit_worker *worker, struct finding *finding, size_t limit,
                        struct value id, struct span field)
{
    finding_draft_add_place(&worker->draft, worker->scan->scope, &worker->place);
    finding_draft_as_example(&worker->draft, &finding->examples, limit, id, field);
}

static bool add_to_list(struct audit_worker *worker, enum finding_kind kind, struct span path,
                        struct failure *failure)
{
    const struct audit_scope *scope = worker->scan->scope;
    if (!scope->list)
        return true;
    struct listed_finding finding = {.row = audit_row_at(scope, worker->place.row),
                                     .kind = kind,
                                     .id = worker->task->outline.id,
                                     .path = path};
    rank_in_order(worker);
    finding_draft_add_place(&worker->draft, scope, &worker->place);
    return audit_list(scope, &worker->draft, &finding, failure);
}

/* A worker meets documents in their order, so only its first few can rank first. */
static void count_in_order(struct audit_worker *worker, struct finding *finding, size_t limit,
                           struct value id, struct span field)
{
    if (finding->count++ >= limit)
        return;
    rank_in_order(worker);
    add_example(worker, finding, limit, id, field);
}

static bool count_by_id(struct audit_worker *worker, enum finding_kind kind, struct span id_bytes,
                        struct failure *failure)
{
    struct finding *finding = &worker->findings.found[kind];
    struct buffer *rank = &worker->draft.rank;
    finding->count++;
    rank->length = 0;
    buffer_add_span(rank, id_bytes);
    record_add_number(rank, worker->place.collection, RECORD_COLLECTION_SIZE);
    record_add_number(rank, worker->place.position, RECORD_POSITION_SIZE);
    if (examples_wants(&finding->examples, FEW_EXAMPLES, buffer_span(rank)))
        add_example(worker, finding, FEW_EXAMPLES, worker->task->outline.id, SPAN(""));
    return add_to_list(worker, kind, SPAN(""), failure);
}

/* ---- What is checked */

static bool check_text(struct audit_worker *worker, struct failure *failure)
{
    const struct outline *outline = &worker->task->outline;
    worker->scratch.length = 0;
    if (!outline->has_bad_text || !bad_text_find(&worker->scratch, outline->document))
        return true;
    struct span path = buffer_span(&worker->scratch);
    count_in_order(worker, &worker->findings.found[BAD_TEXT], FEW_EXAMPLES, outline->id, path);
    return add_to_list(worker, BAD_TEXT, path, failure);
}

static bool check_id(struct audit_worker *worker, struct failure *failure)
{
    const struct outline *outline = &worker->task->outline;
    struct value id = outline->id;
    count_in_order(worker, findings_of_type(&worker->findings, id.type), 1, id, SPAN(""));
    if (id.type != BSON_TYPE_OID) {
        bool is_hex = outline->id_node != OUTLINE_TOP &&
                      outline_at(outline, outline->id_node)->form == ID_STRING;
        return !is_hex || count_by_id(worker, HEX_STRINGS, value_text(id), failure);
    }
    struct span bytes = id.bytes;
    int64_t seconds = (int64_t)record_take_number(&bytes, sizeof(uint32_t));
    timeline_add(&worker->findings.timeline, seconds);
    bool is_plausible = seconds >= START_OF_2009 && seconds <= worker->scan->latest_plausible;
    return is_plausible || count_by_id(worker, IMPLAUSIBLE_TIMES, id.bytes, failure);
}

/* The path comes from the outline, since it may lie past the limit of the tree of paths. */
static bool count_object(struct audit_worker *worker, const struct node *node,
                         struct failure *failure)
{
    worker->findings.found[IDS_AS_OBJECTS].count++;
    worker->scratch.length = 0;
    path_append_of_value(&worker->scratch, &worker->task->outline, node, PATH_BARE);
    return add_to_list(worker, IDS_AS_OBJECTS, buffer_span(&worker->scratch), failure);
}

static bool check_fields(struct audit_worker *worker, struct failure *failure)
{
    const struct outline *outline = &worker->task->outline;
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        if (node->form == ID_OBJECT && !count_object(worker, node, failure))
            return false;
        if (node->form == ID_NONE || node->path == NO_PATH)
            continue;
        struct field_counts *counts = field_table_at(&worker->fields, node->path);
        if (node->form == ID_OBJECTID)
            counts->objectids++;
        else if (node->form == ID_STRING)
            count_in_order(worker, &counts->strings, 1, outline_value(outline, node), SPAN(""));
        else
            count_in_order(worker, &counts->objects, 1, outline->id, SPAN(""));
    }
    return true;
}

static bool add_id_record(struct audit_worker *worker, struct failure *failure)
{
    const struct audit_scan *scan = worker->scan;
    const struct task *task = worker->task;
    struct buffer *record = &worker->scratch;
    id_key_set(&worker->id_key,
               collated_ids_find(scan->collated, task->collection, task->outline.id, record));
    record->length = 0;
    if (scan->scope->can_reread)
        repeats_encode(record, worker->place.row);
    else
        duplicates_encode(record, scan->scope, &worker->place, &worker->id_key, &task->outline);
    return grouping_add(scan->ids, task->worker, worker->id_key.key, buffer_span(record), failure);
}

/* ---- The scan */

/* The document's values for the fields of the key. */
static struct span build_shard_key(struct buffer *out, struct span key, struct span document)
{
    out->length = 0;
    size_t start = build_begin(out);
    struct cursor field;
    for (cursor_start(&field, key); cursor_next(&field);) {
        struct value value = path_get(document, field.name);
        build_field(out, field.name, value.type ? value : NULL_VALUE);
    }
    build_end_document(out, start);
    return buffer_span(out);
}

static bool take_document(struct audit_worker *worker, struct task *task, struct failure *failure)
{
    const struct audit_scope *scope = worker->scan->scope;
    const struct audit_row *row = audit_row_at(scope, worker->place.row);
    const struct collection *collection =
        catalog_at(scope->job->catalog, task->collection)->collection;
    struct document document = task->document;
    if (!row->is_live)
        worker->place.position = audit_position_of(document.place);
    else if (collection->loose_shard_key.length > 0)
        worker->place.shard_key =
            build_shard_key(&worker->shard_key, collection->loose_shard_key, document.bson);

    worker->findings.documents++;
    path_tree_label(&worker->labeller, row->entries.items[0], &task->outline);
    bool must_be_unique =
        task->outline.id.type != TYPE_MISSING && collection->kind != COLLECTION_TIME_SERIES;
    struct constraints *constraints = worker->scan->constraints;
    return (!constraints || constraints_take(constraints, task, &worker->place, failure)) &&
           check_id(worker, failure) && check_fields(worker, failure) &&
           check_text(worker, failure) && (!must_be_unique || add_id_record(worker, failure));
}

static void move_findings_to_row(struct audit_worker *worker)
{
    if (worker->findings.documents == 0)
        return;
    struct audit_row *row = audit_row_at(worker->scan->scope, worker->place.row);
    pthread_mutex_lock(&worker->scan->rows_lock);
    findings_merge(&row->findings, &worker->findings, audit_duplicate_limit(row));
    pthread_mutex_unlock(&worker->scan->rows_lock);
}

static bool wait_to_add_path(const void *task)
{
    return scan_wait_turn(task);
}

static bool take_documents(struct audit_scan *scan, struct task *task, struct failure *failure)
{
    struct audit_worker *worker = task->state;
    uint32_t row = scan->scope->entry_rows[task->collection];
    if (row != worker->place.row)
        move_findings_to_row(worker);
    worker->scan = scan;
    worker->task = task;
    worker->place = (struct audit_place){.row = row, .collection = task->collection};
    worker->labeller.tree = &scan->paths;
    worker->labeller.wait_turn = wait_to_add_path;
    worker->labeller.context = task;
    enum step step;
    while ((step = scan_next_document(task, failure)) == STEP_OK) {
        if (!take_document(worker, task, failure))
            return false;
    }
    return step == STEP_END;
}

static bool take_batch(void *context, struct task *task, struct failure *failure)
{
    struct audit_scan *scan = context;
    if (batch_count(task->batch) == 0)
        return true;
    if (scan->scope->entry_rows[task->collection] != AUDIT_NO_ROW)
        return take_documents(scan, task, failure) &&
               (!scan->graph || graph_take_batch(scan->graph, task, failure));

    /* It is read only as a target of references. Its file may hold many collections. */
    if (graph_take_batch(scan->graph, task, failure))
        return true;
    if (failure->kind == FAILURE_INPUT || failure->kind == FAILURE_LIMIT)
        failure_within(
            failure, "in %s",
            catalog_at(scan->scope->job->catalog, task->collection)->collection->name.name);
    return false;
}

static void finish_worker(void *context, void *state)
{
    struct audit_scan *scan = context;
    struct audit_worker *worker = state;
    move_findings_to_row(worker);
    field_table_merge(&scan->fields, &worker->fields);
    path_labeller_free(&worker->labeller);
    finding_draft_free(&worker->draft);
    id_key_free(&worker->id_key);
    buffer_free(&worker->shard_key);
    buffer_free(&worker->scratch);
}

bool audit_read(const struct audit_scope *scope, const struct collated_ids *collated,
                struct grouping *ids, struct constraints *constraints, struct graph_reading *graph,
                struct failure *failure)
{
    const struct catalog *catalog = scope->job->catalog;
    bool *wanted = xcalloc(catalog_count(catalog), sizeof *wanted);
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct catalog_entry *entry = catalog_at(catalog, i);
        bool must_fail = entry->is_selected && entry->collection->kind == COLLECTION_LOST;
        wanted[i] =
            scope->entry_rows[i] != AUDIT_NO_ROW || must_fail || (graph && graph_wants(graph, i));
    }
    struct audit_scan scan = {
        .scope = scope,
        .collated = collated,
        .ids = ids,
        .constraints = constraints,
        .graph = graph,
        .latest_plausible = time(NULL) + SECONDS_PER_DAY,
        .rows_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    path_tree_start(&scan.paths, catalog_count(catalog));
    struct scan_spec spec = {
        .wanted = wanted,
        .is_one_series = scope->as_one,
        .keeps_collections_whole = scope->as_one, /* for the lines of a live one */
        .needs_documents = true,
        .on_batch = take_batch,
        .state_size = sizeof(struct audit_worker),
        .finish = finish_worker,
        .context = &scan,
    };
    bool is_read = scan_documents(scope->job, &spec, failure);
    field_table_report(&scan.fields, scope, &scan.paths);
    path_tree_free(&scan.paths);
    pthread_mutex_destroy(&scan.rows_lock);
    free(wanted);
    return is_read;
}
