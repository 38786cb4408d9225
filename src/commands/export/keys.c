#include "commands/export/keys.h"

#include "document/id_form.h"
#include "exec/record_codec.h"

/* A record's first byte. */
enum { OF_ID = GROUP_BUILD_SIDE, OF_VALUE, OF_UNIQUE };

static size_t start_record(struct key_notes *notes, size_t collection, struct span cell)
{
    notes->record.length = 0;
    record_add_number(&notes->record, collection, EXPORT_NUMBER_SIZE);
    buffer_add_span(&notes->record, cell);
    return notes->record.length;
}

static bool add_record(struct key_notes *notes, size_t key_length, struct failure *failure)
{
    return grouping_add(notes->keys.grouping, notes->worker,
                        (struct span){notes->record.data, key_length},
                        buffer_since(&notes->record, key_length), failure);
}

static bool group_id(struct key_notes *notes, size_t collection, struct span cell, struct value id,
                     struct failure *failure)
{
    size_t key_length = start_record(notes, collection, cell);
    buffer_add_byte(&notes->record, OF_ID);
    record_add_value(&notes->record, id);
    return add_record(notes, key_length, failure);
}

/* The value fits a column of ids. */
static struct join_record id_record(struct value value, size_t tag)
{
    objectid_t id = {{0}};
    id_form_of(&id, value);
    struct join_record record = {.label = (uint32_t)tag};
    memcpy(&record.key, &id, sizeof record.key);
    return record;
}

bool keys_note_id(struct key_notes *notes, const struct export_plan *plan, size_t collection,
                  struct span cell, struct value id, struct failure *failure)
{
    if (plan->tables.items[collection].type != CELL_ID)
        return group_id(notes, collection, cell, id, failure);
    array_push(&notes->ids, id_record(id, collection));
    return true;
}

bool keys_flush(struct key_notes *notes, struct failure *failure)
{
    size_t id_count = notes->ids.count;
    struct join_block block = {notes->references.items, .count = notes->references.count};
    notes->ids.count = notes->references.count = 0;
    return (id_count == 0 ||
            join_add_keys(notes->keys.join, notes->ids.items, id_count, failure)) &&
           (block.count == 0 || join_add_probes(notes->keys.join, block, failure));
}

void key_notes_free(struct key_notes *notes)
{
    buffer_free(&notes->record);
    array_free(&notes->ids);
    array_free(&notes->references);
}

static size_t first_column_number(const struct export_plan *plan)
{
    return plan->tables.count + plan->uniques.count;
}

static size_t number_of(const struct export_plan *plan, const struct export_reference *reference)
{
    return (size_t)(reference - plan->references.items);
}

bool keys_note_cell(struct key_notes *notes, const struct export_plan *plan,
                    const struct export_reference *reference, struct span cell, struct value value,
                    struct failure *failure)
{
    if (reference->is_key &&
        !group_id(notes, first_column_number(plan) + number_of(plan, reference), cell, NULL_VALUE,
                  failure))
        return false;
    if (reference->gap != KEY_GAP_NONE)
        return true;
    const struct export_reference *column = reference->target_column;
    if (!column && plan->tables.items[reference->target].type == CELL_ID) {
        array_push(&notes->references, id_record(value, number_of(plan, reference)));
        return true;
    }
    size_t target =
        column ? first_column_number(plan) + number_of(plan, column) : reference->target;
    size_t key_length = start_record(notes, target, cell);
    buffer_add_byte(&notes->record, OF_VALUE);
    record_add_number(&notes->record, number_of(plan, reference), EXPORT_NUMBER_SIZE);
    return add_record(notes, key_length, failure);
}

bool keys_note_unique(struct key_notes *notes, size_t number, struct span key,
                      struct failure *failure)
{
    size_t key_length = start_record(notes, number, key);
    buffer_add_byte(&notes->record, OF_UNIQUE);
    return add_record(notes, key_length, failure);
}

/* The group's first record has been taken. */
static bool check_unique(struct export_plan *plan, struct group *group, struct failure *failure)
{
    struct span key = group->key;
    size_t number = record_take_number(&key, EXPORT_NUMBER_SIZE) - catalog_count(plan->catalog);
    struct span second;
    enum step step = group_next(group, &second, failure);
    if (step == STEP_OK)
        unique_add_gap(&plan->uniques.items[number], GAP_DUPLICATE);
    return step != STEP_FAILED;
}

static bool count_dangling(struct export_plan *plan, struct group *group, struct span record,
                           struct failure *failure)
{
    enum step step = STEP_OK;
    for (; step == STEP_OK; step = group_next(group, &record, failure)) {
        record = span_after(record, 1);
        plan->references.items[record_take_number(&record, EXPORT_NUMBER_SIZE)].dangling++;
    }
    return step == STEP_END;
}

