/* A change stream tells which documents have changed, and those are read again. Events alone would
 * not do: a new shard key gives a delete and an insert at one time, in either order.
 *
 * Each round follows the stream past all that has been read, and reads the changed documents at a
 * moment that the stream has just passed. Every other document has been the same since before it
 * was read, so the whole is then of that moment. If there are too many changes for that, the round
 * reads them as they are, and leaves fewer to the next. */
#include "database/server/catch_up.h"

#include "base/clock.h"
#include "database/server/moment.h"
#include "database/server/reader.h"
#include "document/builder.h"
#include "document/key.h"
#include "document/path.h"
#include "document/validate.h"

#define MAX_ROUNDS 100
#define MAX_LOST_MOMENTS 5
#define MAX_PENDING_BYTES ((size_t)8 << 20)
#define LOOKUP_BYTES ((size_t)64 << 10)
#define AWAIT_MS 100
/* Even an idle server moves its stream on every 10 seconds. */
#define STREAM_PATIENCE_MS 120000

struct catch_up_run {
    struct server *server;
    const bool *wanted;
    struct overlay *overlay;
    struct names databases;
    struct names names; /* numbered as the listing is; the scope is the database */

    mongoc_client_t *client;
    mongoc_change_stream_t *stream;
    uint64_t position;      /* every event before this time has been seen */
    struct buffer *pending; /* for each collection, a document {_id} for each such event */
    size_t pending_bytes;
    int lost_moments;
};

/* ---- The stream */

static void open_stream(struct catch_up_run *run)
{
    bson_t *options = BCON_NEW("maxAwaitTimeMS", BCON_INT64(AWAIT_MS), "readConcern", "{", "level",
                               MONGOC_READ_CONCERN_LEVEL_MAJORITY, "}");
    BSON_APPEND_TIMESTAMP(options, "startAtOperationTime", (uint32_t)(run->position >> 32),
                          (uint32_t)run->position);
    /* clang-format off */
    bson_t *pipeline = BCON_NEW("pipeline", "[", "{", "$project", "{",
        "ns", BCON_BOOL(true), "clusterTime", BCON_BOOL(true), "documentKey._id", BCON_BOOL(true),
    "}", "}", "]");
    /* clang-format on */
    mongoc_change_stream_destroy(run->stream);
    if (run->server->names_database) {
        mongoc_database_t *database =
            mongoc_client_get_database(run->client, run->server->live.source.database);
        run->stream = mongoc_database_watch(database, pipeline, options);
        mongoc_database_destroy(database);
    } else {
        run->stream = mongoc_client_watch(run->client, pipeline, options);
    }
    bson_destroy(pipeline);
    bson_destroy(options);
}

static struct span text_at(struct span document, const char *path)
{
    struct value value = path_get(document, span_of(path));
    return value.type == BSON_TYPE_UTF8 ? value_text(value) : SPAN("");
}

/* A token is hex digits: a type's byte, and then its time. */
static uint64_t time_of_token(const bson_t *token)
{
    struct span digits = token ? text_at(server_span_of(token), "_data") : SPAN("");
    const size_t time_digits = 2 * sizeof(uint64_t);
    if (!span_drop_prefix(&digits, "82") || span_run(digits, ascii_is_hex) < time_digits)
        return 0;
    uint64_t time = 0;
    for (size_t i = 0; i < time_digits; i++)
        time = time << 4 | (uint64_t)ascii_hex_value(digits.data[i]);
    return time;
}

static bool note_event(struct catch_up_run *run, struct span event, struct failure *failure)
{
    bool has_bad_text;
    if (!document_check(event, &has_bad_text, failure))
        return false;
    struct span database = text_at(event, "ns.db");
    struct span name = text_at(event, "ns.coll");
    size_t collection = names_find(&run->names, names_find(&run->databases, 0, database), name);
    struct value key = document_get(event, SPAN("documentKey"));
    if (collection == NO_NAME || key.type != BSON_TYPE_DOCUMENT)
        return failure_input(failure, "%s.%s was made, dropped or renamed meanwhile; try again",
                             database.data, name.length > 0 ? name.data : "*");
    run->position = moment_of(document_get(event, SPAN("clusterTime")));
    if (run->wanted[collection]) {
        buffer_add_span(&run->pending[collection], key.bytes);
        run->pending_bytes += key.bytes.length;
    }
    return true;
}

