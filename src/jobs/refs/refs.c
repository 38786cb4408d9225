/* The search for references as a job of its own. */
#include "jobs/refs/search.h"

static bool search_all(const struct job *job, const struct refs_options *options,
                       struct refs_search *search, struct grouping *grouping, struct refs *refs,
                       struct failure *failure)
{
    bool *wanted = calloc(catalog_count(job->catalog), sizeof *wanted);
    if (!wanted)
        return failure_memory(failure);
    for (size_t i = 0; i < catalog_count(job->catalog); i++)
        wanted[i] = refs_search_wants(search, i);
    struct pass pass = {.wanted = wanted,
                        .needs_documents = !options->allows_empty,
                        .work = refs_search_take_batch,
                        .context = search};
    bool is_read = pass_run(job, &pass, failure);
    free(wanted);
    if (!is_read || !grouping_visit(grouping, refs_search_take_group, search, failure) ||
        !refs_search_finish(search, refs, failure))
        return false;
    catalog_append_skips(job->catalog, &refs->skips);
    return buffer_check(&refs->skips, failure);
}

bool refs_run(const struct job *job, const struct refs_options *options, struct refs *refs,
              struct failure *failure)
{
    *refs = (struct refs){0};
    struct path_table paths;
    if (!catalog_check(job->catalog, failure) ||
        !path_table_start(&paths, catalog_count(job->catalog), failure))
        return false;
    struct grouping *grouping = grouping_new(refs_search_workspace(job, options), failure);
    struct refs_search *search =
        grouping ? refs_search_new(job, options, &paths, grouping, failure) : NULL;
    bool is_done = search && search_all(job, options, search, grouping, refs, failure);
    refs_search_free(search);
    if (grouping)
        grouping_free(grouping);
    path_table_free(&paths);
    return is_done;
}
