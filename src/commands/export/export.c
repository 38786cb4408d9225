#include "commands/export/export.h"

#include "commands/export/references.h"
#include "commands/export/render.h"
#include "commands/export/sql_names.h"
#include "commands/export/survey.h"
#include "commands/export/unique.h"

#define OWN_COLUMNS 2 /* _id and doc */
/* The rows are written once and read once, in long pieces, so they gain little from more. */
#define TEXTS_MEMORY ((size_t)32 << 20)

static void list_tables(struct export_plan *plan)
{
    const struct catalog *catalog = plan->catalog;
    array_pad(&plan->tables, catalog_count(catalog));
    for (size_t i = 0; i < catalog_count(catalog); i++)
        plan->tables.items[catalog_at(catalog, i)->namesake].is_exported |=
            export_takes(catalog, i);
}

/* A reference beyond the limit of paths would lose its foreign key unnoticed. */
static bool require_all_paths(const struct export_plan *plan, struct failure *failure)
{
    for (size_t i = 0; i < plan->refs.cut_short.count; i++) {
        size_t collection = plan->refs.cut_short.items[i];
        if (!plan->tables.items[collection].is_exported)
            continue;
        failure_set(failure, FAILURE_LIMIT,
                    "%s has ids at more paths than the limit of %d, or at longer ones than fit, so "
                    "not all of its references are known",
                    catalog_at(plan->catalog, collection)->collection->name.name, PATH_LIMIT);
        return failure_suggest(failure, CURE_EXCLUDE);
    }
    return true;
}

static bool require_one_moment(const struct catalog *catalog, struct failure *failure)
{
    bool *watched = xcalloc(catalog_count(catalog), sizeof *watched);
    for (size_t i = 0; i < catalog_count(catalog); i++)
        watched[i] = export_takes(catalog, i);
    bool ok = catalog_require_one_moment(catalog, watched, failure);
    free(watched);
    return ok;
}

static void count_columns(struct export_plan *plan, struct export_table *table)
{
    size_t columns = OWN_COLUMNS;
    FOR_EACH (reference, &table->references)
        columns += !reference->is_table;
    if (columns <= export_max_columns(plan->options->style.dialect))
        return;
    table->refusals[OBSTACLE_MANY_COLUMNS].count = columns;
    plan->is_refused = true;
}

bool export_prepare(const struct job *job, const struct export_options *options,
                    struct export_plan *plan, struct failure *failure)
{
    *plan = (struct export_plan){
        .catalog = job->catalog, .options = options, .refusal_lock = PTHREAD_MUTEX_INITIALIZER};
    spool_start(&plan->texts, job->workspace.memory / 16 < TEXTS_MEMORY ? job->workspace.memory / 16
                                                                        : TEXTS_MEMORY);
    path_tree_start(&plan->paths, catalog_count(job->catalog));
    plan->paths.is_fixed = true;
    struct graph_options refs = options->refs;
    refs.depth = GRAPH_COUNTS;
    if (!graph_infer(job, &refs, &plan->refs, failure))
        return false;
    list_tables(plan);
    references_give_paths(plan);
    if (!require_all_paths(plan, failure) || !survey_run(job, plan, failure) ||
        !require_one_moment(job->catalog, failure))
        return false;
    references_list(plan);
    FOR_EACH (table, &plan->tables)
        count_columns(plan, table);
    if (plan->is_refused)
        return true;
    unique_list(plan);
    sql_names_choose(plan);
    if (!render_rows(job, plan, failure))
        return false;
    references_settle(plan);
    return true;
}

void export_free(struct export_plan *plan)
{
    FOR_EACH (table, &plan->tables) {
        for (size_t obstacle = 0; obstacle < OBSTACLE_COUNT; obstacle++)
            examples_free(&table->refusals[obstacle].example);
    }
    FOR_EACH (index, &plan->uniques) {
        array_free(&index->fields);
        array_free(&index->conditions);
    }
    sorter_free(plan->rows);
    if (plan->catalog)
        spool_free(&plan->texts);
    array_free(&plan->tables);
    array_free(&plan->references);
    array_free(&plan->uniques);
    array_free(&plan->renamings);
    array_free(&plan->path_facts);
    path_tree_free(&plan->paths);
    names_free(&plan->names);
    graph_free(&plan->refs);
    pthread_mutex_destroy(&plan->refusal_lock);
}
