#include "commands/audit/run.h"

#include <time.h>

#define CAVEAT_COLLATION                                                                           \
    "Its collation may hold _ids equal whose text differs. To find those, audit the server."

static bool needs_collation(const struct audit_run *run, const struct audit_row *row)
{
    bool has_collation = false;
    for (size_t i = 0; i < BUFFER_COUNT(row->entries, size_t); i++) {
        const struct catalog_entry *entry =
            catalog_at(run->job->catalog, BUFFER_ITEMS(row->entries, size_t)[i]);
        has_collation |= entry->collection->has_collation && !source_is_live(entry->source);
    }
    return has_collation && findings_count_type(&row->findings, BSON_TYPE_UTF8) +
                                    findings_count_type(&row->findings, BSON_TYPE_DOCUMENT) >
                                1;
}

static bool finish_row(const struct audit_run *run, size_t number)
{
    struct audit_row *row = audit_row_at(run, number);
    struct findings *findings = &row->findings;
    bool is_whole = true;
    for (size_t i = 0; i < run->job->workspace.threads; i++) {
        struct findings **own = run->workers[i].findings;
        if (!own || !own[number])
            continue;
        is_whole &= findings_merge(findings, own[number], audit_duplicate_limit(run, number));
        free(own[number]);
        own[number] = NULL;
    }
    for (size_t i = 0; i < BUFFER_COUNT(findings->id_types, struct id_type); i++)
        examples_merge(&findings->first_of_types, MANY_EXAMPLES,
                       &BUFFER_ITEMS(findings->id_types, struct id_type)[i].ids.examples);
    if (needs_collation(run, row)) {
        row->caveat = CAVEAT_COLLATION;
        run->audit->is_complete = false;
    }
    run->audit->is_complete &= !findings->fields_unchecked;
    return is_whole;
}

/* Whether memory ran out for an example. */
static bool has_worker_failed(const struct audit_run *run)
{
    for (size_t i = 0; i < run->job->workspace.threads; i++) {
        const struct audit_worker *worker = &run->workers[i];
        if (worker->rank.failed || worker->places.failed || worker->example.failed)
            return true;
    }
    return false;
}

/* This comes before the groups, which can then have the memory that it frees. */
static bool gather_counts(struct audit_run *run, struct failure *failure)
{
    if (has_worker_failed(run))
        return failure_memory(failure);
    bool is_whole = audit_report_fields(run);
    for (size_t i = 0; i < run->job->workspace.threads; i++) {
        is_whole &= audit_hand_in(run, &run->workers[i]);
        audit_free_path_counts(&run->workers[i]);
    }
    return is_whole || failure_memory(failure);
}

static bool finish(struct audit_run *run, struct failure *failure)
{
    if (has_worker_failed(run))
        return failure_memory(failure);
    run->audit->is_complete =
        run->audit->skips.count == 0 && catalog_is_complete(run->job->catalog);
    for (size_t row = 0; row < audit_count(run->audit); row++) {
        if (!finish_row(run, row))
            return failure_memory(failure);
    }
    catalog_append_skips(run->job->catalog, &run->audit->skips);
    return true;
}

static bool count_broken_references(const struct audit_run *run, struct failure *failure)
{
    const struct catalog *catalog = run->job->catalog;
    const struct graph *refs = &run->audit->refs;
    size_t *counts = calloc(catalog_count(catalog), sizeof *counts);
    if (!counts)
        return failure_memory(failure);
    for (size_t i = 0; i < refs->rows.count; i++)
        counts[refs->rows.items[i].collection] += refs_faults_of(&refs->rows.items[i]) > 0;
    for (size_t row = 0; row < audit_count(run->audit); row++)
        audit_row_at(run, row)->broken_references =
            counts[catalog_at(catalog, audit_first_entry(run, row))->namesake];
    free(counts);
    return true;
}

static bool finish_refs(struct audit_run *run, struct failure *failure)
{
    if (!graph_finish(run->search, &run->audit->refs, failure))
        return false;
    run->audit->is_complete &= run->audit->refs.is_complete;
    return count_broken_references(run, failure);
}

