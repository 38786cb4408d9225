#include "commands/export/steps.h"
#include "document/path_tree.h"
#include "document/text/printer.h"
#include "exec/sorter.h"

#include <stdlib.h>

#define OWN_COLUMNS 2 /* _id and doc */

bool export_takes(const struct catalog *catalog, size_t entry)
{
    const struct collection *collection = catalog_at(catalog, entry)->collection;
    if (!catalog_at(catalog, entry)->is_selected || !collection_has_documents(collection))
        return false;
    return catalog->has_selection || refs_takes_part(collection);
}

bool export_refuse(struct export_plan *plan, size_t collection, enum export_obstacle obstacle,
                   struct span rank, const char *example, struct failure *failure)
{
    struct export_refusal *refusal = &plan->tables[collection].refusals[obstacle];
    pthread_mutex_lock(&plan->refusal_lock);
    plan->is_refused = true;
    refusal->count++;
    examples_add(&refusal->example, 1, rank, span_of(example));
    bool has_failed = false;
    pthread_mutex_unlock(&plan->refusal_lock);
    return !has_failed || failure_memory(failure);
}

bool export_refuse_id(struct export_plan *plan, size_t collection, enum export_obstacle obstacle,
                      struct value id, struct failure *failure)
{
    struct value_excerpt excerpt = value_excerpt(id);
    return export_refuse(plan, collection, obstacle, span_of(excerpt.text), excerpt.text, failure);
}

static bool list_tables_and_links(struct export_plan *plan, struct failure *failure)
{
    const struct catalog *catalog = plan->catalog;
    plan->tables = calloc(catalog_count(catalog), sizeof *plan->tables);
    plan->links = calloc(plan->refs.rows.count + 1, sizeof *plan->links);
    if (!plan->tables || !plan->links)
        return failure_memory(failure);
    for (size_t i = 0; i < catalog_count(catalog); i++)
        plan->tables[catalog_at(catalog, i)->namesake].is_exported |= export_takes(catalog, i);

    for (size_t i = 0; i < plan->refs.rows.count; i++) {
        const struct ref_row *row = &plan->refs.rows.items[i];
        struct export_table *table = &plan->tables[row->collection];
        if (row->kind != REF_REFERENCE || !table->is_exported)
            continue;
        size_t link = plan->link_count++;
        plan->links[link].row = row;
        if (table->end_link == 0)
            table->first_link = link;
        table->end_link = link + 1;
        if (!finder_add_link(plan, link, failure))
            return false;
    }
    return true;
}

/* A reference beyond the limit of paths would lose its foreign key unnoticed. */
static bool require_all_paths(const struct export_plan *plan, struct failure *failure)
{
    for (size_t i = 0; i < plan->refs.cut_short.count; i++) {
        size_t collection = plan->refs.cut_short.items[i];
        if (!plan->tables[collection].is_exported)
            continue;
        failure_set(failure, FAILURE_LIMIT,
                    "%s has ids at more paths than the limit of %d, or at longer ones than fit, so "
                    "not all of its references are known",
                    catalog_at(plan->catalog, collection)->collection->name.name, PATH_LIMIT);
        return failure_suggest(failure, CURE_EXCLUDE);
    }
    return true;
}

static void count_columns(struct export_plan *plan, struct export_table *table)
{
    size_t columns = OWN_COLUMNS;
    for (size_t i = table->first_link; i < table->end_link; i++)
        columns += !plan->links[i].is_table;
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
    if (!graph_infer(job, &options->refs, &plan->refs, failure) ||
        !list_tables_and_links(plan, failure) || !require_all_paths(plan, failure) ||
        !survey_run(job, plan, failure))
        return false;
    for (size_t i = 0; i < catalog_count(plan->catalog); i++)
        count_columns(plan, &plan->tables[i]);
    if (plan->is_refused)
        return true;
    return unique_list(plan, failure) && sql_names_choose(plan, failure) &&
           render_rows(job, plan, failure);
}

void export_free(struct export_plan *plan)
{
    for (size_t i = 0; plan->tables && i < catalog_count(plan->catalog); i++) {
        for (size_t obstacle = 0; obstacle < OBSTACLE_COUNT; obstacle++)
            examples_free(&plan->tables[i].refusals[obstacle].example);
    }
    for (size_t i = 0; i < export_unique_count(plan); i++) {
        buffer_free(&export_unique_at(plan, i)->fields);
        buffer_free(&export_unique_at(plan, i)->conditions);
    }
    if (plan->rows)
        sorter_free(plan->rows);
    free(plan->tables);
    free(plan->links);
    buffer_free(&plan->renamings);
    buffer_free(&plan->uniques);
    buffer_free(&plan->branches);
    names_free(&plan->branch_names);
    names_free(&plan->names);
    graph_free(&plan->refs);
    pthread_mutex_destroy(&plan->refusal_lock);
}
