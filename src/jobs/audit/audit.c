#include "jobs/audit/run.h"

#include <time.h>

#define CAVEAT_ORPHANS                                                                             \
    "With readConcernLevel=available, the orphans that a moved chunk leaves behind are read "      \
    "too, and can count as duplicates."
#define CAVEAT_COLLATION                                                                           \
    "Its collation may hold _ids equal whose text differs. To find those, audit the server."

static void add_skip(struct audit *audit, const struct collection *collection, const char *reason)
{
    buffer_add(&audit->skips, &(struct skip){collection->name, "", reason}, sizeof(struct skip));
}

static bool add_to_row(struct audit_run *run, size_t number, struct failure *failure)
{
    struct audit *audit = run->audit;
    const struct collection *collection = catalog_at(run->job->catalog, number)->collection;
    if (!run->options->as_one || audit_count(audit) == 0)
        buffer_add(&audit->rows, &(struct audit_row){.name = collection->name},
                   sizeof(struct audit_row));
    if (!buffer_check(&audit->rows, failure))
        return false;
    run->rows[number] = (uint32_t)audit_count(audit) - 1;
    struct audit_row *row = audit_row_at(run, run->rows[number]);
    if (collection->may_give_orphans)
        row->caveat = CAVEAT_ORPHANS;
    buffer_add(&row->entries, &number, sizeof number);
    return buffer_check(&row->entries, failure);
}

static bool admit(struct audit_run *run, size_t number, bool *is_wanted, struct failure *failure)
{
    const struct catalog_entry *entry = catalog_at(run->job->catalog, number);
    const struct collection *collection = entry->collection;
    run->rows[number] = NO_ROW;
    *is_wanted = entry->is_selected;
    if (!entry->is_selected || !collection_has_documents(collection))
        return true;
    if (collection->kind == COLLECTION_TIME_SERIES && run->options->as_one) {
        add_skip(run->audit, collection,
                 "the _ids of a time series need not be unique; audit it by itself");
        *is_wanted = false;
        return true;
    }
    if (!add_to_row(run, number, failure))
        return false;
    if (entry->source->kind != SOURCE_SERVER || !collection->has_collation ||
        collection->kind == COLLECTION_TIME_SERIES)
        return true;

    bool has_equated = false;
    if (!audit_equate_ids(run, number, &has_equated, failure))
        return false;
    if (has_equated && run->options->as_one)
        add_skip(run->audit, collection,
                 "it has duplicates under its collation, which is not applied to joined sources");
    return true;
}

static bool read_wanted(struct audit_run *run, const bool *wanted, bool is_later,
                        struct failure *failure)
{
    struct pass pass = {
        .skips_unwanted_sources = is_later,
        .wanted = wanted,
        .is_one_series = run->options->as_one,
        .keeps_collections_whole = run->options->as_one, /* for the lines of a live one */
        .work = audit_take_batch,
        .context = run,
    };
    return pass_run(run->job, &pass, failure);
}

static bool is_only_for_refs(const struct audit_run *run, size_t number)
{
    return run->search && !catalog_at(run->job->catalog, number)->is_selected &&
           refs_search_wants(run->search, number);
}

static bool read_selected(struct audit_run *run, bool *wanted, struct failure *failure)
{
    const struct catalog *catalog = run->job->catalog;
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        if (!admit(run, i, &wanted[i], failure))
            return false;
        wanted[i] |= is_only_for_refs(run, i) && catalog_at(catalog, i)->source->is_pipe;
    }
    return read_wanted(run, wanted, false, failure);
}

/* These have a pass of their own, so that the audit can go on if they cannot be read. */
static bool read_other_targets(struct audit_run *run, bool *wanted, struct failure *failure)
{
    const struct catalog *catalog = run->job->catalog;
    bool has_any = false;
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        wanted[i] = is_only_for_refs(run, i) && !catalog_at(catalog, i)->source->is_pipe;
        has_any |= wanted[i];
    }
    if (!has_any || read_wanted(run, wanted, true, failure))
        return true;
    if (run->options->is_strict || failure->kind == FAILURE_MEMORY ||
        failure->cure == CURE_MOVE_TEMPORARY_FILES)
        return false;
    run->audit->has_refs_failed = true;
    run->audit->refs_failure = *failure;
    refs_search_free(run->search);
    run->search = NULL;
    return true;
}