static bool start_grouping(struct audit_run *run, struct failure *failure)
{
    (void)failure;
    if (run->options->refs)
        run->search = graph_start(run->job, run->options->refs);
    run->grouping = grouping_new(run->job->workspace);
    return run->grouping != NULL;
}

static bool run_steps(struct audit_run *run, struct failure *failure)
{
    const struct job *job = run->job;
    if (!catalog_check(job->catalog, failure))
        return false;
    path_tree_start(&run->paths, catalog_count(job->catalog));
    run->rows = calloc(catalog_count(job->catalog), sizeof *run->rows);
    if (!run->rows)
        return failure_memory(failure);
    run->workers = worker_states(job, sizeof *run->workers);
    if (!run->workers || !start_grouping(run, failure) || !audit_read(run, failure))
        return false;
    if (!gather_counts(run, failure) ||
        !grouping_visit(run->grouping, audit_take_group, run, failure))
        return false;
    if (!finish(run, failure) || (run->search && !finish_refs(run, failure)))
        return false;
    return !run->list || audit_report_list(run, failure);
}

static void free_worker(struct audit_worker *worker, size_t row_count)
{
    for (size_t row = 0; worker->findings && row < row_count; row++) {
        if (!worker->findings[row])
            continue;
        findings_free(worker->findings[row]);
        free(worker->findings[row]);
    }
    free(worker->findings);
    findings_free(&worker->pending);
    audit_free_path_counts(worker);
    outline_free(&worker->outline);
    id_key_free(&worker->id_key);
    buffer_free(&worker->first_copies.records);
    buffer_free(&worker->copies.records);
    buffer_free(&worker->record);
    buffer_free(&worker->rank);
    buffer_free(&worker->places);
    buffer_free(&worker->example);
    buffer_free(&worker->list_key);
}

static uint64_t count_documents(const struct audit_run *run)
{
    uint64_t documents = 0;
    for (size_t i = 0; run->workers && i < run->job->workspace.threads; i++)
        documents += run->workers[i].pending.documents;
    for (size_t row = 0; row < audit_count(run->audit); row++)
        documents += audit_row_at(run, row)->findings.documents;
    return documents;
}

bool audit_run(const struct job *job, const struct audit_options *options, struct audit *audit,
               struct failure *failure)
{
    *audit = (struct audit){0};
    struct job rest = *job;
    struct audit_run run = {
        .job = &rest,
        .options = options,
        .audit = audit,
        .now = time(NULL),
        .rows_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (options->on_finding) {
        size_t list_memory = job->workspace.memory / 4;
        rest.workspace.memory -= list_memory;
        run.list = sorter_new(list_memory);
        if (!run.list)
            return false;
    }
    if (options->refs)
        rest.workspace.memory /= 2; /* The graph has the other half. */
    bool is_done = run_steps(&run, failure);

    uint64_t documents = count_documents(&run);
    for (size_t i = 0; run.workers && i < job->workspace.threads; i++)
        free_worker(&run.workers[i], audit_count(audit));
    pthread_mutex_destroy(&run.rows_lock);
    free(run.workers);
    free(run.rows);
    sorter_free(run.list);
    graph_reading_free(run.search);
    if (run.grouping)
        grouping_free(run.grouping);
    path_tree_free(&run.paths);
    names_free(&run.equated.keys);
    buffer_free(&run.equated.leaders);
    buffer_free(&run.equated.values);

    if (is_done || failure->kind != FAILURE_MEMORY || documents == 0)
        return is_done;
    failure_set(failure, FAILURE_MEMORY, "out of memory after %llu documents",
                (unsigned long long)documents);
    return failure_suggest(failure, CURE_LOWER_MEMORY);
}

void audit_free(struct audit *audit)
{
    for (size_t i = 0; i < audit_count(audit); i++) {
        struct audit_row *row = &BUFFER_ITEMS(audit->rows, struct audit_row)[i];
        buffer_free(&row->entries);
        findings_free(&row->findings);
    }
    buffer_free(&audit->rows);
    array_free(&audit->skips);
    graph_free(&audit->refs);
}
