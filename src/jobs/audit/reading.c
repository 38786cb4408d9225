/* Which collections an audit reads, and when. One that is not selected is read only as a target of
 * references. Unless the audit is strict, trouble with it costs the references and nothing else, so
 * it is read in a second pass where it can be. */
#include "jobs/audit/run.h"

#define CAVEAT_ORPHANS                                                                             \
    "With readConcernLevel=available, the orphans that a moved chunk leaves behind are read "      \
    "too, and can count as duplicates."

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

static bool is_bearable(const struct audit_run *run, const struct failure *failure)
{
    return !run->options->is_strict && failure->kind != FAILURE_MEMORY &&
           failure->cure != CURE_MOVE_TEMPORARY_FILES;
}

static bool is_before(const struct pass_order *order, const struct setback *other)
{
    return !other || memcmp(order, &other->order, sizeof *order) < 0;
}

static bool keep_setback(struct audit_worker *worker, const struct task *task,
                         struct failure *failure)
{
    struct pass_order order = pass_order(task);
    if (!is_before(&order, worker->setback))
        return true;
    if (!worker->setback)
        worker->setback = malloc(sizeof *worker->setback);
    if (!worker->setback)
        return failure_memory(failure);
    *worker->setback = (struct setback){order, *failure};
    return true;
}

/* The documents of a piped archive come only once, among those of the selected collections. */
static bool is_in_piped_archive(const struct catalog_entry *entry)
{
    const struct source *source = entry->source;
    return source->is_pipe && !source->is_loose && collection_has_documents(entry->collection) &&
           (strcmp(source->location, "-") == 0 ||
            strcmp(source->location, entry->collection->file) == 0);
}

static bool take_batch(void *context, const struct task *task, struct failure *failure)
{
    struct audit_run *run = context;
    if (batch_count(task->batch) == 0)
        return buffer_check(&task->batch->entries, failure);
    if (run->rows[task->collection] != NO_ROW)
        return audit_take_batch(run, task, failure);
    if (refs_search_take_batch(run->search, task, failure))
        return true;
    if (failure->kind != FAILURE_INPUT && failure->kind != FAILURE_LIMIT)
        return false;

    /* The place may be a file of many collections. */
    const struct catalog_entry *entry = catalog_at(run->job->catalog, task->collection);
    failure_within(failure, "in %s", entry->collection->name.name);
    if (!is_in_piped_archive(entry) || !is_bearable(run, failure))
        return false;
    return keep_setback(&run->workers[task->worker], task, failure);
}

static bool read_wanted(struct audit_run *run, const bool *wanted, bool is_later,
                        struct failure *failure)
{
    struct pass pass = {
        .skips_unwanted_sources = is_later,
        .wanted = wanted,
        .is_one_series = run->options->as_one,
        .keeps_collections_whole = run->options->as_one, /* for the lines of a live one */
        .work = take_batch,
        .context = run,
    };
    return pass_run(run->job, &pass, failure);
}

static bool is_only_for_refs(const struct audit_run *run, size_t number)
{
    return run->search && !catalog_at(run->job->catalog, number)->is_selected &&
           refs_search_wants(run->search, number);
}

static void give_up_refs(struct audit_run *run, const struct failure *cause)
{
    run->audit->has_refs_failed = true;
    run->audit->refs_failure = *cause;
    refs_search_free(run->search);
    run->search = NULL;
}

static bool read_selected(struct audit_run *run, bool *wanted, struct failure *failure)
{
    const struct catalog *catalog = run->job->catalog;
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        if (!admit(run, i, &wanted[i], failure))
            return false;
        wanted[i] |= is_only_for_refs(run, i) && is_in_piped_archive(catalog_at(catalog, i));
    }
    if (!read_wanted(run, wanted, false, failure))
        return false;

    const struct setback *first = NULL;
    for (size_t i = 0; i < run->job->workspace.threads; i++) {
        const struct setback *setback = run->workers[i].setback;
        if (setback && is_before(&setback->order, first))
            first = setback;
    }
    if (first)
        give_up_refs(run, &first->failure);
    return true;
}

static bool read_other_targets(struct audit_run *run, bool *wanted, struct failure *failure)
{
    const struct catalog *catalog = run->job->catalog;
    bool has_any = false;
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        wanted[i] = is_only_for_refs(run, i) && !is_in_piped_archive(catalog_at(catalog, i));
        has_any |= wanted[i];
    }
    if (!has_any || read_wanted(run, wanted, true, failure))
        return true;
    if (!is_bearable(run, failure))
        return false;
    give_up_refs(run, failure);
    return true;
}

bool audit_read(struct audit_run *run, struct failure *failure)
{
    bool *wanted = calloc(catalog_count(run->job->catalog), sizeof *wanted);
    if (!wanted)
        return failure_memory(failure);
    bool is_read = read_selected(run, wanted, failure) && read_other_targets(run, wanted, failure);
    free(wanted);
    return is_read;
}
