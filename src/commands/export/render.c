#include "commands/export/render.h"

#include "commands/export/jsonb.h"
#include "commands/export/unique_keys.h"
#include "commands/export/values.h"
#include "document/text/number.h"
#include "document/text/printer.h"
#include "exec/record_codec.h"

#include <limits.h>

/* A row of PostgreSQL must fit in a page, once its long values have moved out. */
#define MAX_ROW_SIZE 8160
#define ROW_HEADER_SIZE 32
#define MOVABLE_SIZE 27 /* the most that stays of a text, with its padding */

struct render {
    struct export_plan *plan;
    struct keys keys;
};

/* What a worker has for one reference of the collection in hand. */
struct render_slot {
    struct buffer text; /* a column's cell in this document, or a table's rows in this batch */
    uint64_t position;
    uint64_t misfits;
};

struct render_worker {
    struct export_plan *plan;
    struct task *task;
    size_t collection;
    const struct export_table *table;

    reference_value_array values;
    struct cell_writer cells;
    struct key_notes notes;
    struct unique_checker uniques;
    ARRAY(struct render_slot) slots;
    struct buffer rows;
    struct buffer key; /* the cell of the document's _id */
    struct buffer json;
    struct buffer scratch;
    jsonb_names names;
};

static struct render_slot *slot_of(const struct render_worker *worker,
                                   const struct export_reference *reference)
{
    return &worker->slots.items[reference - worker->table->references.items];
}

static char separator(const struct render_worker *worker)
{
    return export_is_for_postgresql(worker->plan) ? '\t' : ',';
}

static struct span null_cell(const struct render_worker *worker)
{
    return export_is_for_postgresql(worker->plan) ? SPAN("\\N") : SPAN("NULL");
}

static void refuse(const struct render_worker *worker, enum export_obstacle obstacle)
{
    export_refuse_id(worker->plan, worker->collection, obstacle, worker->task->outline.id);
}

/* ---- References */

static bool append_cell(struct render_worker *worker, const struct export_reference *reference,
                        struct value value, struct failure *failure)
{
    struct render_slot *slot = slot_of(worker, reference);
    size_t start = slot->text.length;
    if (cell_append(&worker->cells, &slot->text, reference->type, value) != CELL_WRITTEN) {
        slot->misfits++;
        return true;
    }
    return keys_note_cell(&worker->notes, worker->plan, reference, buffer_since(&slot->text, start),
                          value, failure);
}

static bool take_value(struct render_worker *worker, const struct reference_value *found,
                       struct failure *failure)
{
    const struct export_reference *reference = found->reference;
    struct render_slot *slot = slot_of(worker, reference);
    struct value value = values_read(&worker->task->outline, found, &worker->scratch);
    bool is_none = values_means_none(reference, value);
    if (!reference->is_table) {
        if (is_none)
            return true;
        if (slot->position++ > 0)
            return keys_fail_for_change(failure);
        return append_cell(worker, reference, value, failure);
    }

    char digits[DOUBLE_TEXT_SIZE];
    buffer_add_span(&slot->text, buffer_span(&worker->key));
    buffer_add_byte(&slot->text, separator(worker));
    buffer_add(&slot->text, digits, number_format_integer(digits, (int64_t)slot->position++));
    buffer_add_byte(&slot->text, separator(worker));
    size_t start = slot->text.length;
    if (!is_none && !append_cell(worker, reference, value, failure))
        return false;
    if (slot->text.length == start)
        buffer_add_span(&slot->text, null_cell(worker));
    buffer_add_byte(&slot->text, '\n');
    return true;
}

/* With the most padding that it may need. */
static size_t stored_size(const struct render_worker *worker, enum cell_type type)
{
    if (type == CELL_UUID || (type == CELL_ID && worker->cells.style.has_uuids))
        return OBJECTID_UUID_SIZE;
    if (type == CELL_ID)
        return OBJECTID_SIZE;
    bool is_word = type == CELL_INTEGER || type == CELL_DOUBLE || type == CELL_DATE;
    return is_word ? 2 * sizeof(int64_t) - 1 : MOVABLE_SIZE;
}

