#include "graph/faults.h"

#include "exec/grouping.h"
#include "graph/recheck.h"

#define MOST_MISSED 3

/* What one worker has found in one row. */
struct row_findings {
    struct ref_details details;
    uint64_t excluded;
};

struct fault_worker {
    WORKER_STATE struct pair_map verdicts;
    struct candidate_writer writer;
    struct buffer scratch;
    ARRAY(struct row_findings) rows;
};

/* Dangling and other values are grouped by this, to count the distinct ones. */
struct distinct_key {
    uint32_t row;
    uint32_t verdict;
    struct join_key key;
};

struct fault_search {
    const struct judge *judge;
    row_array *rows;
    struct fault_listener listener;
    bool *is_sought;       /* for each tag */
    struct sorter *sorter; /* NULL if the faults need no order */
    enum candidate_order order;
    struct grouping *distinct;
    struct fault_worker *workers;
};

static struct row_findings *findings_of(struct fault_worker *worker, uint32_t row)
{
    array_pad(&worker->rows, (size_t)row + 1);
    return &worker->rows.items[row];
}

/* The words among a row's keys are always wanted, since a suggested rule must allow them. */
static bool wants_details(const struct fault_search *search, enum ref_verdict verdict)
{
    return search->listener.wants_details || verdict == REF_OTHER;
}

static void note_time(struct ref_details *details, struct value id)
{
    if (id.type == BSON_TYPE_OID)
        timeline_add(&details->times, BSON_UINT32_SWAP_LE_BE(value_load32(id.bytes.data)));
}

/* Takes a value whose verdict is final. */
static bool note_value(const struct fault_search *search, size_t number,
                       const struct fault_candidate *candidate, struct failure *failure)
{
    struct fault_worker *worker = &search->workers[number];
    const struct ref_fault *fault = &candidate->fault;
    if (!wants_details(search, fault->verdict))
        return true;
    if (ref_is_fault(fault->verdict) && !candidate->is_kept) {
        struct ref_details *details = &findings_of(worker, candidate->row)->details;
        candidate_offer(&worker->writer, &details->examples, candidate);
        note_time(details, fault->id);
    }
    if (fault->verdict != REF_DANGLING && fault->verdict != REF_OTHER)
        return true;
    struct distinct_key key = {candidate->row, fault->verdict,
                               fingerprint_of(fault->value, &worker->scratch).key};
    worker->scratch.length = 0;
    record_add_value(&worker->scratch, fault->value);
    return grouping_add(search->distinct, number, (struct span){(const char *)&key, sizeof key},
                        buffer_span(&worker->scratch), failure);
}

/* ---- The values of the join */

static uint16_t prefix_length_of(const struct binding *binding, const struct tag *tag,
                                 struct value value)
{
    if (binding->rule && binding->rule->prefix)
        return (uint16_t)strlen(binding->rule->prefix);
    const char *dollar = value.type == BSON_TYPE_UTF8 && tag->dbref != DBREF_NONE
                             ? strchr(value_text(value).data, '$')
                             : NULL;
    return dollar ? (uint16_t)(dollar + 1 - value_text(value).data) : 0;
}

static bool take_value(const struct fault_search *search, size_t worker,
                       const struct value_cursor *at, enum ref_verdict verdict,
                       struct failure *failure)
{
    const struct collector *collector = search->judge->collector;
    const struct tag *tag = collector_tag(collector, at->tag);
    const struct binding *binding = judge_binding_of(search->judge, at->tag);
    struct shaped_id rooms[2];
    struct fault_candidate candidate = {
        .row = judge_row_of(search->judge, at->tag),
        .dbref = binding && binding->follows_dbrefs ? tag->dbref : DBREF_NONE,
        .is_text_on_purpose = binding && judge_is_text_on_purpose(binding, tag),
        .is_kept = verdict == REF_DANGLING && judge_keeps(search->judge, at->tag),
        .fault = {verdict, value_cursor_id(collector, at, &rooms[0]),
                  value_cursor_value(collector, at, &rooms[1]),
                  span_of(collector->schema->notes_positions && at->position ? at->position : "")},
    };
    if (!search->sorter || !ref_is_fault(verdict))
        return note_value(search, worker, &candidate, failure);
    if (binding && verdict <= REF_DANGLING)
        candidate.prefix_length = prefix_length_of(binding, tag, candidate.fault.value);
    return candidate_sort(&search->workers[worker].writer, search->sorter, search->order,
                          &candidate, failure);
}

