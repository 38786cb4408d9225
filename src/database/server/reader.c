#include "database/server/reader.h"

#include "document/key.h"
#include "document/validate.h"

/* Whether the document's _id equals that of the one before. batch_next reports any damage. */
static bool is_copy(struct server_reader *reader, struct span document)
{
    struct buffer spare = reader->previous_key;
    reader->previous_key = reader->key;
    reader->key = spare;
    reader->key.length = 0;

    bool has_bad_text;
    struct failure ignored;
    if (!document_check(document, &has_bad_text, &ignored))
        return false;
    key_append(&reader->key, document_get(document, SPAN("_id")));
    return span_equal(buffer_span(&reader->key), buffer_span(&reader->previous_key));
}

/* Moves the last document back to its place among those from `first` on. */
static void sort_last_copy(struct batch *batch, size_t first)
{
    struct batch_entry *entries = batch->entries.items;
    size_t at = batch_count(batch) - 1;
    size_t offset = entries[at].offset;
    struct span last = batch_bytes_at(batch, at);
    for (; at > first && span_compare(batch_bytes_at(batch, at - 1), last) > 0; at--)
        entries[at].offset = entries[at - 1].offset;
    entries[at].offset = offset;
}

/* Returns whether the cursor has more. The copies of one _id stay in one batch. */
static bool fill(struct server_reader *reader, struct batch *batch)
{
    if (reader->held)
        batch_add(batch, server_span_of(reader->held), PLACE_LINE, ++reader->documents);
    size_t first_copy = 0;
    while (mongoc_cursor_next(reader->cursor, &reader->held)) {
        struct span document = server_span_of(reader->held);
        bool repeats_id = reader->orders_copies && is_copy(reader, document);
        if (!repeats_id && batch->bytes.length >= BATCH_BYTES)
            return true;
        if (!repeats_id)
            first_copy = batch_count(batch);
        batch_add(batch, document, PLACE_LINE, ++reader->documents);
        if (repeats_id)
            sort_last_copy(batch, first_copy);
    }
    return false;
}

static enum step next_batch(struct reader *base, struct batch *batch, struct failure *failure)
{
    struct server_reader *reader = (struct server_reader *)base;
    if (!reader->cursor && !reader->error.domain)
        return STEP_END;
    batch->collection = reader->collection;
    batch->sequence = reader->sequence++;
    batch->file = reader->label;
    if (reader->error.domain) {
        server_failed(&reader->error, failure);
        reader->error.domain = 0;
        return STEP_FAILED;
    }

    bool has_more = fill(reader, batch);
    bool is_within_estimate = has_more && batch->bytes.length < reader->size_left;
    batch->input_done = is_within_estimate ? batch->bytes.length : reader->size_left;
    reader->size_left -= batch->input_done;

    bool ok = true;
    bson_error_t error;
    if (mongoc_cursor_error(reader->cursor, &error))
        ok = server_failed(&error, failure);
    if (!ok || !has_more) {
        mongoc_cursor_destroy(reader->cursor);
        reader->cursor = NULL;
    }
    return ok ? STEP_OK : STEP_FAILED;
}

static void close_reader(struct reader *base)
{
    struct server_reader *reader = (struct server_reader *)base;
    mongoc_cursor_destroy(reader->cursor);
    mongoc_client_session_destroy(reader->session);
    server_keep_client(reader->source, reader->client);
    buffer_free(&reader->key);
    buffer_free(&reader->previous_key);
    free(reader);
}

struct server_reader *server_reader_new(struct source *source, struct collection_name name,
                                        struct failure *failure)
{
    const char *label = live_label((struct live_source *)source, name);
    struct server_reader *reader = xcalloc(1, sizeof *reader);
    reader->client = server_take_client(source, failure);
    if (!reader->client) {
        free(reader);
        return NULL;
    }
    reader->reader.next = next_batch;
    reader->reader.close = close_reader;
    reader->source = source;
    reader->label = label;
    return reader;
}

/* libmongoc 1.23 drops atClusterTime from the options of a find, so the command is sent by hand. */
static void open_cursor(struct server_reader *reader, const char *database, const bson_t *command)
{
    mongoc_session_opt_t *session_options = mongoc_session_opts_new();
    mongoc_session_opts_set_causal_consistency(session_options, false);
    reader->session = mongoc_client_start_session(reader->client, session_options, &reader->error);
    mongoc_session_opts_destroy(session_options);
    const mongoc_read_prefs_t *preference = mongoc_client_get_read_prefs(reader->client);
    mongoc_server_description_t *member =
        reader->session
            ? mongoc_client_select_server(reader->client, false, preference, &reader->error)
            : NULL;
    if (!member)
        return;
    bson_t *options =
        BCON_NEW("serverId", BCON_INT32((int32_t)mongoc_server_description_id(member)));
    mongoc_server_description_destroy(member);
    bson_t reply = BSON_INITIALIZER;
    if (mongoc_client_session_append(reader->session, options, &reader->error) &&
        mongoc_client_command_with_opts(reader->client, database, command, preference, options,
                                        &reply, &reader->error)) {
        reader->error.domain = 0;
        reader->cursor =
            mongoc_cursor_new_from_command_reply_with_opts(reader->client, &reply, options);
    } else {
        bson_destroy(&reply);
    }
    bson_destroy(options);
}

void server_reader_find(struct server_reader *reader, struct collection_name name,
                        const bson_t *filter, const bson_t *options)
{
    uint64_t moment = reader->source->moment;
    if (!moment) {
        reader->cursor = server_find(reader->client, name, filter, options);
        return;
    }
    bool is_exact = !((const struct server *)reader->source)->reads_past_moment;
    bson_t *concern = BCON_NEW("level", BCON_UTF8(is_exact ? "snapshot" : "majority"));
    BSON_APPEND_TIMESTAMP(concern, is_exact ? "atClusterTime" : "afterClusterTime",
                          (uint32_t)(moment >> 32), (uint32_t)moment);
    bson_t *command = BCON_NEW("find", BCON_UTF8(name.name), "filter", BCON_DOCUMENT(filter),
                               "readConcern", BCON_DOCUMENT(concern));
    bson_concat(command, options);
    open_cursor(reader, name.database, command);
    struct value batch_size = document_get(server_span_of(options), SPAN("batchSize"));
    if (reader->cursor && batch_size.type == BSON_TYPE_INT32)
        mongoc_cursor_set_batch_size(reader->cursor, (uint32_t)value_integer(batch_size));
    bson_destroy(command);
    bson_destroy(concern);
}