/* Takes one event, or else the time up to which there is none. */
static bool advance(struct catch_up_run *run, struct failure *failure)
{
    const bson_t *event;
    if (mongoc_change_stream_next(run->stream, &event))
        return note_event(run, server_span_of(event), failure);
    bson_error_t error;
    if (mongoc_change_stream_error_document(run->stream, &error, NULL))
        return server_failed(&error, failure);
    uint64_t time = time_of_token(mongoc_change_stream_get_resume_token(run->stream));
    run->position = time > run->position ? time : run->position;
    return true;
}

/* Events share times, so only a later one shows that all of `goal` have come. */
static bool follow_past(struct catch_up_run *run, uint64_t goal, struct failure *failure)
{
    struct read_attempts attempts = {0};
    int64_t moved_at_ms = clock_monotonic_ms();
    while (run->position <= goal && run->pending_bytes < MAX_PENDING_BYTES) {
        uint64_t before = run->position;
        if (!advance(run, failure)) {
            if (!read_attempts_go_on(&attempts, failure))
                return false;
            open_stream(run);
        } else if (run->position != before) {
            attempts = (struct read_attempts){0};
            moved_at_ms = clock_monotonic_ms();
        } else if (clock_monotonic_ms() - moved_at_ms > STREAM_PATIENCE_MS) {
            return failure_server(failure, "its change stream has stood still for %d seconds",
                                  STREAM_PATIENCE_MS / 1000);
        }
    }
    return true;
}

/* ---- Reading the changed documents */

/* Appends {_id: {$in: [...]}} for some of the keys, and takes those off. */
static void build_lookup(struct buffer *out, struct span *keys)
{
    struct in_filter filter = build_begin_in_filter(out, SPAN("_id"));
    for (size_t i = 0; keys->length > 0 && out->length < LOOKUP_BYTES; i++)
        build_element(out, i, document_get(document_take(keys), SPAN("_id")));
    build_end_in_filter(out, filter);
}

/* The overlay knows a document by its _id alone, so it would keep only one of two that share it. */
static bool put_batch(struct catch_up_run *run, struct collection_name name, struct batch *batch,
                      struct names *seen, struct failure *failure)
{
    struct outline outline = {0};
    struct buffer key = {0};
    struct document document;
    enum step step;
    while ((step = batch_next(batch, &document, &outline, failure)) == STEP_OK) {
        key.length = 0;
        key_append(&key, outline.id);
        size_t count = names_count(seen);
        if (names_add(seen, 0, buffer_span(&key)) < count) {
            failure_set(failure, FAILURE_INPUT,
                        "an _id that two shards of %s hold was written to meanwhile", name.name);
            break;
        }
        if (!overlay_put(run->overlay, name, document.bson, failure))
            break;
    }
    buffer_free(&key);
    outline_free(&outline);
    return step == STEP_END;
}

static bool look_up(struct catch_up_run *run, struct collection_name name, struct span filter,
                    struct failure *failure)
{
    struct cursor id;
    for (cursor_start(&id, path_get(filter, SPAN("_id.$in")).bytes); cursor_next(&id);) {
        if (!overlay_delete(run->overlay, name, id.value, failure))
            return false;
    }
    struct server_reader *reader = server_reader_new(&run->server->live.source, name, failure);
    if (!reader)
        return false;
    bson_t view;
    bson_t options = BSON_INITIALIZER;
    server_reader_find(reader, name, server_view_of(&view, filter), &options);
    struct names seen = {0};
    struct batch batch = {0};
    enum step step;
    do
        step = reader_next(&reader->reader, &batch, failure);
    while (step == STEP_OK && put_batch(run, name, &batch, &seen, failure));
    batch_free(&batch);
    names_free(&seen);
    reader_close(&reader->reader);
    return step == STEP_END;
}

static bool read_pending(struct catch_up_run *run, struct failure *failure)
{
    const struct listing *listing = &run->server->live.source.listing;
    struct buffer filter = {0};
    bool ok = true;
    for (size_t i = 0; i < listing_count(listing); i++) {
        for (struct span keys = buffer_span(&run->pending[i]); ok && keys.length > 0;) {
            filter.length = 0;
            build_lookup(&filter, &keys);
            struct read_attempts attempts = {0};
            do
                ok = look_up(run, listing_at(listing, i)->name, buffer_span(&filter), failure);
            while (!ok && read_attempts_go_on(&attempts, failure));
        }
    }
    buffer_free(&filter);
    return ok;
}

/* ---- Rounds */

/* A transaction across shards takes effect at one time, but its events have the later times at
 * which each shard hears of that. A read at the moment waits for such a transaction wherever it
 * meets one, so this goes through every document, and asks for none. */
