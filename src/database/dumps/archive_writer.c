/* Writes an archive whose collections come one after another. mongorestore needs a worker for each
 * collection that has begun and not ended, and hangs if it has too few.
 *
 * So a collection is ended as soon as another one gets documents. If it then gets more, the file is
 * only a store of blocks, which are copied in order to a second file at the end. To allow that,
 * each block of a gzipped archive is a gzip member of its own. */
#include "database/dumps/archive.h"
#include "database/dumps/writer_format.h"
#include "database/recognise.h"
#include "document/builder.h"
#include "io/deflater.h"

#include <errno.h>
#include <unistd.h>

#define BLOCK_BYTES ((size_t)1 << 20)

/* Some blocks of one collection, which lie together in the file. */
struct archive_extent {
    bool is_late; /* see comes_first */
    size_t collection;
    uint64_t offset;
    uint64_t length;
};

struct written_stream {
    uint64_t crc;
    bool is_ended;
};

struct archive_writer {
    struct dump_writer writer;
    struct deflater *deflater; /* NULL for an archive that is not gzipped */
    struct buffer prelude;
    ARRAY(struct written_stream) states; /* one for each collection */
    ARRAY(struct archive_extent) extents;
    struct buffer block; /* documents of the last extent that are yet to be written */
    struct buffer piece; /* what is to be written next */
    struct buffer packed;
    uint64_t size;
    bool is_jumbled;
};

/* mongorestore looks at users, roles and their version before it reads other collections. */
static bool comes_first(struct collection_name name)
{
    return span_starts_with(span_of(name.name), "$admin.system.") ||
           (strcmp(name.database, "admin") == 0 && span_starts_with(span_of(name.name), "system."));
}

static struct collection_name name_of(const struct archive_writer *archive, size_t collection)
{
    return listing_at(&archive->writer.listing, collection)->name;
}

static struct written_stream *state_of(const struct archive_writer *archive, size_t collection)
{
    return &archive->states.items[collection];
}

static struct archive_extent *last_extent(const struct archive_writer *archive)
{
    return archive->extents.count > 0 ? array_last(&archive->extents) : NULL;
}

static bool write_piece(struct archive_writer *archive, const struct buffer *piece,
                        struct failure *failure)
{
    if (archive->deflater) {
        archive->packed.length = 0;
        if (!deflater_pack(archive->deflater, &archive->packed, buffer_span(piece), failure))
            return false;
        piece = &archive->packed;
    }
    archive->size += piece->length;
    const struct dump_draft *draft = &archive->writer.draft;
    return draft_write(draft, draft->descriptor, buffer_span(piece), failure);
}

static size_t begin_header(struct buffer *out, struct collection_name name)
{
    size_t start = build_begin(out);
    build_string_field(out, SPAN("db"), span_of(name.database));
    build_string_field(out, SPAN("collection"), span_of(name.name));
    return start;
}

/* A block with no documents ends its collection. */
static bool write_block(struct archive_writer *archive, size_t collection, struct span documents,
                        struct failure *failure)
{
    struct written_stream *state = state_of(archive, collection);
    state->is_ended = documents.length == 0;
    state->crc = archive_extend_crc(state->crc, documents);

    struct buffer *out = &archive->piece;
    out->length = 0;
    const struct collection *listed = listing_at(&archive->writer.listing, collection);
    char room[WRITER_NAME_SIZE];
    size_t header = begin_header(
        out, (struct collection_name){listed->name.database, writer_data_name(listed, &room)});
    build_name(out, BSON_TYPE_BOOL, SPAN("EOF"));
    buffer_add_byte(out, state->is_ended);
    build_name(out, BSON_TYPE_INT64, SPAN("CRC"));
    build_le64(out, state->is_ended ? state->crc : 0);
    build_end_document(out, header);
    buffer_add_span(out, documents);
    buffer_add_string(out, ARCHIVE_TERMINATOR);
    return write_piece(archive, out, failure);
}

static bool end_collection(struct archive_writer *archive, size_t collection,
                           struct failure *failure)
{
    return write_block(archive, collection, SPAN(""), failure);
}

static bool write_prelude(struct archive_writer *archive, struct failure *failure)
{
    struct buffer *out = &archive->piece;
    out->length = 0;
    buffer_add_string(out, ARCHIVE_MAGIC);
    size_t header = build_begin(out);
    build_integer_field(out, SPAN("concurrent_collections"), 1);
    build_string_field(out, SPAN("version"), SPAN(ARCHIVE_VERSION));
    const char *server_version = archive->writer.server_version;
    if (*server_version)
        build_string_field(out, SPAN("server_version"), span_of(server_version));
    build_end_document(out, header);
    buffer_add_span(out, buffer_span(&archive->prelude));
    buffer_add_string(out, ARCHIVE_TERMINATOR);
    return write_piece(archive, out, failure);
}

static struct span type_of(const struct collection *collection)
{
    if (collection->is_buckets)
        return SPAN("timeseries");
    return collection->kind == COLLECTION_VIEW ? SPAN("view") : SPAN("collection");
}

static bool define(struct dump_writer *writer, const struct collection *collection,
                   struct span metadata, struct failure *failure)
{
    struct archive_writer *archive = (struct archive_writer *)writer;
    struct buffer *out = &archive->prelude;
    size_t entry = begin_header(out, collection->name);
    build_string_field(out, SPAN("metadata"), metadata);
    build_integer_field(out, SPAN("size"), 0);
    build_string_field(out, SPAN("type"), type_of(collection));
    build_end_document(out, entry);
    if (out->length - entry > MAX_DOCUMENT_SIZE)
        return failure_limit(failure, "its metadata is larger than the limit of 16 MiB");
    array_push(&archive->states, (struct written_stream){0});
    return true;
}