/* A whole path often has the wrong type. Of most such values, only the document's time counts. */
static bool take_only_time(const struct fault_search *search, struct fault_worker *worker,
                           const struct value_cursor *at)
{
    const struct collector *collector = search->judge->collector;
    const struct join_record *record = &at->block->records[at->next - 1];
    if (record->label & HAS_PAYLOAD || collector_tag(collector, at->tag)->kind != KIND_OBJECTID)
        return false;
    uint32_t row = judge_row_of(search->judge, at->tag);
    struct ref_details *details = &findings_of(worker, row)->details;
    if (candidate_may_rank(&worker->writer, &details->examples, row, &record->key))
        return false;
    struct shaped_id room;
    note_time(details, value_cursor_id(collector, at, &room));
    return true;
}

/* An entry's count tells whether its values have admissions. */
static bool search_block(void *context, size_t number, const struct join_block *block,
                         struct failure *failure)
{
    const struct fault_search *search = context;
    struct fault_worker *worker = &search->workers[number];
    for (struct value_cursor at = {.block = block}; value_cursor_next(&at);) {
        if (!search->is_sought[at.tag])
            continue;
        struct pair_entry *known = pair_map_at(&worker->verdicts, at.tag, at.set);
        if (!known->has_result) {
            known->result = judge_value(search->judge, at.tag, at.set, TAG_BEFORE);
            known->count = judge_needs_admission(search->judge, at.tag);
            known->has_result = true;
        }
        enum ref_verdict verdict = known->count ? judge_admission(search->judge, known->result,
                                                                  at.admission_set, TAG_BEFORE)
                                                : known->result;
        if (verdict == REF_MATCHED || verdict == REF_NO_VALUE)
            continue;
        if (verdict == REF_EXCLUDED)
            findings_of(worker, judge_row_of(search->judge, at.tag))->excluded++;
        if (verdict == REF_DANGLING && search->listener.dangling)
            bloom_add(search->listener.dangling, &block->records[at.next - 1], 1);
        bool is_settled =
            !search->sorter && (!wants_details(search, verdict) ||
                                (verdict == REF_WRONG_TYPE && take_only_time(search, worker, &at)));
        if (!is_settled && !take_value(search, number, &at, verdict, failure))
            return false;
    }
    return true;
}

static bool search_values(struct fault_search *search, struct failure *failure)
{
    if (!join_visit(search->judge->collector->join, search_block, search, failure))
        return false;
    for (size_t i = 0; i < search->judge->collector->job->workspace.threads; i++) {
        for (size_t row = 0; row < search->workers[i].rows.count; row++) {
            search->rows->items[row].counts[REF_EXCLUDED] +=
                search->workers[i].rows.items[row].excluded;
            search->rows->items[row].counts[REF_MATCHED] -=
                search->workers[i].rows.items[row].excluded;
        }
    }
    return true;
}

static bool report_sorted(const struct fault_search *search, struct failure *failure)
{
    const struct fault_listener listener = search->listener;
    struct span key;
    struct span record;
    enum step step;
    while ((step = sorter_next(search->sorter, &key, &record, failure)) == STEP_OK) {
        struct fault_candidate candidate = candidate_take(&record);
        const struct ref_row *row = &search->rows->items[candidate.row];
        bool is_known = false;
        if (listener.baseline && !candidate.is_kept &&
            !baseline_take(listener.baseline, row, &candidate.fault, &is_known, failure))
            return false;
        findings_of(search->workers, candidate.row)->details.known[candidate.fault.verdict] +=
            is_known;
        candidate.is_kept |= is_known;
        if (!note_value(search, 0, &candidate, failure))
            return false;
        if (listener.call && !candidate.is_kept)
            listener.call(listener.context, row, &candidate.fault);
    }
    return step == STEP_END;
}

/* ---- Distinct values */

/* A key may be written in several ways, and the lowest of them stands for it. */
static bool count_distinct(void *context, size_t number, struct group *group,
                           struct failure *failure)
{
    struct fault_worker *worker = &((struct fault_search *)context)->workers[number];
    struct buffer *example = &worker->scratch;
    uint64_t count = 0;
    struct span value;
    enum step step;
    for (; (step = group_next(group, &value, failure)) == STEP_OK; count++) {
        if (count > 0 && span_compare(value, buffer_since(example, sizeof count)) >= 0)
            continue;
        example->length = 0;
        buffer_add_zeros(example, sizeof count);
        buffer_add_span(example, value);
    }
    if (step == STEP_FAILED)
        return false;