static void append_columns(struct render_worker *worker)
{
    size_t size = ROW_HEADER_SIZE + stored_size(worker, worker->table->type) + MOVABLE_SIZE;
    size_t columns = 0;
    FOR_EACH (reference, &worker->table->references) {
        struct render_slot *slot = slot_of(worker, reference);
        slot->position = 0;
        if (reference->is_table)
            continue;
        bool is_null = slot->text.length == 0;
        buffer_add_span(&worker->rows, is_null ? null_cell(worker) : buffer_span(&slot->text));
        buffer_add_byte(&worker->rows, separator(worker));
        size += is_null ? 0 : stored_size(worker, reference->type);
        slot->text.length = 0;
        columns++;
    }
    if (export_is_for_postgresql(worker->plan) && size + columns / CHAR_BIT > MAX_ROW_SIZE)
        refuse(worker, OBSTACLE_WIDE_ROW);
}

/* ---- Documents */

static void append_document(struct render_worker *worker)
{
    const struct outline *outline = &worker->task->outline;
    struct jsonb_risks risks = {0};
    if (worker->plan->options->has_jsonb)
        risks = jsonb_find_risks(outline->document, &worker->names);
    worker->json.length = worker->scratch.length = 0;
    if (outline->has_bad_text) {
        refuse(worker, OBSTACLE_BAD_TEXT);
    } else if (!printer_add_value(&worker->json, document_value(outline->document),
                                  SYNTAX_RELAXED)) {
        refuse(worker, OBSTACLE_AMBIGUOUS);
    } else if (risks.has_nul || risks.has_repeated_name) {
        refuse(worker, risks.has_nul ? OBSTACLE_NUL : OBSTACLE_REPEATED_NAME);
    } else {
        if (risks.has_odd_double)
            jsonb_wrap_doubles(&worker->scratch, buffer_span(&worker->json));
        cell_append_line(&worker->rows, worker->cells.style.dialect,
                         buffer_span(risks.has_odd_double ? &worker->scratch : &worker->json));
        buffer_add_byte(&worker->rows, '\n');
    }
}

static bool append_row(struct render_worker *worker, struct failure *failure)
{
    struct task *task = worker->task;
    struct value id = task->outline.id;
    if (id.type == TYPE_MISSING) {
        struct scan_order order = scan_order(task);
        export_refuse(worker->plan, worker->collection, OBSTACLE_NO_ID,
                      (struct span){order.bytes, sizeof order.bytes},
                      failure_place_text(task->document.place).text);
        return true;
    }
    worker->key.length = 0;
    enum cell_outcome outcome = cell_append(&worker->cells, &worker->key, worker->table->type, id);
    if (outcome == CELL_MISFIT)
        return keys_fail_for_change(failure);
    if (outcome == CELL_TOO_LONG) {
        refuse(worker, OBSTACLE_LONG_KEY);
        return true;
    }
    values_find(&worker->values, worker->plan, task);
    FOR_EACH (value, &worker->values) {
        if (!take_value(worker, value, failure))
            return false;
    }
    buffer_add_span(&worker->rows, buffer_span(&worker->key));
    buffer_add_byte(&worker->rows, separator(worker));
    append_columns(worker);
    append_document(worker);
    return keys_note_id(&worker->notes, worker->plan, worker->collection, buffer_span(&worker->key),
                        id, failure) &&
           unique_note_keys(&worker->uniques, worker->plan, worker->collection,
                            task->outline.document, failure);
}

/* ---- The scan */

