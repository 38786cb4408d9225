/* mongodump --archive.
 *
 * After the magic comes a prelude: a header, a document for each collection, and a terminator.
 * Blocks follow, each a header that names its collection, documents, and a terminator. The blocks
 * of different collections interleave. A collection's last block is empty and holds its checksum.
 * There is no trailer, so an archive is whole when every collection of the prelude has been closed.
 */
#include "database/dumps/crc64.h"
#include "database/dumps/metadata.h"
#include "database/reader.h"

#define TERMINATOR "\xff\xff\xff\xff"

/* The blocks of one name. */
struct stream {
    size_t collection; /* NO_NAME for the oplog, views and buckets */
    size_t alias;      /* the stream that may come in its place, or NO_NAME */
    bool is_view;
    uint64_t crc;
    bool is_used;
    bool closed;
};

struct archive {
    struct names databases;
    struct names names; /* numbers the streams; the scope is the number of the database */
    struct buffer streams;
    size_t open; /* the stream of the current block, or NO_NAME between blocks */
    struct crc64_tables tables;
};

static struct stream *stream_at(struct archive *archive, size_t number)
{
    return &BUFFER_ITEMS(archive->streams, struct stream)[number];
}

static struct span text_field(struct span document, const char *name)
{
    struct value value = document_get(document, span_of(name));
    return value.type == BSON_TYPE_UTF8 ? value_text(value) : SPAN("");
}

#define fail_at(failure, input, offset, ...)                                                       \
    (failure_set((failure), FAILURE_INPUT, __VA_ARGS__),                                           \
     failure_within((failure), "%s: byte %llu", (input)->name, (unsigned long long)(offset)),      \
     false)

/* Gives STEP_END at a terminator, and fails at the end of the input. */
static enum step next_in_block(struct input *input, struct document *document,
                               struct failure *failure)
{
    if (input_need(input, LENGTH_SIZE, failure) == STEP_FAILED)
        return STEP_FAILED;
    if (span_starts_with(input->window, TERMINATOR)) {
        input_consume(input, LENGTH_SIZE);
        return STEP_END;
    }
    if (input->window.length == 0) {
        (void)fail_at(failure, input, input->offset, "the archive is cut off");
        return STEP_FAILED;
    }
    return read_bson(input, document, failure);
}

/* Returns the number of the stream, which may be there already, or NO_NAME after a failure. */
static size_t add_stream(struct archive *archive, struct span database, struct span name,
                         struct failure *failure)
{
    size_t count = names_count(&archive->names);
    if (count >= CATALOG_LIMIT) {
        failure_set(failure, FAILURE_INPUT, "there are more collections than the limit of %d",
                    CATALOG_LIMIT);
        return NO_NAME;
    }
    size_t scope = names_add(&archive->databases, 0, database);
    size_t number = scope == NO_NAME ? NO_NAME : names_add(&archive->names, scope, name);
    if (number == count)
        buffer_add(&archive->streams, &(struct stream){.collection = NO_NAME, .alias = NO_NAME},
                   sizeof(struct stream));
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
    stream_at(archive, number)->alias = alias;
    stream_at(archive, alias)->alias = number;
    return true;
}

static bool classify(struct reader *reader, size_t number, struct span entry,
                     const struct metadata *metadata, struct failure *failure)
{
    struct archive *archive = reader->state;
    const char *file = reader->input.name;
    struct collection_name name = {text_field(entry, "db").data,
                                   text_field(entry, "collection").data};
    struct span type = text_field(entry, "type");
    if (!*name.database)
        return catalog_skip(reader->catalog, (struct source_skip){{"", ""}, file, SKIP_OPLOG},
                            failure);

    struct span series = span_of(name.name);
    bool is_buckets = span_drop_prefix(&series, BUCKETS_PREFIX);
    if (is_buckets || metadata->is_time_series || span_is(type, "timeseries")) {
        if (!is_buckets && !add_buckets_alias(archive, number, name, failure))
            return false;
        return catalog_skip(reader->catalog,
                            (struct source_skip){{name.database, series.data}, file, SKIP_BUCKETS},
                            failure);
    }

    /* With --viewsAsCollections the type is still "view", and only the metadata tells. */
    struct stream *stream = stream_at(archive, number);
    stream->is_view = metadata->is_view;
    if (stream->is_view)
        return true;
    stream->collection = catalog_add(
        reader->catalog, (struct catalog_entry){name, file, metadata->has_collation}, failure);
    return stream->collection != NO_NAME;
}

