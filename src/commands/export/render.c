/* Makes the rows, a line each, and holds them in the sorter by table and by place in the source. */
#include "commands/export/jsonb.h"
#include "commands/export/steps.h"
#include "document/text/number.h"
#include "document/text/printer.h"
#include "exec/record_codec.h"
#include "exec/sorter.h"

#include <limits.h>
#include <stdlib.h>

/* A row of PostgreSQL must fit in a page, once its long values have moved out. */
#define MAX_ROW_SIZE 8160
#define ROW_HEADER_SIZE 32
#define MOVABLE_SIZE 27 /* the most that stays of a text, with its padding */

/* What a worker has for one link of the collection in hand. */
struct slot {
    struct buffer text; /* a column's cell in this document, or a table's rows in this batch */
    uint64_t position;
    uint64_t misfits;
};

struct worker {
    WORKER_STATE struct finder finder;
    struct cell_writer cells;
    struct key_notes notes;
    struct unique_checker uniques;
    struct buffer slots;
    struct buffer rows;
    struct buffer key; /* the cell of the document's _id */
    struct buffer json;
    struct buffer scratch;

    struct export_plan *plan;
    size_t collection;
    const struct export_table *table;
};

static struct slot *slot_of(const struct worker *worker, size_t link)
{
    return &BUFFER_ITEMS(worker->slots, struct slot)[link - worker->table->first_link];
}

static char separator(const struct worker *worker)
{
    return export_is_for_postgresql(worker->plan) ? '\t' : ',';
}

static struct span null_cell(const struct worker *worker)
{
    return export_is_for_postgresql(worker->plan) ? SPAN("\\N") : SPAN("NULL");
}

static bool refuse(const struct worker *worker, enum export_obstacle obstacle,
                   struct failure *failure)
{
    return export_refuse_id(worker->plan, worker->collection, obstacle, worker->finder.outline.id,
                            failure);
}

static bool fail_for_change(struct failure *failure)
{
    return failure_input(failure, "the collection changed while it was read, and no longer fits "
                                  "its table; stop the writes, or use a dump");
}

/* ---- Links */

static bool append_reference(struct worker *worker, size_t number, struct value value,
                             struct failure *failure)
{
    const struct export_link *link = &worker->plan->links[number];
    struct slot *slot = slot_of(worker, number);
    size_t start = slot->text.length;
    if (cell_append(&worker->cells, &slot->text, link->type, value) != CELL_WRITTEN) {
        slot->misfits++;
        return true;
    }
    return link->target == EXPORT_NONE ||
           keys_note_use(&worker->notes, link->target, buffer_since(&slot->text, start), number,
                         failure);
}

static bool take_value(struct worker *worker, const struct found_value *found,
                       struct failure *failure)
{
    const struct export_link *link = &worker->plan->links[found->link];
    struct slot *slot = slot_of(worker, found->link);
    struct shaped_id room;
    struct value value = finder_value(&worker->finder, found, &room);
    if (!link->is_table) {
        if (export_means_none(link, value))
            return true;
        if (slot->position++ > 0)
            return fail_for_change(failure);
        return append_reference(worker, found->link, value, failure);
    }

    char digits[DOUBLE_TEXT_SIZE];
    buffer_add_span(&slot->text, buffer_span(&worker->key));
    buffer_add_byte(&slot->text, separator(worker));
    buffer_add(&slot->text, digits, number_format_integer(digits, (int64_t)slot->position++));
    buffer_add_byte(&slot->text, separator(worker));
    size_t start = slot->text.length;
    if (!export_means_none(link, value) && !append_reference(worker, found->link, value, failure))
        return false;
    if (slot->text.length == start)
        buffer_add_span(&slot->text, null_cell(worker));
    buffer_add_byte(&slot->text, '\n');
    return true;
}

/* With the most padding that it may need. */
static size_t stored_size(const struct worker *worker, enum cell_type type)
{
    if (type == CELL_UUID || (type == CELL_ID && worker->cells.style.has_uuids))
        return OBJECTID_UUID_SIZE;
    if (type == CELL_ID)
        return OBJECTID_SIZE;
    bool is_word = type == CELL_INTEGER || type == CELL_DOUBLE || type == CELL_DATE;
    return is_word ? 2 * sizeof(int64_t) - 1 : MOVABLE_SIZE;
}

