/* Divides a large collection into ranges of its _id index, for parallel cursors.
 *
 * $gte and $lt match only values of their operand's type, so a range is given as a find's `min` and
 * `max`, which are places in the index. The bounds run from MinKey through a sorted sample of the
 * _ids to MaxKey. A range leaves out its upper bound, so a last part asks for MaxKey itself. Any
 * rising bounds cover the index exactly once: the sample only decides how even the parts are. */
#include "database/server/reader.h"

#include "document/builder.h"

#define PART_BYTES ((uint64_t)10 << 20)
#define SAMPLES_PER_PART 16
#define MAX_SAMPLES 100000
/* For a sample of a twentieth or more, a server reads and sorts the whole collection. */
#define DOCUMENTS_PER_SAMPLE 25

struct part_planner {
    struct server *server;
    mongoc_client_t *client;
    part_array *parts;
    int32_t batch_size; /* for the collection in hand */
};

struct size_estimate {
    uint64_t bytes;
    uint64_t documents;
};

static uint64_t amount_in(const bson_t *reply, const char *name)
{
    bson_iter_t field;
    int64_t amount = bson_iter_init_find(&field, reply, name) ? bson_iter_as_int64(&field) : 0;
    return amount > 0 ? (uint64_t)amount : 0;
}

/* A server that answers but will not tell leaves the estimate at zero. */
static bool estimate_size(mongoc_client_t *client, struct collection_name name,
                          struct size_estimate *estimate, struct failure *failure)
{
    bson_t *command = BCON_NEW("collStats", BCON_UTF8(name.name));
    bson_t reply;
    bson_error_t error;
    bool ok = mongoc_client_command_simple(client, name.database, command,
                                           mongoc_client_get_read_prefs(client), &reply, &error);
    *estimate = (struct size_estimate){amount_in(&reply, "size"), amount_in(&reply, "count")};
    bson_destroy(&reply);
    bson_destroy(command);
    if (ok || error.domain == MONGOC_ERROR_SERVER)
        return true;
    return server_failed(&error, failure);
}

static bool may_divide(const struct server *server, const struct collection *collection)
{
    if (collection->kind != COLLECTION_PLAIN || collection->metadata.length == 0)
        return false;
    /* We could not tell which _ids of two shards are equal, to give them a lasting order. */
    if (collection->has_collation && server->is_router)
        return false;
    /* A clustered collection has no index on _id, and a capped one need not have one. */
    struct span options = document_get(collection->metadata, SPAN("options")).bytes;
    return !document_get(options, SPAN("clusteredIndex")).type &&
           !document_get(options, SPAN("capped")).type;
}

static uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* Appends {_id: ...} documents, distinct and sorted by the server, and so under its collation. */
static bool sample_ids(mongoc_client_t *client, struct collection_name name, uint64_t count,
                       struct buffer *ids, struct failure *failure)
{
    /* clang-format off */
    bson_t *pipeline = BCON_NEW("pipeline", "[",
        "{", "$sample", "{", "size", BCON_INT64((int64_t)count), "}", "}",
        "{", "$group", "{", "_id", "$_id", "}", "}",
        "{", "$sort", "{", "_id", BCON_INT32(1), "}", "}",
    "]");
    /* clang-format on */
    bool ok = server_read_all(server_aggregate(client, name, pipeline), ids, failure);
    bson_destroy(pipeline);
    return ok;
}

static void add_part(struct part_planner *planner, size_t collection, uint64_t size,
                     struct index_range range)
{
    struct server *server = planner->server;
    array_push(
        planner->parts,
        (struct part){.collection = collection, .size = size, .range = server->ranges.count});
    range.batch_size = planner->batch_size;
    array_push(&server->ranges, range);
}

static size_t add_bound(struct buffer *bounds, struct value id)
{
    size_t start = build_begin(bounds);
    build_field(bounds, SPAN("_id"), id);
    build_end_document(bounds, start);
    return start;
}

/* Ends a part at every `stride`th of the ids, but not at the last, which would leave a sliver. */
static void add_ranges(struct part_planner *planner, size_t collection, struct span ids,
                       uint64_t stride, uint64_t bytes_per_id)
{
    struct buffer *bounds = &planner->server->bounds;
    struct index_range range = {
        RANGE_BOUNDED, .bounds = add_bound(bounds, (struct value){BSON_TYPE_MINKEY, SPAN("")})};
    uint64_t passed = 0;
    while (ids.length > 0) {
        struct value id = document_get(document_take(&ids), SPAN("_id"));
        if (!id.type || id.type == BSON_TYPE_MINKEY || id.type == BSON_TYPE_MAXKEY)
            continue;
        if (++passed < stride || ids.length == 0)
            continue;
        add_part(planner, collection, passed * bytes_per_id, range);
        range.bounds = add_bound(bounds, id);
        passed = 0;
    }
    add_bound(bounds, (struct value){BSON_TYPE_MAXKEY, SPAN("")});
    add_part(planner, collection, (passed + 1) * bytes_per_id, range);
    add_part(planner, collection, 1, (struct index_range){.kind = RANGE_MAX_KEY});
}

