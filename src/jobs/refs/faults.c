/* Goes over the groups again, now that the targets are known, and sorts out every bad value. */
#include "grouping/sorter.h"
#include "jobs/record.h"
#include "jobs/refs/state.h"

struct sweep {
    struct refs_search *search;
    struct sorter *sorter;
};

bool faults_are_needed(const struct job *job, const struct refs_options *options)
{
    (void)job;
    return options->on_fault != NULL;
}

/* The sorter's key is the row and the use's rank. Its value is what rows_read_fault reads. */
static bool sort_if_bad(const struct sweep *sweep, struct refs_worker *worker,
                        const struct use *use, struct failure *failure)
{
    const struct refs_search *search = sweep->search;
    uint32_t number = search->rows_of_sites[refs_site_index(search, use->site)];
    const struct ref_row *row = refs_at(search->refs, number);
    if (refs_faults_of(row) == 0)
        return true;
    if (!holders_find(worker, use->spelling, failure))
        return false;
    enum ref_verdict verdict;
    struct holding holding = holding_of_bytes(buffer_span(&worker->holding));
    if (!rows_judge(row, holding, use->pin, use->flags, &verdict) || verdict == REF_MATCHED)
        return true;

    worker->rank.length = worker->record.length = 0;
    record_add_number(&worker->rank, number, sizeof number);
    holders_append_rank(&worker->rank, use);
    buffer_add_byte(&worker->record, (int)verdict);
    holders_append_use(&worker->record, use);
    if (worker->rank.failed || worker->record.failed)
        return failure_memory(failure);
    return sorter_add(sweep->sorter, buffer_span(&worker->rank), buffer_span(&worker->record),
                      failure);
}

static bool sweep_group(void *context, size_t worker_number, struct group *group,
                        struct failure *failure)
{
    const struct sweep *sweep = context;
    struct refs_worker *worker = &sweep->search->workers[worker_number];
    worker->holders.length = 0;
    struct span record;
    enum step step;
    while ((step = group_next(group, &record, failure)) == STEP_OK) {
        if (*record.data == GROUP_LEADER) {
            if (!holders_add(sweep->search, worker, record, failure))
                return false;
            continue;
        }
        struct use use = holders_read_use(group->key, record);
        if (!sort_if_bad(sweep, worker, &use, failure))
            return false;
    }
    return step == STEP_END;
}

static bool report_faults(const struct sweep *sweep, struct failure *failure)
{
    const struct refs_options *options = sweep->search->options;
    struct span key;
    struct span value;
    enum step step;
    while ((step = sorter_next(sweep->sorter, &key, &value, failure)) == STEP_OK) {
        struct ref_fault fault = rows_read_fault(value);
        size_t row = record_take_number(&key, sizeof(uint32_t));
        options->on_fault(options->context, refs_at(sweep->search->refs, row), &fault);
    }
    return step == STEP_END;
}

bool faults_settle(struct refs_search *search, struct failure *failure)
{
    const struct job *job = search->job;
    size_t memory = job->workspace.memory - refs_search_workspace(job, search->options).memory;
    struct sweep sweep = {search, sorter_new(memory, failure)};
    if (!sweep.sorter)
        return false;
    bool is_done = grouping_visit(search->grouping, sweep_group, &sweep, failure) &&
                   report_faults(&sweep, failure);
    sorter_free(sweep.sorter);
    return is_done;
}