/* `first` is a copy of the group's first record, which is of an _id. */
static bool check_ids(struct export_plan *plan, struct group *group, struct span first,
                      struct failure *failure)
{
    bool has_duplicate = false;
    bool has_twin = false;
    struct span record;
    enum step step;
    while ((step = group_next(group, &record, failure)) == STEP_OK && *record.data != OF_VALUE) {
        has_duplicate |= span_equal(record, first);
        has_twin |= !span_equal(record, first);
    }
    if (step == STEP_FAILED || !(has_duplicate || has_twin))
        return step != STEP_FAILED;
    struct span key = group->key;
    size_t number = record_take_number(&key, EXPORT_NUMBER_SIZE);
    first = span_after(first, 1);
    if (number >= first_column_number(plan))
        plan->references.items[number - first_column_number(plan)].has_repeats = true;
    else
        export_refuse_id(plan, number, has_twin ? OBSTACLE_TWINS : OBSTACLE_DUPLICATE,
                         record_take_value(&first));
    return true;
}

struct keys_worker {
    WORKER_STATE struct buffer first;
};

struct keys_check {
    struct export_plan *plan;
    struct keys keys;
    struct keys_worker *workers;
};

static bool check_group(void *context, size_t worker, struct group *group, struct failure *failure)
{
    const struct keys_check *check = context;
    struct span record;
    if (group_next(group, &record, failure) != STEP_OK)
        return false;
    if (*record.data == OF_UNIQUE)
        return check_unique(check->plan, group, failure);
    if (*record.data == OF_VALUE)
        return count_dangling(check->plan, group, record, failure);
    struct buffer *first = &check->workers[worker].first;
    first->length = 0;
    buffer_add_span(first, record);
    return check_ids(check->plan, group, buffer_span(first), failure);
}

static bool check_block(void *context, size_t worker, const struct join_block *block,
                        struct failure *failure)
{
    (void)worker;
    (void)failure;
    const struct keys_check *check = context;
    const struct tag_set *sets = join_sets(check->keys.join)->sets.items;
    for (size_t i = 0; i < block->count; i++) {
        struct export_reference *reference =
            &check->plan->references.items[join_tag(&block->records[i])];
        uint32_t set = block->sets[i];
        while (set != EMPTY_SET && sets[set].tag != reference->target)
            set = sets[set].rest;
        if (set == EMPTY_SET)
            reference->dangling++;
    }
    return true;
}

static bool has_repeated_id(const struct keys_check *check, size_t table)
{
    const struct tag_sets *sets = join_sets(check->keys.join);
    return table < sets->counts.count && sets->counts.items[table].repeats > 0;
}

static bool regroup_id(void *context, struct task *task, struct failure *failure)
{
    const struct keys_check *check = context;
    struct key_notes *notes = task->state;
    notes->keys = check->keys;
    notes->worker = task->worker;
    objectid_t id;
    return id_form_of(&id, task->outline.id) == ID_NONE ||
           group_id(notes, catalog_at(check->plan->catalog, task->collection)->namesake,
                    value_of_id(&id).bytes, task->outline.id, failure);
}

static void free_notes(void *context, void *state)
{
    (void)context;
    key_notes_free(state);
}

/* The join only tells that a table's ids repeat. To say which and how, it is read once more. */
static bool regroup_ids(const struct job *job, struct keys_check *check, struct failure *failure)
{
    bool *wanted = xcalloc(catalog_count(job->catalog), sizeof *wanted);
    bool is_needed = false;
    for (size_t i = 0; i < catalog_count(job->catalog); i++) {
        wanted[i] = export_takes(job->catalog, i) &&
                    has_repeated_id(check, catalog_at(job->catalog, i)->namesake);
        is_needed |= wanted[i];
    }
    struct scan_spec spec = {
        .wanted = wanted,
        .skips_unwanted_sources = true,
        .on_document = regroup_id,
        .state_size = sizeof(struct key_notes),
        .finish = free_notes,
        .context = check,
    };
    bool ok = !is_needed || scan_documents(job, &spec, failure);
    free(wanted);
    return ok;
}

bool keys_fail_for_change(struct failure *failure)
{
    return failure_input(failure, "the file changed while it was read, and no longer fits "
                                  "its table");
}

bool keys_check(const struct job *job, struct export_plan *plan, struct keys keys,
                struct failure *failure)
{
    struct keys_check check = {plan, keys, worker_states(job, sizeof(struct keys_worker))};
    bool is_done = join_visit(keys.join, check_block, &check, failure) &&
                   regroup_ids(job, &check, failure) &&
                   grouping_visit(keys.grouping, check_group, &check, failure);
    for (size_t i = 0; is_done && i < plan->tables.count; i++) {
        if (has_repeated_id(&check, i) && !plan->is_refused)
            is_done = keys_fail_for_change(failure);
    }
    for (size_t i = 0; i < job->workspace.threads; i++)
        buffer_free(&check.workers[i].first);
    free(check.workers);
    return is_done;
}