static bool await_transactions(struct catch_up_run *run, struct failure *failure)
{
    struct source *source = &run->server->live.source;
    bson_t *filter = BCON_NEW("no such field", "{", "$type", "minKey", "}");
    bson_t *options = BCON_NEW("hint", "{", "$natural", BCON_INT32(1), "}");
    struct batch batch = {0};
    enum step step = STEP_END;
    for (size_t i = 0; step == STEP_END && i < listing_count(&source->listing); i++) {
        const struct collection *collection = listing_at(&source->listing, i);
        if (!run->wanted[i] || collection->kind != COLLECTION_PLAIN)
            continue;
        struct server_reader *reader = server_reader_new(source, collection->name, failure);
        step = reader ? STEP_OK : STEP_FAILED;
        if (!reader)
            break;
        server_reader_find(reader, collection->name, filter, options);
        while (step == STEP_OK)
            step = reader_next(&reader->reader, &batch, failure);
        reader_close(&reader->reader);
    }
    batch_free(&batch);
    bson_destroy(options);
    bson_destroy(filter);
    return step == STEP_END;
}

/* Gives STEP_END if the stream has passed all that has been read, and STEP_OK if too much is
 * pending to go so far. */
static enum step follow_past_all_reads(struct catch_up_run *run, uint64_t *goal,
                                       struct failure *failure)
{
    if (!moment_after_all_reads(run->server, goal, failure) || !follow_past(run, *goal, failure))
        return STEP_FAILED;
    return run->position > *goal ? STEP_END : STEP_OK;
}

/* Gives STEP_END if it has read all that is pending at one moment. */
static enum step try_to_finish(struct catch_up_run *run, struct failure *failure)
{
    struct server *server = run->server;
    uint64_t goal;
    enum step step = follow_past_all_reads(run, &goal, failure);
    if (step != STEP_END)
        return step;
    /* The stream may have taken long to pass the goal, and a later moment lasts longer. */
    uint64_t recent = ((run->position >> 32) - 1) << 32 | 1;
    server->live.source.moment = recent > goal ? recent : goal;
    server->reads_past_moment = false;
    if (server->is_router)
        step = await_transactions(run, failure) ? follow_past_all_reads(run, &goal, failure)
                                                : STEP_FAILED;
    if (step == STEP_END && !read_pending(run, failure))
        step = STEP_FAILED;
    if (step == STEP_FAILED && moment_is_gone(failure) && ++run->lost_moments < MAX_LOST_MOMENTS)
        return STEP_OK;
    return step;
}

/* Gives STEP_END once all is of one moment. */
static enum step run_round(struct catch_up_run *run, struct failure *failure)
{
    struct server *server = run->server;
    enum step step = try_to_finish(run, failure);
    if (step != STEP_OK)
        return step;
    server->live.source.moment = run->position;
    server->reads_past_moment = true;
    if (!read_pending(run, failure))
        return STEP_FAILED;
    for (size_t i = 0; i < listing_count(&server->live.source.listing); i++)
        buffer_free(&run->pending[i]);
    run->pending_bytes = 0;
    return STEP_OK;
}

static bool run_rounds(struct catch_up_run *run, struct failure *failure)
{
    /* The clients that made the copy must stay idle, so that each is asked for its time. */
    run->client = server_new_client(run->server, failure);
    if (!run->client)
        return false;
    open_stream(run);
    enum step step = STEP_OK;
    for (int round = 0; step == STEP_OK && round < MAX_ROUNDS; round++)
        step = run_round(run, failure);
    mongoc_change_stream_destroy(run->stream);
    server_keep_client(&run->server->live.source, run->client);
    if (step == STEP_OK)
        return failure_server(failure, "it is written to faster than its changes can be read");
    return step == STEP_END;
}

bool catch_up(struct server *server, const bool *wanted, struct overlay *overlay,
              struct failure *failure)
{
    const struct listing *listing = &server->live.source.listing;
    struct catch_up_run run = {
        .server = server,
        .wanted = wanted,
        .overlay = overlay,
        .position = server->live.source.moment + 1,
        .pending = xcalloc(listing_count(listing), sizeof *run.pending),
    };
    FOR_EACH (collection, &listing->collections)
        names_add(&run.names, names_add(&run.databases, 0, span_of(collection->name.database)),
                  span_of(collection->name.name));
    bool ok = run_rounds(&run, failure);
    if (!ok && !failure_is_environmental(failure))
        failure_within(failure, "the read outlasted the server's history, and cannot catch up");
    for (size_t i = 0; i < listing_count(listing); i++)
        buffer_free(&run.pending[i]);
    free(run.pending);
    names_free(&run.names);
    names_free(&run.databases);
    return ok;
}
