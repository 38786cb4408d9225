/* Goes over the groups again, now that the targets are known, and sorts out every bad value. */
#include "database/live.h"
#include "exec/record_codec.h"
#include "graph/recheck.h"

struct sweep {
    struct refs_search *search;
    struct sorter *sorter;
    enum suspect_order order;
};

bool faults_are_needed(const struct job *job, const struct refs_options *options)
{
    for (size_t i = 0; i < catalog_source_count(job->catalog); i++) {
        if (source_is_live(catalog_source(job->catalog, i)))
            return true;
    }
    return options->on_fault != NULL;
}

static bool sort_if_bad(const struct sweep *sweep, struct refs_worker *worker,
                        const struct use *use, struct failure *failure)
{
    const struct refs_search *search = sweep->search;
    uint32_t number = search->rows_of_sites[refs_site_index(search, use->site)];
    if (number == NO_ROW || refs_faults_of(refs_at(search->refs, number)) == 0)
        return true;
    const struct ref_row *row = refs_at(search->refs, number);
    if (!holders_find(worker, use->spelling, failure))
        return false;
    enum ref_verdict verdict;
    struct holding holding = holding_of_bytes(buffer_span(&worker->holding));
    if (!rows_judge(row, holding, use->pin, use->flags, &verdict) || verdict == REF_MATCHED)
        return true;

    worker->rank.length = 0;
    holders_append_rank(&worker->rank, use);
    size_t rank_length = worker->rank.length;
    buffer_add_byte(&worker->rank, (int)verdict);
    holders_append_use(&worker->rank, use);
    if (!buffer_check(&worker->rank, failure))
        return false;
    struct span bytes = buffer_span(&worker->rank);
    struct suspect suspect = {
        .row = number,
        .pin = row->basis == BASIS_CONVENTION ? use->pin : PIN_NONE,
        .is_key = use->flags & USE_IS_KEY,
        .rank = record_take_bytes(&bytes, rank_length),
    };
    suspect.fault = rows_take_fault(&bytes);
    return suspect_sort(sweep->sorter, sweep->order, &suspect, &worker->record, failure);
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
        if (*record.data == GROUP_BUILD_SIDE) {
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

static bool offer_example(struct ref_row *row, const struct suspect *suspect,
                          struct failure *failure)
{
    if (examples_count(&row->examples) == REFS_EXAMPLES)
        return true;
    struct buffer example = {0};
    rows_append_fault(&example, &suspect->fault);
    examples_add(&row->examples, REFS_EXAMPLES, suspect->rank, buffer_span(&example));
    bool is_kept = !example.failed;
    buffer_free(&example);
    return is_kept || failure_memory(failure);
}

/* The examples are chosen anew, since a recheck may have cleared the first ones. */
static bool report_faults(const struct sweep *sweep, struct failure *failure)
{
    const struct refs_options *options = sweep->search->options;
    for (size_t i = 0; i < refs_count(sweep->search->refs); i++)
        examples_free(&rows_at(sweep->search, i)->examples);
    struct span key;
    struct span value;
    enum step step;
    while ((step = sorter_next(sweep->sorter, &key, &value, failure)) == STEP_OK) {
        struct suspect suspect = suspect_take(&value);
        struct ref_row *row = rows_at(sweep->search, suspect.row);
        if (!offer_example(row, &suspect, failure))
            return false;
        if (options->on_fault)
            options->on_fault(options->context, row, &suspect.fault);
    }
    return step == STEP_END;
}

/* Replaces the sweep's sorter with one that holds the suspects that remain. */
static bool sift(struct sweep *sweep, recheck_sifter *sifter, size_t memory,
                 struct failure *failure)
{
    struct sorter *remaining = sorter_new(memory);
    if (!remaining)
        return false;
    bool is_done = sifter(sweep->search, sweep->sorter, remaining, failure);
    sorter_free(sweep->sorter);
    sweep->sorter = remaining;
    return is_done;
}

static bool sweep_all(struct sweep *sweep, size_t memory, struct failure *failure)
{
    if (!grouping_visit(sweep->search->grouping, sweep_group, sweep, failure))
        return false;
    if (sweep->order == SUSPECTS_BY_PIN && (!sift(sweep, recheck_targets, memory, failure) ||
                                            !sift(sweep, recheck_documents, memory, failure)))
        return false;
    return report_faults(sweep, failure);
}

bool faults_settle(struct refs_search *search, struct failure *failure)
{
    bool must_list = false;
    bool must_recheck = false;
    for (size_t i = 0; i < refs_count(search->refs); i++) {
        const struct ref_row *row = refs_at(search->refs, i);
        must_list |= refs_faults_of(row) > 0 && search->options->on_fault;
        must_recheck |= refs_faults_of(row) > 0 && recheck_applies(search, row);
    }
    if (!must_list && !must_recheck)
        return true;

    const struct job *job = search->job;
    size_t memory = job->workspace.memory - refs_search_workspace(job, search->options).memory;
    if (must_recheck)
        memory /= 2; /* one sorter is filled while another is read */
    struct sweep sweep = {search, sorter_new(memory),
                          must_recheck ? SUSPECTS_BY_PIN : SUSPECTS_BY_RANK};
    if (!sweep.sorter)
        return false;
    bool is_done = sweep_all(&sweep, memory, failure);
    sorter_free(sweep.sorter);
    return is_done;
}
