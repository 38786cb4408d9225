/* Finds the type of each key, and which links pass through an array. */
#include "commands/export/steps.h"

#include <stdlib.h>

struct worker {
    WORKER_STATE struct finder finder;
    struct buffer sightings; /* of uint64_t: the latest document in which each link had a value */
    uint64_t documents;
};

struct survey {
    struct export_plan *plan;
    struct worker *workers;
};

/* Most calls only read, so the threads do not fight over the cache line. */
static void raise_flag(atomic_bool *flag)
{
    if (!*flag)
        *flag = true;
}

static void note_values(struct export_plan *plan, struct worker *worker)
{
    const struct finder *finder = &worker->finder;
    uint64_t document = ++worker->documents;
    for (size_t i = 0; i < BUFFER_COUNT(finder->arrays, size_t); i++)
        raise_flag(&export_branch_at(plan, BUFFER_ITEMS(finder->arrays, size_t)[i])->is_repeated);
    for (size_t i = 0; i < BUFFER_COUNT(finder->found, struct found_value); i++) {
        size_t link = BUFFER_ITEMS(finder->found, struct found_value)[i].link;
        uint64_t *last = &BUFFER_ITEMS(worker->sightings, uint64_t)[link];
        if (*last == document)
            raise_flag(&export_branch_at(plan, plan->links[link].branch)->is_repeated);
        *last = document;
    }
}

static bool survey_batch(void *context, struct task *task, struct failure *failure)
{
    const struct survey *survey = context;
    struct export_plan *plan = survey->plan;
    struct worker *worker = &survey->workers[task->worker];
    if (batch_count(task->batch) == 0)
        return true;
    if (worker->sightings.length == 0)
        buffer_add_zeros(&worker->sightings, plan->link_count * sizeof(uint64_t));
    if (!buffer_check(&worker->sightings, failure))
        return false;

    struct export_table *table =
        &plan->tables[catalog_at(plan->catalog, task->collection)->namesake];
    unsigned types = CELL_ALL_TYPES;
    struct document document;
    enum step step;
    while ((step = finder_next(&worker->finder, plan, task, &document, failure)) == STEP_OK) {
        struct value id = worker->finder.outline.id;
        if (id.type != TYPE_MISSING)
            types &= cell_types_for(id);
        if (finder_is_zero_id(id))
            raise_flag(&table->has_zero_id);
        note_values(plan, worker);
    }
    table->fitting_types &= types;
    return step == STEP_END;
}

/* A target that is not exported still decides the type of the links to it. */
static void choose_collections(const struct export_plan *plan, bool *wanted)
{
    for (size_t i = 0; i < plan->link_count; i++) {
        for (size_t t = 0; t < plan->links[i].row->targets.count; t++)
            wanted[plan->links[i].row->targets.items[t]] = true;
    }
    for (size_t i = catalog_count(plan->catalog); i-- > 0;) {
        const struct catalog_entry *entry = catalog_at(plan->catalog, i);
        wanted[i] = collection_has_documents(entry->collection) && !entry->is_excluded &&
                    (wanted[entry->namesake] || plan->tables[entry->namesake].is_exported);
    }
}

static void settle_link(const struct export_plan *plan, struct export_link *link)
{
    unsigned types = CELL_ALL_TYPES;
    for (size_t i = 0; i < link->row->targets.count; i++) {
        const struct export_table *target = &plan->tables[link->row->targets.items[i]];
        types &= target->fitting_types;
        link->counts_zero_id |= target->has_zero_id;
    }
    link->type = cell_narrowest(types);
    for (size_t at = link->branch; at != NO_NAME; at = export_branch_at(plan, at)->parent)
        link->is_table |= export_branch_at(plan, at)->is_repeated;
    bool has_constraint =
        link->row->targets.count == 1 && plan->tables[link->row->targets.items[0]].is_exported;
    link->target = has_constraint ? link->row->targets.items[0] : EXPORT_NONE;
}

static bool read_collections(const struct job *job, struct survey *survey, struct failure *failure)
{
    bool *wanted = calloc(catalog_count(job->catalog), sizeof *wanted);
    if (!wanted)
        return failure_memory(failure);
    choose_collections(survey->plan, wanted);
    struct scan_spec pass = {.wanted = wanted,
                             .skips_unwanted_sources = true,
                             .on_batch = survey_batch,
                             .context = survey};
    bool is_done = scan_documents(job, &pass, failure);
    free(wanted);
    return is_done;
}

bool survey_run(const struct job *job, struct export_plan *plan, struct failure *failure)
{
    struct survey survey = {plan, worker_states(job, sizeof(struct worker))};
    if (!survey.workers)
        return false;
    for (size_t i = 0; i < catalog_count(plan->catalog); i++)
        plan->tables[i].fitting_types = CELL_ALL_TYPES;
    bool is_done = read_collections(job, &survey, failure);
    for (size_t i = 0; i < job->workspace.threads; i++) {
        finder_free(&survey.workers[i].finder);
        buffer_free(&survey.workers[i].sightings);
    }
    free(survey.workers);

    for (size_t i = 0; i < catalog_count(plan->catalog); i++)
        plan->tables[i].type = cell_narrowest(plan->tables[i].fitting_types);
    for (size_t i = 0; i < plan->link_count; i++)
        settle_link(plan, &plan->links[i]);
    return is_done;
}