static bool declare(struct reader *reader, struct span entry, struct failure *failure)
{
    struct archive *archive = reader->state;
    struct span name = text_field(entry, "collection");
    size_t count = names_count(&archive->names);
    size_t number = add_stream(archive, text_field(entry, "db"), name, failure);
    if (number != count)
        return number != NO_NAME;

    struct metadata metadata = {0};
    struct span text = text_field(entry, "metadata");
    if (text.length > 0 && !metadata_parse(&metadata, name.data, text, failure) &&
        !catalog_skip_metadata(reader->catalog, reader->input.name, failure))
        return false;
    bool ok = classify(reader, number, entry, &metadata, failure);
    metadata_free(&metadata);
    return ok;
}

static bool start(struct reader *reader, struct failure *failure)
{
    struct archive *archive = reader->state;
    archive->open = NO_NAME;
    crc64_prepare(&archive->tables);
    input_consume(&reader->input, strlen(ARCHIVE_MAGIC));

    struct document entry;
    enum step step = next_in_block(&reader->input, &entry, failure);
    if (step == STEP_END || (step == STEP_OK && !span_is(text_field(entry.bson, "version"), "0.1")))
        return fail_at(failure, &reader->input, strlen(ARCHIVE_MAGIC),
                       "the archive's version is not 0.1, which is the only one known");
    while (step == STEP_OK && (step = next_in_block(&reader->input, &entry, failure)) == STEP_OK) {
        if (!declare(reader, entry.bson, failure))
            return false;
    }
    return step == STEP_END;
}

static bool open_block(struct reader *reader, struct failure *failure)
{
    struct archive *archive = reader->state;
    struct input *input = &reader->input;
    uint64_t offset = input->offset;
    struct document header;
    enum step step = next_in_block(input, &header, failure);
    if (step != STEP_OK)
        return step == STEP_END && fail_at(failure, input, offset, "a block has no header");

    struct span database = text_field(header.bson, "db");
    struct span name = text_field(header.bson, "collection");
    archive->open = names_find(&archive->names, names_find(&archive->databases, 0, database), name);
    if (archive->open == NO_NAME || stream_at(archive, archive->open)->closed)
        return fail_at(
            failure, input, offset, "a block of %s.%s, which %s", database.data, name.data,
            archive->open == NO_NAME ? "the archive does not list" : "has already ended");

    struct stream *stream = stream_at(archive, archive->open);
    struct value last = document_get(header.bson, SPAN("EOF"));
    struct value crc = document_get(header.bson, SPAN("CRC"));
    stream->is_used = true;
    stream->closed = last.type == BSON_TYPE_BOOL && last.bytes.data[0];
    if (stream->closed && (!value_is_integer(crc) || (uint64_t)value_integer(crc) != stream->crc))
        return fail_at(failure, input, offset,
                       "the checksum of %s.%s is wrong, so its data is damaged", database.data,
                       name.data);
    return true;
}

static bool check_whole(struct reader *reader, struct failure *failure)
{
    struct archive *archive = reader->state;
    for (size_t i = 0; i < BUFFER_COUNT(archive->streams, struct stream); i++) {
        const struct name *name = names_at(&archive->names, i);
        const struct stream *stream = stream_at(archive, i);
        bool is_replaced = !stream->is_used && stream->alias != NO_NAME &&
                           stream_at(archive, stream->alias)->is_used;
        if (!stream->closed && !is_replaced)
            return fail_at(failure, &reader->input, reader->input.offset,
                           "the archive is cut off before the end of %s.%s",
                           names_at(&archive->databases, name->scope)->text.data, name->text.data);
    }
    return true;
}

static enum step next(struct reader *reader, struct document *document, struct failure *failure)
{
    struct archive *archive = reader->state;
    for (;;) {
        if (archive->open == NO_NAME) {
            enum step step = input_need(&reader->input, 1, failure);
            if (step == STEP_END)
                return check_whole(reader, failure) ? STEP_END : STEP_FAILED;
            if (step == STEP_FAILED || !open_block(reader, failure))
                return STEP_FAILED;
        }

        enum step step = next_in_block(&reader->input, document, failure);
        if (step == STEP_FAILED)
            return step;
        if (step == STEP_END) {
            archive->open = NO_NAME;
            continue;
        }
        struct stream *stream = stream_at(archive, archive->open);
        if (stream->closed || stream->is_view) {
            (void)fail_at(failure, &reader->input, document->place.position, "%s",
                          stream->closed ? "a document follows its collection's checksum"
                                         : "a view has a document of its own");
            return STEP_FAILED;
        }
        stream->crc = crc64_extend(&archive->tables, stream->crc, document->bson);
        document->collection = stream->collection;
        if (stream->collection != NO_NAME)
            return STEP_OK;
    }
}

static void finish(struct reader *reader)
{
    struct archive *archive = reader->state;
    names_free(&archive->databases);
    names_free(&archive->names);
    buffer_free(&archive->streams);
}

const struct format archive_format = {sizeof(struct archive), next, start, finish};
