/* Workers mend batches at once, and take turns to append them. The twins that are set aside come
 * in a second pass over their collections, so that each collection is written in one stretch. */
#include "commands/mend/out.h"

#include "commands/mend/mender.h"
#include "database/live.h"
#include "document/path.h"

#include <sys/stat.h>

/* What tells that a file is no longer the same. It is all zeros for one that is not there. */
struct stamp {
    uint64_t inode;
    int64_t size;
    int64_t seconds;
    int64_t nanoseconds;
};

struct copier {
    WORKER_STATE struct outline outline;
    struct mender mender;
    struct buffer documents;
};

struct copying {
    struct mend_out *out;
    const struct job *job;
    const struct mend_plan *plan;
    struct copier *copiers;
    struct mend_collection *found; /* numbered as in the plan; it is changed only in turn */
    bool *wanted;
    bool takes_set_aside;
};

/* ---- Whether the plan still holds */

static struct stamp stamp_of(const struct catalog_entry *entry)
{
    struct stat status;
    if (source_is_live(entry->source) || entry->source->is_copy ||
        (collection_is_unread(entry->collection) && !entry->collection->is_buckets) ||
        stat(entry->collection->file, &status) != 0)
        return (struct stamp){0};
    return (struct stamp){status.st_ino, status.st_size, status.st_mtim.tv_sec,
                          status.st_mtim.tv_nsec};
}

bool mend_out_start(struct mend_out *out, const struct catalog *catalog, struct failure *failure)
{
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        struct stamp stamp = stamp_of(catalog_at(catalog, i));
        buffer_add(&out->stamps, &stamp, sizeof stamp);
    }
    return buffer_check(&out->stamps, failure);
}

static bool fail_as_changed(const struct catalog_entry *entry, struct failure *failure)
{
    bool is_live = source_is_live(entry->source);
    failure_set(
        failure, FAILURE_INPUT,
        "it changed during the mend, so the plan no longer holds, and nothing was written%s",
        is_live ? "; stop the writes to it, or mend a dump" : "");
    catalog_blame(entry, failure);
    return failure_locate(failure, ((struct place){entry->collection->file, PLACE_FILE, 0}));
}

/* A live source's documents may grow or shrink with no harm to the plan. */
static bool is_as_planned(const struct copying *copying, size_t number)
{
    const struct catalog_entry *entry = catalog_at(copying->plan->catalog, number);
    struct stamp stamp = stamp_of(entry);
    if (memcmp(&stamp, &BUFFER_ITEMS(copying->out->stamps, struct stamp)[number], sizeof stamp) !=
        0)
        return false;
    if (!collection_has_documents(entry->collection) || entry->is_excluded)
        return true;
    const struct mend_collection *planned = mend_collection_of(copying->plan, number);
    const struct mend_collection *found = &copying->found[entry->namesake];
    return found->documents == planned->documents && found->changed == planned->changed &&
           found->merged == planned->merged && found->set_aside == planned->set_aside &&
           (source_is_live(entry->source) || found->bytes_after == planned->bytes_after);
}

/* ---- Copying */

static bool needs_mending(const struct mend_plan *plan, size_t number)
{
    const struct catalog_entry *entry = catalog_at(plan->catalog, number);
    const struct mend_collection *planned = mend_collection_of(plan, number);
    if (!collection_has_documents(entry->collection))
        return false;
    /* What has come into a live source since the plan must not slip through. */
    return source_is_live(entry->source) ||
           planned->changed + planned->merged + planned->set_aside > 0;
}

static bool copy_batch(struct copier *copier, const struct batch *batch,
                       struct mend_collection *counts, struct failure *failure)
{
    if (!buffer_check(&batch->bytes, failure))
        return false;
    for (size_t i = 0; i < batch_count(batch); i++) {
        const char *start = batch->bytes.data + batch->entries.items[i].offset;
        buffer_add(&copier->documents, start, value_load32(start));
    }
    counts->documents = batch_count(batch);
    return buffer_check(&copier->documents, failure);
}

