/* Lists an archive by its prelude. */
#include "database/dumps/archive.h"

#include "database/dumps/dumps.h"
#include "database/dumps/frame.h"
#include "database/dumps/metadata.h"
#include "database/recognise.h"

/* Gives STEP_END at the terminator. */
static enum step next_in_prelude(struct input *input, struct span *entry, struct failure *failure)
{
    while (frame_of(input->window) == FRAME_SHORT && !input->ended) {
        if (input_more(input, failure) == STEP_FAILED)
            return STEP_FAILED;
    }
    if (!span_starts_with(input->window, ARCHIVE_TERMINATOR))
        return archive_take_document(input, entry, failure) ? STEP_OK : STEP_FAILED;
    input_consume(input, LENGTH_SIZE);
    return STEP_END;
}

/* Returns the number of the stream, which may be there already. */
static size_t add_stream(struct archive *archive, struct span database, struct span name)
{
    size_t number = names_add(&archive->names, names_add(&archive->databases, 0, database), name);
    if (number == archive->streams.count)
        array_push(&archive->streams,
                   (struct archive_stream){.collection = NO_NAME, .alias = NO_NAME});
    return number;
}

/* Buckets come under system.buckets.NAME, or from newer tools under the plain name. */
static void add_buckets_alias(struct archive *archive, size_t number, struct collection_name name)
{
    struct buffer buckets = {0};
    buffer_format(&buckets, BUCKETS_PREFIX "%s", name.name);
    size_t alias = add_stream(archive, span_of(name.database), buffer_span(&buckets));
    buffer_free(&buckets);
    archive_stream_at(archive, number)->alias = alias;
    archive_stream_at(archive, alias)->alias = number;
    archive_stream_at(archive, alias)->collection = archive_stream_at(archive, number)->collection;
}

static bool classify(struct archive *archive, size_t number, struct span entry,
                     const struct metadata *metadata, struct failure *failure)
{
    struct listing *listing = &archive->dump.source.listing;
    struct collection_name name = {archive_text(entry, "db").data,
                                   archive_text(entry, "collection").data};
    archive_stream_at(archive, number)->collection = listing_count(listing);
    if (!*name.database)
        return dump_add_oplog(&archive->dump, archive->file, failure);

    struct collection collection = metadata_collection(metadata, name, archive->file);
    struct span series = span_of(name.name);
    bool is_buckets = span_drop_prefix(&series, BUCKETS_PREFIX);
    if (is_buckets || metadata->is_time_series ||
        span_is(archive_text(entry, "type"), "timeseries")) {
        if (!is_buckets)
            add_buckets_alias(archive, number, name);
        collection.name.name = series.data;
        dump_mark_buckets(&collection);
    } else if (metadata->is_view) {
        /* With --viewsAsCollections the type is still "view", and only the metadata tells. */
        archive_stream_at(archive, number)->is_view = true;
        collection.kind = COLLECTION_VIEW;
    }
    return listing_add(listing, collection, failure);
}

static bool declare(struct archive *archive, struct span entry, struct failure *failure)
{
    struct span name = archive_text(entry, "collection");
    size_t count = names_count(&archive->names);
    size_t number = add_stream(archive, archive_text(entry, "db"), name);
    if (number != count)
        return true;

    struct metadata metadata = {0};
    struct span text = archive_text(entry, "metadata");
    if (text.length > 0 && !metadata_parse(&metadata, name.data, text, failure) &&
        !dump_skip_metadata(&archive->dump, archive->file, failure))
        return false;
    bool ok = classify(archive, number, entry, &metadata, failure);
    metadata_free(&metadata);
    return ok;
}

static bool read_prelude(struct archive *archive, struct input *input, struct failure *failure)
{
    archive->file = input->name;
    input_consume(input, strlen(ARCHIVE_MAGIC));
    struct span entry;
    enum step step = next_in_prelude(input, &entry, failure);
    if (step == STEP_FAILED)
        return false;
    if (step == STEP_END || !span_is(archive_text(entry, "version"), ARCHIVE_VERSION))
        return archive_fail(failure, input, strlen(ARCHIVE_MAGIC),
                            "the archive's version is not " ARCHIVE_VERSION
                            ", which is the only one known");
    source_set_server_version(&archive->dump.source, document_get(entry, SPAN("server_version")));
    while ((step = next_in_prelude(input, &entry, failure)) == STEP_OK) {
        if (!declare(archive, entry, failure))
            return false;
    }
    archive->prelude_size = input->offset;
    return step == STEP_END;
}

static void close_archive(struct source *source)
{
    struct archive *archive = (struct archive *)source;
    temporary_close(&archive->dump.copy);
    names_free(&archive->databases);
    names_free(&archive->names);
    array_free(&archive->streams);
}

struct source *dumps_open_archive(struct input *input, const struct source_options *options,
                                  struct failure *failure)
{
    static const struct source_methods methods = {.read = archive_reader_open,
                                                  .close = close_archive};
    struct archive *archive = dump_create(sizeof *archive, &methods, options);
    struct source *source = &archive->dump.source;
    /* It is read even with nothing wanted, since only that shows that the archive is whole. */
    array_push(&source->parts, (struct part){.collection = PART_OF_SEVERAL,
                                             .size = input->file_size,
                                             .is_shareable = dump_is_shareable(input->file_size)});
    if (read_prelude(archive, input, failure))
        return source;
    source_close(source);
    return NULL;
}