/* In its natural order, a collection costs the server a third of what it does by the index. */
static bool reads_unordered(const struct server *server)
{
    return server->takes_any_order && !server->is_router;
}

static bool plan_collection(struct part_planner *planner, size_t number, size_t threads,
                            struct failure *failure)
{
    const struct collection *collection = listing_at(&planner->server->live.source.listing, number);
    struct size_estimate estimate;
    if (!estimate_size(planner->client, collection->name, &estimate, failure))
        return false;
    uint64_t replies = estimate.bytes / SERVER_REPLY_BYTES;
    planner->batch_size = replies > 0 ? (int32_t)(estimate.documents / (replies + 1) + 1) : 0;
    if (reads_unordered(planner->server)) {
        add_part(planner, number, estimate.bytes, (struct index_range){.kind = RANGE_UNORDERED});
        return true;
    }
    uint64_t part_count = (estimate.bytes + PART_BYTES / 2) / PART_BYTES;
    uint64_t samples = lesser(part_count * SAMPLES_PER_PART, MAX_SAMPLES);
    samples = lesser(samples, estimate.documents / DOCUMENTS_PER_SAMPLE);

    bool is_divided =
        threads > 1 && part_count > 1 && samples > 0 && may_divide(planner->server, collection);
    struct buffer ids = {0};
    /* Sampling can fail by chance. If the trouble is real, the one cursor will meet it too. */
    struct failure ignored;
    if (is_divided && sample_ids(planner->client, collection->name, samples, &ids, &ignored))
        add_ranges(planner, number, buffer_span(&ids), samples / part_count,
                   estimate.bytes / (samples + 1));
    else
        add_part(planner, number, estimate.bytes, (struct index_range){.kind = RANGE_WHOLE});
    buffer_free(&ids);
    return true;
}

bool server_plan(struct source *source, const bool *wanted, size_t threads, part_array *parts,
                 struct failure *failure)
{
    struct server *server = (struct server *)source;
    struct part_planner planner = {server, server_take_client(source, failure), .parts = parts};
    if (!planner.client)
        return false;
    server->ranges.count = server->bounds.length = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < listing_count(&source->listing); i++) {
        if (wanted[i])
            ok = plan_collection(&planner, i, threads, failure);
    }
    server_keep_client(source, planner.client);
    return ok;
}

static void append_bounds(bson_t *options, struct span bounds)
{
    bson_t view;
    BSON_APPEND_DOCUMENT(options, "min", server_view_of(&view, document_take(&bounds)));
    BSON_APPEND_DOCUMENT(options, "max", server_view_of(&view, document_take(&bounds)));
    BCON_APPEND(options, "hint", "{", "_id", BCON_INT32(1), "}");
}

struct reader *server_read(struct source *source, const struct part *part, struct failure *failure)
{
    const struct server *server = (const struct server *)source;
    const struct collection *collection = listing_at(&source->listing, part->collection);
    struct server_reader *reader = server_reader_new(source, collection->name, failure);
    if (!reader)
        return NULL;

    bson_t filter = BSON_INITIALIZER;
    bson_t options = BSON_INITIALIZER;
    struct index_range range = server->ranges.items[part->range];
    if (range.kind == RANGE_BOUNDED)
        append_bounds(&options, buffer_since(&server->bounds, range.bounds));
    if (range.kind == RANGE_MAX_KEY)
        BSON_APPEND_MAXKEY(&filter, "_id");
    if (range.batch_size > 0)
        BSON_APPEND_INT32(&options, "batchSize", range.batch_size);
    bool is_sorted = collection->kind != COLLECTION_TIME_SERIES && range.kind != RANGE_UNORDERED;
    if (is_sorted)
        BCON_APPEND(&options, "sort", "{", "_id", BCON_INT32(1), "}");
    server_reader_find(reader, collection->name, &filter, &options);
    bson_destroy(&options);
    bson_destroy(&filter);

    reader->orders_copies = is_sorted && !collection->has_collation && server->is_router;
    reader->collection = part->collection;
    reader->size_left = part->size;
    return &reader->reader;
}
