/* The search for references as a job of its own. */
#include "graph/search.h"

static bool search_all(const struct job *job, const struct refs_options *options,
                       struct refs_search *search, struct grouping *grouping, struct graph *refs,
                       struct failure *failure)
{
    bool *wanted = calloc(catalog_count(job->catalog), sizeof *wanted);
    if (!wanted)
        return failure_memory(failure);
    for (size_t i = 0; i < catalog_count(job->catalog); i++)
        wanted[i] = refs_search_wants(search, i);
    struct scan_spec pass = {.wanted = wanted,
                             .needs_documents = !options->allows_empty,
                             .on_batch = refs_search_take_batch,
                             .context = search};
    bool is_read = scan_documents(job, &pass, failure);
    free(wanted);
    if (!is_read || !grouping_visit(grouping, refs_search_take_group, search, failure) ||
        !refs_search_finish(search, refs, failure))
        return false;
    catalog_append_skips(job->catalog, &refs->skips);
    return true;
}

bool graph_infer(const struct job *job, const struct refs_options *options, struct graph *refs,
                 struct failure *failure)
{
    *refs = (struct graph){0};
    struct path_tree paths;
    if (!catalog_check(job->catalog, failure))
        return false;
    path_tree_start(&paths, catalog_count(job->catalog));
    struct grouping *grouping = grouping_new(refs_search_workspace(job, options));
    struct refs_search *search =
        grouping ? refs_search_new(job, options, &paths, grouping, failure) : NULL;
    bool is_done = search && search_all(job, options, search, grouping, refs, failure);
    refs_search_free(search);
    if (grouping)
        grouping_free(grouping);
    path_tree_free(&paths);
    return is_done;
}

struct graph_reading {
    struct path_tree paths;
    struct grouping *grouping;
    struct refs_search *search;
};

struct graph_reading *graph_start(const struct job *job, const struct refs_options *options)
{
    struct graph_reading *reading = xcalloc(1, sizeof *reading);
    struct failure failure;
    path_tree_start(&reading->paths, catalog_count(job->catalog));
    reading->grouping = grouping_new(refs_search_workspace(job, options));
    reading->search = refs_search_new(job, options, &reading->paths, reading->grouping, &failure);
    if (!reading->grouping || !reading->search)
        memory_exhausted();
    return reading;
}

bool graph_wants(const struct graph_reading *reading, size_t collection)
{
    return refs_search_wants(reading->search, collection);
}

bool graph_take_batch(struct graph_reading *reading, struct task *task, struct failure *failure)
{
    struct task own = *task;
    own.labeller.cache = NULL;
    task->batch->taken = 0;
    bool is_taken = !graph_wants(reading, task->collection) ||
                    refs_search_take_batch(reading->search, &own, failure);
    path_labeller_free(&own.labeller);
    return is_taken;
}

bool graph_finish(struct graph_reading *reading, struct graph *graph, struct failure *failure)
{
    return grouping_visit(reading->grouping, refs_search_take_group, reading->search, failure) &&
           refs_search_finish(reading->search, graph, failure);
}

void graph_reading_free(struct graph_reading *reading)
{
    if (!reading)
        return;
    refs_search_free(reading->search);
    grouping_free(reading->grouping);
    path_tree_free(&reading->paths);
    free(reading);
}
