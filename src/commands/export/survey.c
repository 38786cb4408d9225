#include "commands/export/survey.h"

#include "commands/export/values.h"

struct survey_worker {
    ARRAY(uint64_t) last_seen; /* for each path, the latest document that had a value there */
    uint64_t documents;
};

/* Most calls only read, so the threads do not fight over the cache line. */
static void raise_flag(atomic_bool *flag)
{
    if (!*flag)
        *flag = true;
}

static void note_key(struct key_facts *facts, struct value key)
{
    unsigned types = cell_types_for(key);
    if (facts->fitting_types & ~types)
        facts->fitting_types &= types;
    if (values_is_zero_id(key))
        raise_flag(&facts->has_zero_id);
}

static bool take_document(void *context, struct task *task, struct failure *failure)
{
    (void)failure;
    struct export_plan *plan = context;
    struct survey_worker *worker = task->state;
    const struct outline *outline = &task->outline;
    size_t collection = catalog_at(plan->catalog, task->collection)->namesake;
    if (outline->id.type != TYPE_MISSING)
        note_key(&plan->tables.items[collection].ids, outline->id);

    worker->documents++;
    array_pad(&worker->last_seen, plan->path_facts.count);
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        if (node->path == NO_PATH)
            continue;
        struct path_facts *facts = &plan->path_facts.items[node->path];
        if (node->type == BSON_TYPE_ARRAY ||
            worker->last_seen.items[node->path] == worker->documents)
            raise_flag(&facts->is_repeated);
        worker->last_seen.items[node->path] = worker->documents;
        struct value value = outline_value(outline, node);
        if (facts->is_key && node->type != BSON_TYPE_ARRAY && !values_is_blank(value))
            note_key(&facts->keys, value);
    }
    return true;
}

static void free_worker(void *context, void *state)
{
    (void)context;
    array_free(&((struct survey_worker *)state)->last_seen);
}

/* A target that is not exported still decides the type of the references to it. */
static bool *choose_collections(const struct export_plan *plan)
{
    bool *wanted = xcalloc(catalog_count(plan->catalog), sizeof *wanted);
    FOR_EACH (row, &plan->refs.rows) {
        FOR_EACH (target, &row->targets)
            wanted[*target] |= export_has_row(plan, row);
    }
    for (size_t i = catalog_count(plan->catalog); i-- > 0;) {
        const struct catalog_entry *entry = catalog_at(plan->catalog, i);
        wanted[i] = collection_has_documents(entry->collection) && !entry->is_excluded &&
                    (wanted[entry->namesake] || plan->tables.items[entry->namesake].is_exported);
    }
    return wanted;
}

bool survey_run(const struct job *job, struct export_plan *plan, struct failure *failure)
{
    FOR_EACH (table, &plan->tables)
        table->ids.fitting_types = CELL_ALL_TYPES;
    for (uint32_t path = 0; path < plan->path_facts.count; path++) {
        bool holds_names = path_tree_at(&plan->paths, path)->part == PART_KEY;
        plan->path_facts.items[path].keys.fitting_types =
            holds_names ? 1U << CELL_STRING | 1U << CELL_JSON : CELL_ALL_TYPES;
    }
    bool *wanted = choose_collections(plan);
    struct scan_spec spec = {
        .wanted = wanted,
        .skips_unwanted_sources = true,
        .has_all_fields = true,
        .paths = &plan->paths,
        .on_document = take_document,
        .state_size = sizeof(struct survey_worker),
        .finish = free_worker,
        .context = plan,
    };
    bool is_read = scan_documents(job, &spec, failure);
    FOR_EACH (table, &plan->tables)
        table->type = cell_narrowest(table->ids.fitting_types);
    free(wanted);
    return is_read;
}
