/* Every key is collected for before the edit and for after it. A document that is kept gives its
 * values once, and each is judged by both sides' keys. A document that changes gives its old values
 * and then its new ones, which cannot be paired. There a new value that does not match is broken if
 * it would have matched the old keys, or if it is one more fault than the path had in that
 * document. */
#include "graph/check.h"

#include "graph/candidate.h"
#include "graph/judge.h"

struct check_worker {
    WORKER_STATE struct pair_map verdicts;
    struct candidate_writer writer;
    struct graph_outcome outcome;
    size_t document; /* the one in hand */
    uint32_array
        old_faults; /* by row: those of the changed document that no new fault has used up */
    uint32_array faulty_rows;
};

struct graph_check {
    const struct graph *graph;
    struct collector collector;
    struct judge judge;
    bool has_admissions;
    struct check_worker *workers;
};

struct graph_check *graph_check_start(const struct job *job, struct links *links)
{
    struct graph_check *check = xmalloc(sizeof *check);
    *check = (struct graph_check){
        .graph = links->graph,
        .collector = {.job = job, .schema = &links->schema},
        .judge = {.collector = &check->collector},
        .workers = worker_states(job, sizeof *check->workers),
    };
    collector_start(&check->collector, links->graph->documents + links->graph->documents / 16);
    const size_t *rows = links->rows.items;
    for (size_t rule = 0; rule < links->rows.count; rule++) {
        if (rule > 0 && rows[rule] == rows[rule - 1])
            continue;
        uint32_t path = links->schema.rule_paths.items[rule];
        judge_add_row(&check->judge, path, rows[rule]);
        judge_add_rules(&check->judge, path, NULL);
    }
    FOR_EACH (rule, &links->rules.list)
        check->has_admissions |= rule_admits_some(rule);
    return check;
}

void graph_check_free(struct graph_check *check)
{
    if (!check)
        return;
    for (size_t i = 0; i < check->collector.job->workspace.threads; i++) {
        struct check_worker *worker = &check->workers[i];
        pair_map_free(&worker->verdicts);
        candidate_writer_free(&worker->writer);
        graph_outcome_free(&worker->outcome);
        array_free(&worker->old_faults);
        array_free(&worker->faulty_rows);
    }
    free(check->workers);
    judge_free(&check->judge);
    collector_free(&check->collector);
    free(check);
}

struct link_reader graph_check_reader(struct graph_check *check, size_t worker)
{
    return (struct link_reader){.walker = &check->collector.walkers[worker], .is_borrowed = true};
}

bool graph_check_document(struct graph_check *check, struct task *task, struct span after,
                          struct failure *failure)
{
    struct walker *walker = &check->collector.walkers[task->worker];
    if (!check->collector.schema->collections[task->collection].takes_part)
        return true;
    walker_start_batch(walker, task);
    return walker_take_edited(walker, &task->outline, after) || scan_report_damage(task, failure);
}

bool graph_check_end_batch(struct graph_check *check, const struct task *task,
                           struct failure *failure)
{
    return collector_flush(&check->collector, task, failure);
}

static void note_damage(const struct graph_check *check, struct check_worker *worker,
                        struct ref_damage *damage, const struct value_cursor *at,
                        enum ref_verdict verdict)
{
    struct shaped_id rooms[2];
    struct fault_candidate candidate = {
        .fault = {verdict, value_cursor_id(&check->collector, at, &rooms[0]),
                  value_cursor_value(&check->collector, at, &rooms[1]), SPAN("")}};
    damage->count++;
    candidate_offer(&worker->writer, &damage->examples, &candidate);
}

static void judge_change(const struct graph_check *check, struct check_worker *worker,
                         const struct value_cursor *at, enum ref_verdict before,
                         enum ref_verdict after)
{
    if (at->document != worker->document) {
        FOR_EACH (row, &worker->faulty_rows)
            worker->old_faults.items[*row] = 0;
        worker->faulty_rows.count = 0;
        worker->document = at->document;
    }
    uint32_t row = judge_row_of(&check->judge, at->tag);
    uint8_t flags = collector_tag(&check->collector, at->tag)->flags;
    uint32_t *old_faults = &worker->old_faults.items[row];
    if (!(flags & TAG_AFTER)) {
        if (ref_is_fault(before) && (*old_faults)++ == 0)
            array_push(&worker->faulty_rows, row);
        return;
    }
    if (after == REF_MATCHED || (!ref_is_fault(after) && before != REF_MATCHED) ||
        (after == REF_DANGLING && judge_keeps(&check->judge, at->tag)))
        return;
    struct row_outcome *outcome = &worker->outcome.rows.items[row];
    bool is_changed = !(flags & TAG_BEFORE);
    if (before == REF_MATCHED || (is_changed && *old_faults == 0)) {
        note_damage(check, worker, &outcome->broken, at, after);
        return;
    }
    *old_faults -= is_changed;
    if (before == REF_WRONG_TYPE && after == REF_DANGLING)
        note_damage(check, worker, &outcome->orphaned, at, after);
}