static bool read_documents(struct audit_run *run, struct failure *failure)
{
    bool *wanted = calloc(catalog_count(run->job->catalog), sizeof *wanted);
    if (!wanted)
        return failure_memory(failure);
    bool is_read = read_selected(run, wanted, failure) && read_other_targets(run, wanted, failure);
    free(wanted);
    return is_read;
}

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
        if (own && own[number])
            is_whole &= findings_merge(findings, own[number], audit_duplicate_limit(run, number));
    }
    for (size_t i = 0; i < BUFFER_COUNT(findings->id_types, struct id_type); i++)
        examples_merge(&findings->first_of_types, MANY_EXAMPLES,
                       &BUFFER_ITEMS(findings->id_types, struct id_type)[i].ids.examples);
    if (needs_collation(run, row))
        row->caveat = CAVEAT_COLLATION;
    return is_whole && !examples_has_failed(&findings->first_of_types);
}

static bool finish(struct audit_run *run, struct failure *failure)
{
    for (size_t i = 0; i < run->job->workspace.threads; i++) {
        const struct audit_worker *worker = &run->workers[i];
        if (worker->rank.failed || worker->places.failed || worker->example.failed)
            return failure_memory(failure);
    }
    for (size_t row = 0; row < audit_count(run->audit); row++) {
        if (!finish_row(run, row))
            return failure_memory(failure);
    }
    if (!audit_report_fields(run))
        return failure_memory(failure);
    catalog_append_skips(run->job->catalog, &run->audit->skips);
    return buffer_check(&run->audit->skips, failure);
}

static bool start_grouping(struct audit_run *run, struct failure *failure)
{
    const struct job *job = run->job;
    const struct refs_options *refs = run->options->refs;
    run->grouping = grouping_new(refs ? refs_search_workspace(job, refs) : job->workspace, failure);
    if (!run->grouping || !refs)
        return run->grouping != NULL;
    run->search = refs_search_new(job, refs, &run->paths, run->grouping, failure);
    return run->search != NULL;
}

static bool run_steps(struct audit_run *run, struct failure *failure)
{
    const struct job *job = run->job;
    if (!catalog_check(job->catalog, failure) ||
        !path_table_start(&run->paths, catalog_count(job->catalog), failure))
        return false;
    run->rows = calloc(catalog_count(job->catalog), sizeof *run->rows);
    if (!run->rows)
        return failure_memory(failure);
    run->workers = pass_states(job, sizeof *run->workers, failure);
    if (!run->workers || !start_grouping(run, failure) || !read_documents(run, failure) ||
        !grouping_visit(run->grouping, audit_take_group, run, failure))
        return false;
    run->audit->has_refs = run->search != NULL;
    if (run->search && !refs_search_finish(run->search, &run->audit->refs, failure))
        return false;
    return finish(run, failure);
}

/* Returns how many documents it has seen and not handed on. */
static uint64_t free_worker(struct audit_worker *worker, size_t row_count)
{
    uint64_t documents = 0;
    for (size_t row = 0; worker->findings && row < row_count; row++) {
        if (!worker->findings[row])
            continue;
        documents += worker->findings[row]->documents;
        findings_free(worker->findings[row]);
        free(worker->findings[row]);
    }
    free(worker->findings);
    for (size_t i = 0; i < BUFFER_COUNT(worker->path_counts, struct path_counts *); i++) {
        struct path_counts *counts = BUFFER_ITEMS(worker->path_counts, struct path_counts *)[i];
        if (!counts)
            continue;
        examples_free(&counts->strings.examples);
        examples_free(&counts->objects.examples);
        free(counts);
    }
    outline_free(&worker->outline);
    path_finder_free(&worker->finder);
    id_key_free(&worker->id_key);
    buffer_free(&worker->path_counts);
    buffer_free(&worker->first_copies.records);
    buffer_free(&worker->copies.records);
    buffer_free(&worker->record);
    buffer_free(&worker->rank);
    buffer_free(&worker->places);
    buffer_free(&worker->example);
    return documents;
}

bool audit_run(const struct job *job, const struct audit_options *options, struct audit *audit,
               struct failure *failure)
{
    *audit = (struct audit){0};
    struct audit_run run = {.job = job, .options = options, .audit = audit, .now = time(NULL)};
    bool is_done = run_steps(&run, failure);

    uint64_t documents = 0;
    for (size_t i = 0; run.workers && i < job->workspace.threads; i++)
        documents += free_worker(&run.workers[i], audit_count(audit));
    free(run.workers);
    free(run.rows);
    refs_search_free(run.search);
    if (run.grouping)
        grouping_free(run.grouping);
    path_table_free(&run.paths);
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
    buffer_free(&audit->skips);
    refs_free(&audit->refs);
}
