/* The check's own scan fills the dump, which stays hidden until the plan is known to be safe. */
#include "change/write.h"

#include "change/check.h"
#include "database/live.h"

#include <sys/stat.h>

/* ---- Whether the sources are as the plan found them */

static struct file_stamp stamp_of(const struct catalog_entry *entry)
{
    struct stat status;
    if (source_is_live(entry->source) || entry->source->is_copy ||
        (collection_is_unread(entry->collection) && !entry->collection->is_buckets) ||
        stat(entry->collection->file, &status) != 0)
        return (struct file_stamp){0};
    return (struct file_stamp){status.st_ino, status.st_size, status.st_mtim.tv_sec,
                               status.st_mtim.tv_nsec};
}

void change_dump_start(struct change_dump *dump, const struct catalog *catalog)
{
    FOR_EACH (entry, &catalog->entries)
        array_push(&dump->stamps, stamp_of(entry));
}

static bool check_unchanged(const struct change_plan *plan, const struct change_dump *dump,
                            struct failure *failure)
{
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        struct file_stamp stamp = stamp_of(catalog_at(plan->catalog, i));
        if (memcmp(&stamp, &dump->stamps.items[i], sizeof stamp) != 0)
            return change_fail_as_changed(plan, i, failure);
    }
    return catalog_require_one_moment(plan->catalog, NULL, failure);
}

/* ---- Documents */

static bool append(struct change_dump *dump, size_t collection, struct span documents,
                   struct failure *failure)
{
    dump->hold();
    bool is_written = writer_append(dump->writer, collection, documents, failure);
    dump->release();
    return is_written;
}

static bool take_documents(void *context, size_t entry, struct span documents, uint64_t count,
                           struct failure *failure)
{
    struct change_dump *dump = context;
    const struct layout_route *route = &dump->layout.routes[entry];
    dump->documents += route->is_buckets ? 0 : count;
    return append(dump, route->collection, documents, failure);
}

static bool take_moved(void *context, size_t collection, struct span document,
                       struct failure *failure)
{
    struct change_dump *dump = context;
    dump->documents++;
    return append(dump, dump->layout.routes[collection].set_aside, document, failure);
}

/* A bucket that is not compressed has no count, but a field in `data` for each measurement. */
static uint64_t count_measurements(struct span bucket, const struct collection *series)
{
    struct value time_field = path_get(series->metadata, SPAN("options.timeseries.timeField"));
    struct value count = path_get(bucket, SPAN("control.count"));
    struct value data = document_get(bucket, SPAN("data"));
    struct value times = data.type == BSON_TYPE_DOCUMENT && time_field.type == BSON_TYPE_UTF8
                             ? document_get(data.bytes, value_text(time_field))
                             : MISSING_VALUE;
    if (times.type == BSON_TYPE_DOCUMENT)
        return document_count(times.bytes);
    return value_is_integer(count) ? (uint64_t)value_integer(count) : 0;
}

static bool copy_unlisted_batch(struct change_dump *dump, const struct layout_unlisted *unlisted,
                                const struct batch *batch, struct failure *failure)
{
    FOR_EACH (entry, &batch->entries) {
        const char *start = batch->bytes.data + entry->offset;
        struct span document = {start, value_load32(start)};
        dump->documents += unlisted->series ? count_measurements(document, unlisted->series) : 1;
        if (!append(dump, unlisted->collection, document, failure))
            return false;
    }
    return true;
}

static bool copy_unlisted(struct change_dump *dump, const struct layout_unlisted *unlisted,
                          struct failure *failure)
{
    struct query all = query_for(EMPTY_DOCUMENT, 0);
    struct reader *reader = source_query(unlisted->source, unlisted->name, &all, failure);
    struct batch batch = {0};
    enum step step = reader ? STEP_OK : STEP_FAILED;
    while (step == STEP_OK && (step = reader_next(reader, &batch, failure)) == STEP_OK) {
        if (!copy_unlisted_batch(dump, unlisted, &batch, failure))
            step = STEP_FAILED;
    }
    batch_free(&batch);
    reader_close(reader);
    if (step == STEP_FAILED)
        catalog_blame(NULL, failure);
    return step == STEP_END;
}

static bool fill(struct change_plan *plan, struct change_dump *dump, struct failure *failure)
{
    size_t count = catalog_count(plan->catalog);
    bool *wanted = xcalloc(count, sizeof *wanted);
    for (size_t i = 0; i < count; i++)
        wanted[i] = dump->layout.routes[i].collection != NO_NAME;
    struct change_sink sink = {wanted, take_documents, take_moved, dump};
    bool is_filled = change_check(plan, &sink, failure);
    FOR_EACH (unlisted, &dump->layout.unlisted)
        is_filled = is_filled && copy_unlisted(dump, unlisted, failure);
    is_filled = is_filled && check_unchanged(plan, dump, failure);
    free(wanted);
    return is_filled;
}

/* ---- The dump */

/* mongorestore judges users by the version, so a source that has those has the first say. */
static const char *server_version_of(const struct catalog *catalog)
{
    const char *version = "";
    FOR_EACH (entry, &catalog->entries) {
        bool has_users = span_ends_with(span_of(entry->collection->name.name), "system.users");
        if (*entry->source->server_version && (!*version || has_users))
            version = entry->source->server_version;
    }
    return version;
}

bool change_write(struct change_plan *plan, struct change_dump *dump, struct failure *failure)
{
    if (plan->refusals.count > 0)
        return change_check(plan, NULL, failure);

    dump->hold();
    dump->writer = writer_create(dump->path, server_version_of(plan->catalog), failure);
    bool is_defined = dump->writer && layout_define(&dump->layout, plan, dump->writer, failure);
    dump->release();

    bool is_filled = is_defined && fill(plan, dump, failure);

    dump->hold();
    bool is_done = is_filled && (plan->refusals.count > 0 || writer_commit(dump->writer, failure));
    writer_close(dump->writer);
    dump->writer = NULL;
    dump->release();
    return is_done;
}

void change_dump_free(struct change_dump *dump)
{
    layout_free(&dump->layout);
    array_free(&dump->stamps);
}