    struct distinct_key key;
    memcpy(&key, group->key.data, sizeof key);
    struct ref_details *details = &findings_of(worker, key.row)->details;
    if (key.verdict == REF_OTHER) {
        details->distinct_others++;
        examples_add(&details->others, REFS_OTHERS, buffer_since(example, sizeof count),
                     buffer_since(example, sizeof count));
        return true;
    }
    details->distinct_dangling++;
    count = BSON_UINT64_TO_BE(~count); /* The greatest count ranks first. */
    memcpy(example->data, &count, sizeof count);
    examples_add(&details->most_missed, MOST_MISSED, buffer_span(example), buffer_span(example));
    return true;
}

static void merge_details(struct ref_row *row, struct ref_details *part)
{
    uint64_t findings =
        examples_count(&part->examples) + part->distinct_dangling + part->distinct_others;
    for (size_t i = 0; i < REF_VERDICTS; i++)
        findings += part->known[i];
    if (findings == 0)
        return;
    if (!row->details)
        row->details = xcalloc(1, sizeof *row->details);
    for (size_t i = 0; i < REF_VERDICTS; i++)
        row->details->known[i] += part->known[i];
    examples_merge(&row->details->examples, REFS_EXAMPLES, &part->examples);
    examples_merge(&row->details->most_missed, MOST_MISSED, &part->most_missed);
    examples_merge(&row->details->others, REFS_OTHERS, &part->others);
    timeline_merge(&row->details->times, &part->times);
    row->details->distinct_dangling += part->distinct_dangling;
    row->details->distinct_others += part->distinct_others;
}

static void finish_search(struct fault_search *search)
{
    for (size_t i = 0; i < search->judge->collector->job->workspace.threads; i++) {
        struct fault_worker *worker = &search->workers[i];
        for (size_t row = 0; row < worker->rows.count; row++)
            merge_details(&search->rows->items[row], &worker->rows.items[row].details);
        array_free(&worker->rows);
        pair_map_free(&worker->verdicts);
        candidate_writer_free(&worker->writer);
        buffer_free(&worker->scratch);
    }
    free(search->workers);
    grouping_free(search->distinct);
    if (search->sorter)
        sorter_free(search->sorter);
}

bool faults_find(const struct judge *judge, row_array *rows, struct fault_listener listener,
                 size_t memory, struct failure *failure)
{
    const struct collector *collector = judge->collector;
    struct fault_search search = {judge, rows, listener,
                                  .is_sought =
                                      xcalloc(collector->schema->tags.list.count, sizeof(bool))};
    bool has_any = false;
    bool is_needed = listener.wants_details || listener.dangling;
    bool must_recheck = false;
    for (uint32_t tag = 0; tag < collector->schema->tags.list.count; tag++) {
        uint32_t number = judge_row_of(judge, tag);
        const struct ref_row *row = number == NO_ROW ? NULL : &rows->items[number];
        search.is_sought[tag] = row && row->kind == REF_REFERENCE &&
                                (refs_faults_of(row) + row->kept + row->counts[REF_OTHER] > 0 ||
                                 judge_needs_admission(judge, tag));
        has_any |= search.is_sought[tag];
        is_needed |= search.is_sought[tag] &&
                     (row->counts[REF_OTHER] > 0 || judge_needs_admission(judge, tag));
        must_recheck |= search.is_sought[tag] && !must_recheck && recheck_applies(collector, row);
    }
    struct failure ignored; /* Whatever the cause, a second look settles it. */
    must_recheck =
        must_recheck && !catalog_require_one_moment(collector->schema->catalog, NULL, &ignored);
    bool is_done = true;
    if (has_any && (is_needed || must_recheck)) {
        /* One sorter is filled while another is read. */
        bool needs_order = listener.call || listener.baseline;
        memory /= must_recheck ? 3 : needs_order ? 2 : 1;
        search.order = must_recheck ? CANDIDATES_BY_TARGET : CANDIDATES_BY_VALUE;
        search.sorter = must_recheck || needs_order ? sorter_new(memory) : NULL;
        search.distinct =
            grouping_new((struct workspace){collector->job->workspace.threads, memory});
        search.workers = worker_states(collector->job, sizeof *search.workers);
        is_done = search_values(&search, failure) &&
                  (!must_recheck ||
                   recheck_candidates(collector, rows, &search.sorter, memory, failure)) &&
                  (!search.sorter || report_sorted(&search, failure)) &&
                  grouping_visit(search.distinct, count_distinct, &search, failure);
        finish_search(&search);
    }
    free(search.is_sought);
    return is_done;
}