static bool append_columns(struct worker *worker, struct failure *failure)
{
    const struct finder *finder = &worker->finder;
    for (size_t i = 0; i < BUFFER_COUNT(finder->found, struct found_value); i++) {
        if (!take_value(worker, &BUFFER_ITEMS(finder->found, struct found_value)[i], failure))
            return false;
    }
    size_t size = ROW_HEADER_SIZE + stored_size(worker, worker->table->type) + MOVABLE_SIZE;
    size_t columns = 0;
    for (size_t i = worker->table->first_link; i < worker->table->end_link; i++) {
        struct slot *slot = slot_of(worker, i);
        slot->position = 0;
        if (worker->plan->links[i].is_table)
            continue;
        bool is_null = slot->text.length == 0;
        buffer_add_span(&worker->rows, is_null ? null_cell(worker) : buffer_span(&slot->text));
        buffer_add_byte(&worker->rows, separator(worker));
        size += is_null ? 0 : stored_size(worker, worker->plan->links[i].type);
        slot->text.length = 0;
        columns++;
    }
    if (export_is_for_postgresql(worker->plan) && size + columns / CHAR_BIT > MAX_ROW_SIZE)
        return refuse(worker, OBSTACLE_WIDE_ROW, failure);
    return true;
}

/* ---- Documents */

static bool append_document(struct worker *worker, struct failure *failure)
{
    const struct outline *outline = &worker->finder.outline;
    if (outline->has_bad_text)
        return refuse(worker, OBSTACLE_BAD_TEXT, failure);
    worker->json.length = worker->scratch.length = 0;
    if (!printer_add_value(&worker->json, document_value(outline->document), SYNTAX_RELAXED))
        return refuse(worker, OBSTACLE_AMBIGUOUS, failure);
    if (!buffer_check(&worker->json, failure))
        return false;

    struct jsonb_risks risks = {0};
    if (worker->plan->options->has_jsonb)
        risks = jsonb_find_risks(outline->document, &worker->scratch);
    if (risks.has_nul || risks.has_repeated_name)
        return refuse(worker, risks.has_nul ? OBSTACLE_NUL : OBSTACLE_REPEATED_NAME, failure);
    if (risks.has_odd_double)
        jsonb_wrap_doubles(&worker->scratch, buffer_span(&worker->json));
    cell_append_line(&worker->rows, worker->cells.style.dialect,
                     buffer_span(risks.has_odd_double ? &worker->scratch : &worker->json));
    buffer_add_byte(&worker->rows, '\n');
    return buffer_check(&worker->scratch, failure);
}

static bool take_document(struct worker *worker, const struct task *task, struct place place,
                          struct failure *failure)
{
    struct value id = worker->finder.outline.id;
    if (id.type == TYPE_MISSING) {
        struct scan_order order = scan_order(task);
        return export_refuse(worker->plan, worker->collection, OBSTACLE_NO_ID,
                             (struct span){order.bytes, sizeof order.bytes},
                             failure_place_text(place).text, failure);
    }
    worker->key.length = 0;
    enum cell_outcome outcome = cell_append(&worker->cells, &worker->key, worker->table->type, id);
    if (!buffer_check(&worker->key, failure))
        return false;
    if (outcome == CELL_MISFIT)
        return fail_for_change(failure);
    if (outcome == CELL_TOO_LONG)
        return refuse(worker, OBSTACLE_LONG_KEY, failure);
    if (!keys_note_id(&worker->notes, worker->collection, buffer_span(&worker->key), id, failure))
        return false;
    buffer_add_span(&worker->rows, buffer_span(&worker->key));
    buffer_add_byte(&worker->rows, separator(worker));
    return append_columns(worker, failure) && append_document(worker, failure) &&
           unique_note_keys(&worker->uniques, worker->plan, worker->collection,
                            worker->finder.outline.document, failure);
}

/* ---- Batches */

static bool hold(struct worker *worker, const struct task *task, size_t table, struct buffer *rows,
                 struct failure *failure)
{
    if (rows->length == 0 || rows->failed)
        return buffer_check(rows, failure);
    struct scan_order order = scan_order(task);
    struct buffer *key = &worker->scratch;
    key->length = 0;
    record_add_number(key, table, EXPORT_NUMBER_SIZE);
    buffer_add(key, order.bytes, sizeof order.bytes);
    struct span text = buffer_span(rows);
    rows->length = 0;
    return buffer_check(key, failure) &&
           sorter_add(worker->plan->rows, buffer_span(key), text, failure);
}