static bool mend_batch(const struct copying *copying, const struct task *task,
                       struct mend_collection *counts, struct failure *failure)
{
    struct copier *copier = &copying->copiers[task->worker];
    struct document document;
    enum step step;
    while ((step = batch_next(task->batch, &document, &copier->outline, failure)) == STEP_OK) {
        if (!mender_apply(&copier->mender, copying->plan, task->collection, &document,
                          &copier->outline, failure))
            return false;
        enum mend_fate fate = copier->mender.fate;
        if (copying->takes_set_aside ? fate != FATE_SET_ASIDE : fate == FATE_SET_ASIDE)
            continue;
        counts->documents++;
        counts->changed += fate == FATE_CHANGED;
        counts->merged += fate == FATE_MERGED;
        counts->set_aside += fate == FATE_SET_ASIDE;
        if (fate != FATE_MERGED)
            buffer_add_span(&copier->documents, copier->mender.result);
    }
    return step == STEP_END && buffer_check(&copier->documents, failure);
}

static void add_counts(struct mend_collection *total, const struct mend_collection *counts)
{
    total->documents += counts->documents;
    total->changed += counts->changed;
    total->merged += counts->merged;
    total->set_aside += counts->set_aside;
    total->bytes_after += counts->bytes_after;
}

static bool append(struct mend_out *out, size_t collection, const struct copier *copier,
                   struct failure *failure)
{
    out->hold();
    bool is_written =
        writer_append(out->dump, collection, buffer_span(&copier->documents), failure);
    out->release();
    return is_written;
}

static bool take_batch(void *context, struct task *task, struct failure *failure)
{
    const struct copying *copying = context;
    struct copier *copier = &copying->copiers[task->worker];
    struct mend_collection counts = {0};
    copier->documents.length = 0;
    bool is_read = needs_mending(copying->plan, task->collection)
                       ? mend_batch(copying, task, &counts, failure)
                       : copy_batch(copier, task->batch, &counts, failure);
    if (!is_read)
        return false;
    counts.bytes_after = copying->takes_set_aside ? 0 : copier->documents.length;
    if (!scan_wait_turn(task))
        return true;

    struct mend_out *out = copying->out;
    const struct catalog_entry *entry = catalog_at(copying->plan->catalog, task->collection);
    if (collection_has_documents(entry->collection)) {
        add_counts(&copying->found[entry->namesake], &counts);
        out->documents += counts.documents - counts.merged;
    }
    struct layout_route route = out->layout.routes[task->collection];
    return append(out, copying->takes_set_aside ? route.set_aside : route.collection, copier,
                  failure);
}

/* Only a server has such a collection. A dump's is raw. */
static bool is_time_series(const struct copying *copying, size_t number)
{
    return catalog_at(copying->plan->catalog, number)->collection->kind == COLLECTION_TIME_SERIES;
}

static bool run_pass(struct copying *copying, bool takes_set_aside, struct failure *failure)
{
    copying->takes_set_aside = takes_set_aside;
    for (size_t i = 0; i < catalog_count(copying->plan->catalog); i++) {
        struct layout_route route = copying->out->layout.routes[i];
        copying->wanted[i] = (takes_set_aside ? route.set_aside : route.collection) != NO_NAME &&
                             !is_time_series(copying, i);
    }
    struct scan_spec pass = {.wanted = copying->wanted,
                             .is_one_series = true,
                             .skips_unwanted_sources = true,
                             .takes_raw = true,
                             .on_batch = take_batch,
                             .context = copying};
    return scan_documents(copying->job, &pass, failure);
}

/* A bucket that is not compressed has no count, but a field in `data` for each measurement's time.
 */
static uint64_t count_measurements(struct span buckets, const struct collection *series)
{
    struct value time_field = path_get(series->metadata, SPAN("options.timeseries.timeField"));
    uint64_t total = 0;
    while (buckets.length > 0) {
        struct span bucket = document_take(&buckets);
        struct value count = path_get(bucket, SPAN("control.count"));
        struct value data = document_get(bucket, SPAN("data"));
        struct value times = data.type == BSON_TYPE_DOCUMENT && time_field.type == BSON_TYPE_UTF8
                                 ? document_get(data.bytes, value_text(time_field))
                                 : MISSING_VALUE;
        if (times.type == BSON_TYPE_DOCUMENT)
            total += document_count(times.bytes);
        else if (value_is_integer(count))
            total += (uint64_t)value_integer(count);
    }
    return total;
}

/* Copies a server's collection that is in no listing, and adds its documents to `count`. If it
 * holds the buckets of `series`, which is otherwise NULL, their measurements are counted. */