static bool flush_block(struct archive_writer *archive, struct failure *failure)
{
    if (archive->block.length == 0)
        return true;
    struct archive_extent *extent = last_extent(archive);
    if (!write_block(archive, extent->collection, buffer_span(&archive->block), failure))
        return false;
    archive->block.length = 0;
    extent->length = archive->size - extent->offset;
    return true;
}

static bool start_extent(struct archive_writer *archive, size_t collection, struct failure *failure)
{
    if (!flush_block(archive, failure))
        return false;
    const struct archive_extent *last = last_extent(archive);
    bool is_late = !comes_first(name_of(archive, collection));
    if (state_of(archive, collection)->is_ended || (last && last->is_late && !is_late))
        archive->is_jumbled = true;
    if (!last && !write_prelude(archive, failure))
        return false;
    if (last && !archive->is_jumbled && !end_collection(archive, last->collection, failure))
        return false;
    struct archive_extent extent = {is_late, collection, archive->size, 0};
    array_push(&archive->extents, extent);
    return true;
}

/* A block ends by its size alone, so the file is the same however the appends were cut. */
static bool write_documents(struct dump_writer *writer, size_t collection, struct span documents,
                            struct failure *failure)
{
    struct archive_writer *archive = (struct archive_writer *)writer;
    const struct archive_extent *last = last_extent(archive);
    if ((!last || last->collection != collection) && !start_extent(archive, collection, failure))
        return false;
    while (documents.length > 0) {
        struct span run = {documents.data, 0};
        while (documents.length > 0 && archive->block.length + run.length < BLOCK_BYTES)
            run.length += document_take(&documents).length;
        buffer_add_span(&archive->block, run);
        if (archive->block.length >= BLOCK_BYTES && !flush_block(archive, failure))
            return false;
    }
    return true;
}

static int compare_extents(const void *left, const void *right)
{
    const struct archive_extent *a = left;
    const struct archive_extent *b = right;
    if (a->is_late != b->is_late)
        return a->is_late ? 1 : -1;
    if (a->collection != b->collection)
        return a->collection > b->collection ? 1 : -1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static bool copy_extent(struct archive_writer *archive, int from, struct archive_extent extent,
                        struct failure *failure)
{
    const struct dump_draft *draft = &archive->writer.draft;
    archive->piece.length = 0;
    char *room = buffer_extend(&archive->piece, BLOCK_BYTES);
    while (extent.length > 0) {
        size_t size = extent.length < BLOCK_BYTES ? (size_t)extent.length : BLOCK_BYTES;
        ssize_t count = pread(from, room, size, (off_t)extent.offset);
        if (count == 0)
            errno = EIO;
        if (count <= 0)
            return failure_errno(failure, draft->path);
        if (!draft_write(draft, draft->descriptor, (struct span){room, (size_t)count}, failure))
            return false;
        extent.offset += (uint64_t)count;
        extent.length -= (uint64_t)count;
    }
    return true;
}

static bool copy_in_order(struct archive_writer *archive, int from, struct failure *failure)
{
    struct archive_extent *extents = archive->extents.items;
    size_t count = archive->extents.count;
    array_sort(&archive->extents, compare_extents);
    if (!write_prelude(archive, failure))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!copy_extent(archive, from, extents[i], failure))
            return false;
        bool is_last = i + 1 == count || extents[i + 1].collection != extents[i].collection;
        if (is_last && !end_collection(archive, extents[i].collection, failure))
            return false;
    }
    return true;
}

static bool put_in_order(struct archive_writer *archive, struct failure *failure)
{
    struct dump_draft *draft = &archive->writer.draft;
    struct dump_draft jumble = *draft;
    *draft = (struct dump_draft){0};
    bool ok = draft_start_file(draft, jumble.path, failure) &&
              copy_in_order(archive, jumble.descriptor, failure);
    draft_close(&jumble);
    return ok;
}

static bool finish(struct dump_writer *writer, struct failure *failure)
{
    struct archive_writer *archive = (struct archive_writer *)writer;
    if (!flush_block(archive, failure))
        return false;
    const struct archive_extent *last = last_extent(archive);
    bool ok;
    if (!last)
        ok = write_prelude(archive, failure);
    else if (archive->is_jumbled)
        ok = put_in_order(archive, failure);
    else
        ok = end_collection(archive, last->collection, failure);
    /* Views and empty collections are left. */
    for (size_t i = 0; ok && i < listing_count(&writer->listing); i++)
        ok = state_of(archive, i)->is_ended || end_collection(archive, i, failure);
    return ok;
}

static void release(struct dump_writer *writer)
{
    struct archive_writer *archive = (struct archive_writer *)writer;
    deflater_free(archive->deflater);
    buffer_free(&archive->prelude);
    array_free(&archive->states);
    array_free(&archive->extents);
    buffer_free(&archive->block);
    buffer_free(&archive->piece);
    buffer_free(&archive->packed);
}

static bool start(struct dump_writer *writer, const char *path, struct failure *failure)
{
    if (span_ends_with(span_of(path), ".gz"))
        ((struct archive_writer *)writer)->deflater = deflater_create();
    return draft_start_file(&writer->draft, path, failure);
}

const struct writer_format archive_writer_format = {
    .size = sizeof(struct archive_writer),
    /* No database would mean the oplog. This one is where MongoDB's tools go if none is named. */
    .default_database = "test",
    .start = start,
    .define = define,
    .write = write_documents,
    .finish = finish,
    .release = release,
};
