#include "graph/faults.h"

#include "graph/recheck.h"

struct fault_worker {
    WORKER_STATE struct pair_map verdicts;
    struct candidate_writer writer;
    ARRAY(struct examples) examples; /* by row */
};

struct fault_search {
    const struct judge *judge;
    bool *may_fault;       /* for each tag */
    struct sorter *sorter; /* NULL if only examples are wanted */
    enum candidate_order order;
    struct fault_worker *workers;
};

static bool take_fault(const struct fault_search *search, struct fault_worker *worker,
                       const struct value_cursor *at, enum ref_verdict verdict,
                       struct failure *failure)
{
    const struct collector *collector = search->judge->collector;
    const struct tag *tag = collector_tag(collector, at->tag);
    uint32_t row = judge_row_of(search->judge, at->tag);
    struct shaped_id rooms[2];
    struct fault_candidate candidate = {
        .row = row,
        .dbref =
            search->judge->rows->items[row].basis == BASIS_CONVENTION ? tag->dbref : DBREF_NONE,
        .is_name = tag->flags & TAG_IS_NAME,
        .fault = {verdict, value_cursor_id(collector, at, &rooms[0]),
                  value_cursor_value(collector, at, &rooms[1])},
    };
    if (search->sorter)
        return candidate_sort(&worker->writer, search->sorter, search->order, &candidate, failure);
    array_pad(&worker->examples, (size_t)row + 1);
    candidate_offer(&worker->writer, &worker->examples.items[row], &candidate);
    return true;
}

static bool search_block(void *context, size_t number, const struct join_block *block,
                         struct failure *failure)
{
    const struct fault_search *search = context;
    struct fault_worker *worker = &search->workers[number];
    for (struct value_cursor at = {.block = block}; value_cursor_next(&at);) {
        if (!search->may_fault[at.tag])
            continue;
        struct pair_entry *known = pair_map_at(&worker->verdicts, at.tag, at.set);
        if (!known->has_result) {
            known->result = judge_value(search->judge, at.tag, at.set, TAG_BEFORE);
            known->has_result = true;
        }
        if (ref_is_fault(known->result) && !take_fault(search, worker, &at, known->result, failure))
            return false;
    }
    return true;
}

static bool search_values(struct fault_search *search, row_array *rows, struct failure *failure)
{
    const struct collector *collector = search->judge->collector;
    search->may_fault = xcalloc(collector->schema.tags.list.count, sizeof *search->may_fault);
    for (uint32_t tag = 0; tag < collector->schema.tags.list.count; tag++) {
        uint32_t row = judge_row_of(search->judge, tag);
        search->may_fault[tag] = row != NO_ROW && refs_faults_of(&rows->items[row]) > 0;
    }
    search->workers = worker_states(collector->job, sizeof *search->workers);
    bool is_done = join_visit(collector->join, search_block, search, failure);
    for (size_t i = 0; i < collector->job->workspace.threads; i++) {
        struct fault_worker *worker = &search->workers[i];
        for (size_t row = 0; row < worker->examples.count; row++)
            examples_merge(&rows->items[row].examples, REFS_EXAMPLES, &worker->examples.items[row]);
        array_free(&worker->examples);
        pair_map_free(&worker->verdicts);
        candidate_writer_free(&worker->writer);
    }
    free(search->workers);
    free(search->may_fault);
    return is_done;
}

static bool report_sorted(struct sorter *sorter, row_array *rows, struct fault_listener listener,
                          struct failure *failure)
{
    struct candidate_writer writer = {0};
    struct span key;
    struct span record;
    enum step step;
    while ((step = sorter_next(sorter, &key, &record, failure)) == STEP_OK) {
        struct fault_candidate candidate = candidate_take(&record);
        struct ref_row *row = &rows->items[candidate.row];
        if (examples_count(&row->examples) < REFS_EXAMPLES)
            candidate_offer(&writer, &row->examples, &candidate);
        if (listener.call)
            listener.call(listener.context, row, &candidate.fault);
    }
    candidate_writer_free(&writer);
    return step == STEP_END;
}

bool faults_find(const struct judge *judge, row_array *rows, struct fault_listener listener,
                 size_t memory, struct failure *failure)
{
    const struct collector *collector = judge->collector;
    bool has_faults = false;
    bool must_recheck = false;
    FOR_EACH (row, rows) {
        has_faults |= refs_faults_of(row) > 0;
        must_recheck |= refs_faults_of(row) > 0 && recheck_applies(collector, row);
    }
    struct failure ignored; /* Whatever the cause, a second look settles it. */
    if (must_recheck && catalog_require_one_moment(collector->schema.catalog, NULL, &ignored))
        must_recheck = false;
    struct fault_search search = {judge, .order = must_recheck ? CANDIDATES_BY_TARGET
                                                               : CANDIDATES_BY_VALUE};
    if (!has_faults)
        return true;
    if (!must_recheck && !listener.call)
        return search_values(&search, rows, failure);

    memory /= must_recheck ? 2 : 1; /* One sorter is filled while another is read. */
    search.sorter = sorter_new(memory);
    bool is_done =
        search_values(&search, rows, failure) &&
        (!must_recheck || recheck_candidates(collector, rows, &search.sorter, memory, failure)) &&
        report_sorted(search.sorter, rows, listener, failure);
    sorter_free(search.sorter);
    return is_done;
}