/* An entry's result holds both verdicts. Most values match on both sides, and need only
 * be counted. */
static bool check_block(void *context, size_t number, const struct join_block *block,
                        struct failure *failure)
{
    (void)failure;
    const struct graph_check *check = context;
    struct check_worker *worker = &check->workers[number];
    array_pad(&worker->outcome.rows, check->graph->rows.count);
    array_pad(&worker->old_faults, check->graph->rows.count);
    worker->document = SIZE_MAX;
    for (struct value_cursor at = {.block = block}; value_cursor_next(&at);) {
        struct pair_entry *known = pair_map_at(&worker->verdicts, at.tag, at.set);
        if (known->count++ == 0)
            known->result = judge_value(&check->judge, at.tag, at.set, TAG_BEFORE) << 8 |
                            judge_value(&check->judge, at.tag, at.set, TAG_AFTER);
        enum ref_verdict before = known->result >> 8;
        enum ref_verdict after = known->result & 0xff;
        if (check->has_admissions && judge_needs_admission(&check->judge, at.tag)) {
            before = judge_admission(&check->judge, before, at.admission_set, TAG_BEFORE);
            after = judge_admission(&check->judge, after, at.admission_set, TAG_AFTER);
            if (after == REF_EXCLUDED &&
                collector_tag(&check->collector, at.tag)->flags & TAG_AFTER)
                worker->outcome.rows.items[judge_row_of(&check->judge, at.tag)].matched_after--;
        }
        if (before != REF_MATCHED || after != REF_MATCHED)
            judge_change(check, worker, &at, before, after);
    }
    return true;
}

static void merge_damage(struct ref_damage *total, struct ref_damage *part)
{
    total->count += part->count;
    examples_merge(&total->examples, REFS_EXAMPLES, &part->examples);
}

static void merge_worker(const struct graph_check *check, struct check_worker *worker,
                         struct graph_outcome *outcome)
{
    FOR_EACH (entry, &worker->verdicts.entries) {
        if (entry->is_used && (entry->result & 0xff) == REF_MATCHED &&
            collector_tag(&check->collector, entry->first)->flags & TAG_AFTER)
            outcome->rows.items[judge_row_of(&check->judge, entry->first)].matched_after +=
                entry->count;
    }
    for (size_t row = 0; row < worker->outcome.rows.count; row++) {
        outcome->rows.items[row].matched_after += worker->outcome.rows.items[row].matched_after;
        merge_damage(&outcome->rows.items[row].broken, &worker->outcome.rows.items[row].broken);
        merge_damage(&outcome->rows.items[row].orphaned, &worker->outcome.rows.items[row].orphaned);
    }
}

/* An _id repeats under one tag, or under those of a document that is kept and of one that
 * is not. */
static uint64_t *count_duplicates(const struct collector *collector, uint8_t side)
{
    uint64_t *counts = xcalloc(catalog_count(collector->schema->catalog), sizeof *counts);
    const struct tag_sets *sets = join_sets(collector->join);
    for (uint32_t i = 0; i < sets->counts.count; i++) {
        const struct tag *tag = collector_tag(collector, i);
        if (collector_is_id(collector, tag) && tag->flags & side)
            counts[collector_collection_of(collector, tag)] += sets->counts.items[i].repeats;
    }
    struct pair_map last_sets = {0};
    for (uint32_t set = 1; set < sets->sets.count; set++) {
        uint64_t keys = sets->sets.items[set].keys;
        for (struct key_cursor key = keys_of(collector, set); keys > 0 && key_cursor_next(&key);) {
            if (!key_cursor_is_id(&key) || !(key.tag->flags & side))
                continue;
            struct pair_entry *last = pair_map_at(&last_sets, key.tag->path, key.tag->spelling);
            counts[key.collection] += last->result == set ? keys : 0;
            last->result = set;
        }
    }
    pair_map_free(&last_sets);
    return counts;
}

bool graph_check_finish(struct graph_check *check, struct graph_outcome *outcome,
                        struct failure *failure)
{
    const struct job *job = check->collector.job;
    *outcome = (struct graph_outcome){0};
    array_pad(&outcome->rows, check->graph->rows.count);
    collector_seal(&check->collector);
    if (!join_visit(check->collector.join, check_block, check, failure))
        return false;
    for (size_t i = 0; i < job->workspace.threads; i++)
        merge_worker(check, &check->workers[i], outcome);
    uint64_t *before = count_duplicates(&check->collector, TAG_BEFORE);
    uint64_t *after = outcome->new_duplicates = count_duplicates(&check->collector, TAG_AFTER);
    for (size_t i = 0; i < catalog_count(job->catalog); i++)
        after[i] = after[i] > before[i] ? after[i] - before[i] : 0;
    free(before);
    return true;
}

void graph_outcome_free(struct graph_outcome *outcome)
{
    FOR_EACH (row, &outcome->rows) {
        examples_free(&row->broken.examples);
        examples_free(&row->orphaned.examples);
    }
    array_free(&outcome->rows);
    free(outcome->new_duplicates);
}