static bool hold_all(struct worker *worker, const struct task *task, struct failure *failure)
{
    for (size_t i = worker->table->first_link; i < worker->table->end_link; i++) {
        struct slot *slot = slot_of(worker, i);
        worker->plan->links[i].misfits += slot->misfits;
        slot->misfits = 0;
        if (!hold(worker, task, export_number_of_link(worker->plan, i), &slot->text, failure))
            return false;
    }
    return hold(worker, task, worker->collection, &worker->rows, failure);
}

static bool render_batch(void *context, struct task *task, struct failure *failure)
{
    struct worker *worker = (struct worker *)context + task->worker;
    if (batch_count(task->batch) == 0)
        return true;
    worker->collection = catalog_at(worker->plan->catalog, task->collection)->namesake;
    worker->table = &worker->plan->tables[worker->collection];
    size_t needed = (worker->table->end_link - worker->table->first_link) * sizeof(struct slot);
    if (needed > worker->slots.length)
        buffer_add_zeros(&worker->slots, needed - worker->slots.length);
    if (!buffer_check(&worker->slots, failure))
        return false;

    struct document document;
    enum step step;
    while ((step = finder_next(&worker->finder, worker->plan, task, &document, failure)) ==
           STEP_OK) {
        if (!take_document(worker, task, document.place, failure))
            return failure_locate(failure, document.place);
        if (worker->rows.length > BATCH_BYTES && !hold_all(worker, task, failure))
            return false;
    }
    return step == STEP_END && hold_all(worker, task, failure);
}

static void free_worker(struct worker *worker)
{
    for (size_t i = 0; i < BUFFER_COUNT(worker->slots, struct slot); i++)
        buffer_free(&BUFFER_ITEMS(worker->slots, struct slot)[i].text);
    finder_free(&worker->finder);
    cell_writer_free(&worker->cells);
    buffer_free(&worker->notes.record);
    buffer_free(&worker->uniques.key);
    buffer_free(&worker->slots);
    buffer_free(&worker->rows);
    buffer_free(&worker->key);
    buffer_free(&worker->json);
    buffer_free(&worker->scratch);
}

static bool read_collections(const struct job *job, struct worker *workers, struct failure *failure)
{
    bool *wanted = calloc(catalog_count(job->catalog), sizeof *wanted);
    if (!wanted)
        return failure_memory(failure);
    for (size_t i = 0; i < catalog_count(job->catalog); i++)
        wanted[i] = export_takes(job->catalog, i);
    struct scan_spec pass = {.wanted = wanted,
                             .skips_unwanted_sources = true,
                             .on_batch = render_batch,
                             .context = workers};
    bool is_done = scan_documents(job, &pass, failure);
    free(wanted);
    return is_done;
}

static bool run_workers(const struct job *job, struct export_plan *plan, struct grouping *grouping,
                        struct failure *failure)
{
    struct worker *workers = worker_states(job, sizeof *workers);
    if (!workers)
        return false;
    for (size_t i = 0; i < job->workspace.threads; i++) {
        workers[i].plan = plan;
        workers[i].cells.style = plan->options->style;
        workers[i].notes = (struct key_notes){.grouping = grouping, .worker = i};
        workers[i].uniques =
            (struct unique_checker){.cells = &workers[i].cells, .notes = &workers[i].notes};
    }
    bool is_done = read_collections(job, workers, failure);
    for (size_t i = 0; i < job->workspace.threads; i++)
        free_worker(&workers[i]);
    free(workers);
    return is_done;
}

bool render_rows(const struct job *job, struct export_plan *plan, struct failure *failure)
{
    /* The rows are written once and read once, in long pieces, so they gain least from memory. */
    struct workspace for_keys = job->workspace;
    for_keys.memory -= job->workspace.memory / 4;
    plan->rows = sorter_new(job->workspace.memory / 4);
    struct grouping *grouping = plan->rows ? grouping_new(for_keys) : NULL;
    if (!grouping)
        return false;
    bool is_done =
        run_workers(job, plan, grouping, failure) && keys_check(job, plan, grouping, failure);
    grouping_free(grouping);
    return is_done;
}