static bool copy_unlisted(const struct copying *copying, struct layout_scripts route,
                          const struct collection *series, uint64_t *count, struct failure *failure)
{
    struct query all = query_for(EMPTY_DOCUMENT, 0);
    struct reader *reader = source_query(route.source, route.name, &all, failure);
    struct copier *copier = copying->copiers;
    struct batch batch = {0};
    enum step step = reader ? STEP_OK : STEP_FAILED;
    while (step == STEP_OK && (step = reader_next(reader, &batch, failure)) == STEP_OK) {
        struct mend_collection counts = {0};
        copier->documents.length = 0;
        if (!copy_batch(copier, &batch, &counts, failure) ||
            !append(copying->out, route.collection, copier, failure))
            step = STEP_FAILED;
        else
            *count += series ? count_measurements(buffer_span(&copier->documents), series)
                             : counts.documents;
    }
    batch_free(&batch);
    reader_close(reader);
    if (step == STEP_FAILED)
        catalog_blame(NULL, failure);
    return step == STEP_END;
}

static bool copy_buckets(const struct copying *copying, size_t number, struct failure *failure)
{
    const struct catalog_entry *entry = catalog_at(copying->plan->catalog, number);
    struct buffer name = {0};
    buffer_format(&name, "system.buckets.%s%c", entry->collection->name.name, 0);
    struct layout_scripts route = {entry->source,
                                   {entry->collection->name.database, name.data},
                                   copying->out->layout.routes[number].collection};
    uint64_t count = 0;
    bool is_copied = buffer_check(&name, failure) &&
                     copy_unlisted(copying, route, entry->collection, &count, failure);
    copying->found[entry->namesake].documents += count;
    copying->out->documents += count;
    buffer_free(&name);
    return is_copied;
}

static bool copy_all(struct copying *copying, struct failure *failure)
{
    const struct catalog *catalog = copying->plan->catalog;
    copying->found = calloc(catalog_count(catalog), sizeof *copying->found);
    copying->wanted = calloc(catalog_count(catalog), sizeof *copying->wanted);
    if (!copying->found || !copying->wanted)
        return failure_memory(failure);
    if (!run_pass(copying, false, failure) || !run_pass(copying, true, failure))
        return false;
    struct buffer scripts = copying->out->layout.scripts;
    for (size_t i = 0; i < BUFFER_COUNT(scripts, struct layout_scripts); i++) {
        if (!copy_unlisted(copying, BUFFER_ITEMS(scripts, struct layout_scripts)[i], NULL,
                           &copying->out->documents, failure))
            return false;
    }
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        if (is_time_series(copying, i) && !catalog_at(catalog, i)->is_excluded &&
            !copy_buckets(copying, i, failure))
            return false;
    }
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        if (!is_as_planned(copying, i))
            return fail_as_changed(catalog_at(catalog, i), failure);
    }
    return true;
}

static bool fill_dump(struct mend_out *out, const struct job *job, const struct mend_plan *plan,
                      struct failure *failure)
{
    struct copying copying = {
        .out = out, .job = job, .plan = plan, .copiers = worker_states(job, sizeof(struct copier))};
    if (!copying.copiers)
        return false;
    bool is_filled = copy_all(&copying, failure);
    for (size_t i = 0; i < job->workspace.threads; i++) {
        outline_free(&copying.copiers[i].outline);
        mender_free(&copying.copiers[i].mender);
        buffer_free(&copying.copiers[i].documents);
    }
    free(copying.copiers);
    free(copying.found);
    free(copying.wanted);
    return is_filled;
}

/* mongorestore judges users by the version, so a source that has those has the first say. */
static const char *server_version_of(const struct catalog *catalog)
{
    const char *version = "";
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct catalog_entry *entry = catalog_at(catalog, i);
        bool has_users = span_ends_with(span_of(entry->collection->name.name), "system.users");
        if (*entry->source->server_version && (!*version || has_users))
            version = entry->source->server_version;
    }
    return version;
}

bool mend_out_write(struct mend_out *out, const struct job *job, const struct mend_plan *plan,
                    struct failure *failure)
{
    out->hold();
    out->dump = writer_create(out->path, server_version_of(plan->catalog), failure);
    bool is_defined = out->dump && layout_define(&out->layout, plan, out->dump, failure);
    out->release();

    bool is_filled = is_defined && fill_dump(out, job, plan, failure);

    out->hold();
    bool is_written = is_filled && writer_commit(out->dump, failure);
    writer_close(out->dump);
    out->dump = NULL;
    out->release();
    return is_written;
}

void mend_out_free(struct mend_out *out)
{
    layout_free(&out->layout);
    buffer_free(&out->stamps);
}
