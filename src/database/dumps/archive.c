/* Lists an archive by its prelude. */
#include "database/dumps/archive.h"

#include "database/dumps/dumps.h"
#include "database/dumps/frame.h"
#include "database/dumps/metadata.h"
#include "database/recognise.h"

bool archive_take_document(struct input *input, struct span *document, struct failure *failure)
{
    struct place place = input_place_at(input, input->offset);
    struct span rest = input->window;
    if (rest.length == 0)
        return archive_fail(failure, input, input->offset, "the archive is cut off");
    if (frame_of(rest) != FRAME_WHOLE) {
        frame_fail(rest, place, failure);
        return false;
    }
    *document = document_take(&rest);
    bool has_bad_text;
    if (!document_check(*document, &has_bad_text, failure))
        return failure_locate(failure, place);
    input_consume(input, document->length);
    return true;
}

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

/* Returns the number of the stream, which may be there already, or NO_NAME after a failure. */
static size_t add_stream(struct archive *archive, struct span database, struct span name,
                         struct failure *failure)
{
    size_t count = names_count(&archive->names);
    size_t scope = names_add(&archive->databases, 0, database);
    size_t number = scope == NO_NAME ? NO_NAME : names_add(&archive->names, scope, name);
    struct archive_stream stream = {.collection = NO_NAME, .alias = NO_NAME};
    if (number == count)
        buffer_add(&archive->streams, &stream, sizeof stream);
    if (number != NO_NAME && !archive->streams.failed)
        return number;
    (void)failure_memory(failure);
    return NO_NAME;
}

/* Buckets come under system.buckets.NAME, or from newer tools under the plain name. */
static bool add_buckets_alias(struct archive *archive, size_t number, struct collection_name name,
                              struct failure *failure)
{
    struct buffer buckets = {0};
    buffer_format(&buckets, BUCKETS_PREFIX "%s", name.name);
    size_t alias = buffer_check(&buckets, failure)
                       ? add_stream(archive, span_of(name.database), buffer_span(&buckets), failure)
                       : NO_NAME;
    buffer_free(&buckets);
    if (alias == NO_NAME)
        return false;
    archive_stream_at(archive, number)->alias = alias;
    archive_stream_at(archive, alias)->alias = number;
    archive_stream_at(archive, alias)->collection = archive_stream_at(archive, number)->collection;
    return true;
}

static bool classify(struct archive *archive, size_t number, struct span entry,
                     const struct metadata *metadata, struct failure *failure)
{
    struct listing *listing = &archive->dump.source.listing;
    struct collection_name name = {archive_text(entry, "db").data,
                                   archive_text(entry, "collection").data};
    archive_stream_at(archive, number)->collection = listing_count(listing);
    if (!*name.database)
        return dump_skip_oplog(&archive->dump, archive->file, failure);

    struct collection collection = metadata_collection(metadata, name, archive->file);
    struct span series = span_of(name.name);
    bool is_buckets = span_drop_prefix(&series, BUCKETS_PREFIX);
    if (is_buckets || metadata->is_time_series ||
        span_is(archive_text(entry, "type"), "timeseries")) {
        if (!is_buckets && !add_buckets_alias(archive, number, name, failure))
            return false;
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
    size_t number = add_stream(archive, archive_text(entry, "db"), name, failure);
    if (number != count)
        return number != NO_NAME;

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

/* Even with nothing wanted there is a part, since only a reader shows that the archive is whole. */
static bool plan(struct source *source, const bool *wanted, size_t threads, part_array *parts,
                 struct failure *failure)
{
    (void)failure;
    (void)threads;
    struct archive *archive = (struct archive *)source;
    archive->wanted = wanted;
    struct part part = {.collection = PART_OF_SEVERAL,
                        .size = archive->dump.size,
                        .is_shareable = dump_is_shareable(archive->dump.size)};
    array_push(parts, part);
    return true;
}

static void close_archive(struct source *source)
{
    struct archive *archive = (struct archive *)source;
    names_free(&archive->databases);
    names_free(&archive->names);
    buffer_free(&archive->streams);
    dump_close(source);
}

struct source *dumps_open_archive(struct input *input, const char *path,
                                  const struct source_options *options, struct failure *failure)
{
    static const struct source_methods methods = {
        .plan = plan, .read = archive_reader_open, .close = close_archive};
    struct archive *archive = dump_create(sizeof *archive, &methods, options, failure);
    if (!archive || !read_prelude(archive, input, failure)) {
        input_close(input);
        source_close((struct source *)archive);
        return NULL;
    }
    dump_take_input(&archive->dump, input, path);
    return &archive->dump.source;
}
