#include "database/dumps/writer_format.h"

#include "base/utf8.h"
#include "database/dumps/metadata.h"
#include "database/recognise.h"

#define GATHERED_BYTES ((size_t)128 * 1024)
#define IS_OVER "the dump has failed, or has been committed"

static bool claim_name(struct dump_writer *writer, struct collection_name name,
                       struct failure *failure)
{
    if (!*name.name || !utf8_is_valid(span_of(name.name)) || !utf8_is_valid(span_of(name.database)))
        return failure_request(failure, "its name is empty, or is not UTF-8");
    size_t count = names_count(&writer->names);
    size_t scope = names_add(&writer->databases, 0, span_of(name.database));
    size_t number = names_add(&writer->names, scope, span_of(name.name));
    return number == count || failure_request(failure, "another collection has the same name");
}

static bool add_collection(struct dump_writer *writer, const struct collection *collection,
                           struct failure *failure)
{
    if (writer->has_documents)
        return failure_request(failure, "it comes after the first documents");
    if (collection_is_unread(collection) && !collection->is_buckets)
        return failure_request(failure, "it was not read");
    if (collection->is_buckets && collection->metadata.length == 0)
        return failure_request(failure, "a time series needs its metadata, which was not found");
    if (!claim_name(writer, collection->name, failure))
        return false;

    struct buffer metadata = {0};
    bool is_printed = metadata_print(&metadata, collection, failure);
    bool ok =
        is_printed && writer->format->define(writer, collection, buffer_span(&metadata), failure);
    buffer_free(&metadata);
    return ok && listing_add(&writer->listing, *collection, failure);
}

bool writer_define(struct dump_writer *writer, const struct collection *collection,
                   struct failure *failure)
{
    if (writer->is_over)
        return failure_request(failure, IS_OVER);
    struct collection copy = *collection;
    if (!copy.name.database || !*copy.name.database)
        copy.name.database = writer->format->default_database;
    copy.is_buckets |= copy.kind == COLLECTION_TIME_SERIES;
    if (add_collection(writer, &copy, failure))
        return true;
    writer->is_over = true;
    if (!failure_is_environmental(failure))
        failure_within(failure, "%s%s%s cannot be written", copy.name.database,
                       *copy.name.database ? "." : "", copy.name.name);
    return false;
}

static bool flush(struct dump_writer *writer, struct failure *failure)
{
    struct span documents = buffer_span(&writer->pending);
    writer->pending.length = 0;
    return documents.length == 0 ||
           writer->format->write(writer, writer->pending_collection, documents, failure);
}

static bool gather(struct dump_writer *writer, size_t collection, struct span documents,
                   struct failure *failure)
{
    const struct listing *listing = &writer->listing;
    if (collection >= listing_count(listing) ||
        listing_at(listing, collection)->kind == COLLECTION_VIEW)
        return failure_request(failure, "documents need a collection that is defined, and no view");
    writer->has_documents = true;
    bool fits = writer->pending.length + documents.length <= GATHERED_BYTES;
    if ((!fits || collection != writer->pending_collection) && !flush(writer, failure))
        return false;
    if (documents.length > GATHERED_BYTES)
        return writer->format->write(writer, collection, documents, failure);
    writer->pending_collection = collection;
    buffer_add_span(&writer->pending, documents);
    return true;
}

bool writer_append(struct dump_writer *writer, size_t collection, struct span documents,
                   struct failure *failure)
{
    if (writer->is_over)
        return failure_request(failure, IS_OVER);
    writer->is_over = documents.length > 0 && !gather(writer, collection, documents, failure);
    return !writer->is_over;
}

bool writer_commit(struct dump_writer *writer, struct failure *failure)
{
    if (writer->is_over)
        return failure_request(failure, IS_OVER);
    writer->is_over = true;
    if (!flush(writer, failure))
        return false;
    if (writer->format->finish && !writer->format->finish(writer, failure))
        return false;
    return draft_publish(&writer->draft, failure);
}

void writer_close(struct dump_writer *writer)
{
    if (!writer)
        return;
    if (writer->format->release)
        writer->format->release(writer);
    draft_close(&writer->draft);
    listing_free(&writer->listing);
    names_free(&writer->databases);
    names_free(&writer->names);
    buffer_free(&writer->pending);
    free(writer);
}

struct dump_writer *writer_create(const char *path, const char *server_version,
                                  struct failure *failure)
{
    const struct writer_format *format =
        recognise_is_named(path, ".archive") ? &archive_writer_format : &folder_writer_format;
    struct dump_writer *writer = xcalloc(1, format->size);
    writer->format = format;
    writer->server_version = server_version;
    if (format->start(writer, path, failure))
        return writer;
    writer_close(writer);
    return NULL;
}