static bool hold(struct render_worker *worker, size_t table, struct buffer *rows,
                 struct failure *failure)
{
    struct span text = buffer_span(rows);
    struct scan_order order = scan_order(worker->task);
    struct buffer *key = &worker->scratch;
    rows->length = key->length = 0;
    record_add_number(key, table, EXPORT_NUMBER_SIZE);
    buffer_add(key, order.bytes, sizeof order.bytes);
    struct held_rows held = {.length = text.length};
    return text.length == 0 ||
           (spool_add(&worker->plan->texts, text, SPAN(""), &held.room, failure) &&
            sorter_add(worker->plan->rows, buffer_span(key),
                       (struct span){(const char *)&held, sizeof held}, failure));
}

static bool hold_all(void *context, struct task *task, struct failure *failure)
{
    (void)context;
    struct render_worker *worker = task->state;
    if (batch_count(task->batch) == 0)
        return true;
    FOR_EACH (reference, &worker->table->references) {
        struct render_slot *slot = slot_of(worker, reference);
        size_t number =
            worker->plan->tables.count + (size_t)(reference - worker->plan->references.items);
        reference->misfits += slot->misfits;
        slot->misfits = 0;
        if (!hold(worker, number, &slot->text, failure))
            return false;
    }
    return hold(worker, worker->collection, &worker->rows, failure) &&
           keys_flush(&worker->notes, failure);
}

static void start_worker(struct render_worker *worker, const struct render *render,
                         struct task *task)
{
    *worker = (struct render_worker){
        .plan = render->plan,
        .task = task,
        .cells = {.style = render->plan->options->style},
        .notes = {.keys = render->keys, .worker = task->worker},
        .uniques = {.cells = &worker->cells, .notes = &worker->notes},
    };
}

static bool take_document(void *context, struct task *task, struct failure *failure)
{
    struct render_worker *worker = task->state;
    if (!worker->plan)
        start_worker(worker, context, task);
    worker->collection = catalog_at(worker->plan->catalog, task->collection)->namesake;
    worker->table = &worker->plan->tables.items[worker->collection];
    array_pad(&worker->slots, worker->table->references.count);
    if (!append_row(worker, failure))
        return failure_locate(failure, task->document.place);
    return worker->rows.length <= BATCH_BYTES || hold_all(context, task, failure);
}

static void free_worker(void *context, void *state)
{
    (void)context;
    struct render_worker *worker = state;
    FOR_EACH (slot, &worker->slots)
        buffer_free(&slot->text);
    array_free(&worker->slots);
    array_free(&worker->values);
    array_free(&worker->names);
    cell_writer_free(&worker->cells);
    key_notes_free(&worker->notes);
    buffer_free(&worker->uniques.key);
    buffer_free(&worker->rows);
    buffer_free(&worker->key);
    buffer_free(&worker->json);
    buffer_free(&worker->scratch);
}

bool render_rows(const struct job *job, struct export_plan *plan, struct failure *failure)
{
    struct workspace for_keys = job->workspace;
    struct workspace for_ids = job->workspace;
    for_keys.memory = job->workspace.memory / 4;
    for_ids.memory = job->workspace.memory / 8 * 5;
    plan->rows = sorter_new(job->workspace.memory / 16);
    struct render render = {plan,
                            {grouping_new(for_keys), join_new(for_ids, plan->refs.documents)}};
    bool *wanted = xcalloc(catalog_count(job->catalog), sizeof *wanted);
    for (size_t i = 0; i < catalog_count(job->catalog); i++)
        wanted[i] = export_takes(job->catalog, i);
    struct scan_spec spec = {
        .wanted = wanted,
        .skips_unwanted_sources = true,
        .has_all_fields = true,
        .paths = &plan->paths,
        .on_document = take_document,
        .on_batch = hold_all,
        .state_size = sizeof(struct render_worker),
        .finish = free_worker,
        .context = &render,
    };
    bool ok = scan_documents(job, &spec, failure) && keys_check(job, plan, render.keys, failure);
    grouping_free(render.keys.grouping);
    join_free(render.keys.join);
    free(wanted);
    return ok;
}
