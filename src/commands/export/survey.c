#include "commands/export/survey.h"

#include "commands/export/values.h"

struct survey {
    struct export_plan *plan;
    atomic_bool *is_repeated; /* for each path: it holds an array, or a document has it twice */
};

struct survey_worker {
    reference_value_array values;
    ARRAY(uint64_t) last_seen; /* for each path, the latest document that had a value there */
    uint64_t documents;
};

/* Most calls only read, so the threads do not fight over the cache line. */
static void raise_flag(atomic_bool *flag)
{
    if (!*flag)
        *flag = true;
}

static void note_repeats(const struct survey *survey, struct task *task)
{
    struct survey_worker *worker = task->state;
    const struct outline *outline = &task->outline;
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        if (node->type == BSON_TYPE_ARRAY && node->path != NO_PATH)
            raise_flag(&survey->is_repeated[node->path]);
    }
    worker->documents++;
    values_find(&worker->values, survey->plan, task);
    FOR_EACH (value, &worker->values) {
        uint32_t path = value->reference->path;
        array_pad(&worker->last_seen, (size_t)path + 1);
        if (worker->last_seen.items[path] == worker->documents)
            raise_flag(&survey->is_repeated[path]);
        worker->last_seen.items[path] = worker->documents;
    }
}

static bool take_document(void *context, struct task *task, struct failure *failure)
{
    (void)failure;
    const struct survey *survey = context;
    size_t collection = catalog_at(survey->plan->catalog, task->collection)->namesake;
    struct export_table *table = &survey->plan->tables.items[collection];
    struct value id = task->outline.id;
    unsigned types = id.type == TYPE_MISSING ? CELL_ALL_TYPES : cell_types_for(id);
    if (table->fitting_types & ~types)
        table->fitting_types &= types;
    if (values_is_zero_id(id))
        raise_flag(&table->has_zero_id);
    note_repeats(survey, task);
    return true;
}

static void free_worker(void *context, void *state)
{
    (void)context;
    struct survey_worker *worker = state;
    array_free(&worker->values);
    array_free(&worker->last_seen);
}

/* A target that is not exported still decides the type of the references to it. */
static bool *choose_collections(const struct export_plan *plan)
{
    bool *wanted = xcalloc(catalog_count(plan->catalog), sizeof *wanted);
    FOR_EACH (reference, &plan->references) {
        FOR_EACH (target, &reference->row->targets)
            wanted[*target] = true;
    }
    for (size_t i = catalog_count(plan->catalog); i-- > 0;) {
        const struct catalog_entry *entry = catalog_at(plan->catalog, i);
        wanted[i] = collection_has_documents(entry->collection) && !entry->is_excluded &&
                    (wanted[entry->namesake] || plan->tables.items[entry->namesake].is_exported);
    }
    return wanted;
}

static void settle_reference(const struct survey *survey, struct export_reference *reference)
{
    const struct export_plan *plan = survey->plan;
    const struct ref_row *row = reference->row;
    unsigned types = CELL_ALL_TYPES;
    for (size_t i = 0; i < row->targets.count; i++) {
        const struct export_table *target = &plan->tables.items[row->targets.items[i]];
        types &= target->fitting_types;
        reference->counts_zero_id |= target->has_zero_id;
    }
    reference->type = cell_narrowest(types);
    for (uint32_t at = reference->path; at != NO_PATH;
         at = path_tree_at(&plan->paths, at)->parent) {
        bool is_in_map = path_tree_at(&plan->paths, at)->part != PART_NAME;
        reference->is_table |= is_in_map || survey->is_repeated[at];
    }
    bool has_foreign_key =
        row->targets.count == 1 && plan->tables.items[row->targets.items[0]].is_exported;
    reference->target = has_foreign_key ? row->targets.items[0] : EXPORT_NONE;
}

bool survey_run(const struct job *job, struct export_plan *plan, struct failure *failure)
{
    struct survey survey = {plan, xcalloc(path_tree_count(&plan->paths), sizeof(atomic_bool))};
    FOR_EACH (table, &plan->tables)
        table->fitting_types = CELL_ALL_TYPES;
    bool *wanted = choose_collections(plan);
    struct scan_spec spec = {
        .wanted = wanted,
        .skips_unwanted_sources = true,
        .has_all_fields = true,
        .paths = &plan->paths,
        .on_document = take_document,
        .state_size = sizeof(struct survey_worker),
        .finish = free_worker,
        .context = &survey,
    };
    bool is_read = scan_documents(job, &spec, failure);
    FOR_EACH (table, &plan->tables)
        table->type = cell_narrowest(table->fitting_types);
    FOR_EACH (reference, &plan->references)
        settle_reference(&survey, reference);
    free(wanted);
    free((void *)survey.is_repeated);
    return is_read;
}
