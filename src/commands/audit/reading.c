/* Which collections an audit reads. One that is not selected is read only as a target of
 * references. */
#include "commands/audit/run.h"

#define CAVEAT_ORPHANS                                                                             \
    "With readConcernLevel=available, the orphans that a moved chunk leaves behind are read "      \
    "too, and can count as duplicates."

static void add_skip(struct audit *audit, const struct collection *collection, const char *reason)
{
    array_push(&audit->skips, (struct skip){collection->name, "", reason});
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

static bool take_batch(void *context, struct task *task, struct failure *failure)
{
    struct audit_run *run = context;
    if (batch_count(task->batch) == 0)
        return true;
    if (run->rows[task->collection] != NO_ROW)
        return audit_take_batch(run, task, failure) &&
               (!run->search || graph_take_batch(run->search, task, failure));
    if (graph_take_batch(run->search, task, failure))
        return true;
    if (failure->kind != FAILURE_INPUT && failure->kind != FAILURE_LIMIT)
        return false;

    /* The place may be a file of many collections. */
    const struct catalog_entry *entry = catalog_at(run->job->catalog, task->collection);
    failure_within(failure, "in %s", entry->collection->name.name);
    return false;
}

bool audit_read(struct audit_run *run, struct failure *failure)
{
    size_t count = catalog_count(run->job->catalog);
    bool *wanted = calloc(count, sizeof *wanted);
    if (!wanted)
        return failure_memory(failure);
    bool is_fine = true;
    for (size_t i = 0; is_fine && i < count; i++) {
        is_fine = admit(run, i, &wanted[i], failure);
        wanted[i] |= run->search && graph_wants(run->search, i);
    }
    struct scan_spec pass = {
        .wanted = wanted,
        .is_one_series = run->options->as_one,
        .keeps_collections_whole = run->options->as_one, /* for the lines of a live one */
        .needs_documents = true,
        .on_batch = take_batch,
        .context = run,
    };
    is_fine = is_fine && scan_documents(run->job, &pass, failure);
    free(wanted);
    return is_fine;
}
