#include "database/server/round.h"

#include "database/server/bulk.h"
#include "document/builder.h"
#include "document/codes.h"

size_t round_find_collection(const struct round *round, struct collection_name name)
{
    size_t i = 0;
    while (i < round->collection_count &&
           (strcmp(round->collections[i].name.name, name.name) != 0 ||
            strcmp(round->collections[i].name.database, name.database) != 0))
        i++;
    return i;
}

bool round_failed(struct round *round, const bson_error_t *error, const bson_t *reply,
                  struct failure *failure)
{
    server_failed(error, failure);
    round->is_transient = server_may_recover(error) ||
                          (reply && mongoc_error_has_label(reply, "TransientTransactionError"));
    return false;
}

bool round_blames_document(const struct failure *failure)
{
    if (failure->kind != FAILURE_REFUSAL)
        return false;
    switch (failure->code) {
    case CODE_DUPLICATE_KEY:
    case CODE_BAD_VALUE:
    case CODE_OVERFLOW:
    case CODE_PATH_NOT_VIABLE:
    case CODE_DOLLAR_PREFIXED_FIELD_NAME:
    case CODE_INVALID_ID_FIELD:
    case CODE_EMPTY_FIELD_NAME:
    case CODE_IMMUTABLE_FIELD:
    case CODE_OBJECT_TOO_LARGE:
    case 57:    /* DottedFieldName */
    case 121:   /* DocumentValidationFailure, for a user who may not bypass it */
    case 16755: /* a geospatial index cannot hold it */
    case 17419: /* too large after an update */
    case 40415: /* an old server cannot keep an empty timestamp */
        return true;
    default:
        return false;
    }
}

/* ---- Reading */

/* Returns how many _ids it holds. */
static size_t build_id_filter(struct buffer *out, const struct ledger *ledger, size_t collection)
{
    size_t count = 0;
    size_t filter = build_begin(out);
    size_t condition = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("_id"));
    size_t list = build_begin_field(out, BSON_TYPE_ARRAY, SPAN("$in"));
    for (size_t i = 0; i < ledger_id_count(ledger); i++) {
        if (ledger_id_at(ledger, i)->collection == collection)
            build_element(out, count++, ledger_id_at(ledger, i)->value);
    }
    build_end_document(out, list);
    build_end_document(out, condition);
    build_end_document(out, filter);
    return count;
}

static bool read_cursor(struct round *round, mongoc_cursor_t *cursor, struct buffer *documents,
                        struct failure *failure)
{
    for (const bson_t *document; mongoc_cursor_next(cursor, &document);) {
        bool has_bad_text;
        if (!document_check(server_span_of(document), &has_bad_text, failure))
            return false;
        buffer_add_span(documents, server_span_of(document));
    }
    bson_error_t error;
    const bson_t *reply;
    if (mongoc_cursor_error_document(cursor, &error, &reply))
        return round_failed(round, &error, reply, failure);
    return buffer_check(documents, failure);
}

/* Sees what a write would see, whatever read preference and read concern the URI has. */
static bool find(struct round *round, struct collection_name name, struct span filter,
                 struct buffer *documents, struct failure *failure)
{
    bson_t *options = BCON_NEW("batchSize", BCON_INT32(INT32_MAX));
    bson_error_t error;
    if (!round->session) {
        BCON_APPEND(options, "readConcern", "{", "level", MONGOC_READ_CONCERN_LEVEL_LOCAL, "}");
    } else if (!mongoc_client_session_append(round->session, options, &error)) {
        bson_destroy(options);
        return server_failed(&error, failure);
    }
    mongoc_read_prefs_t *primary = mongoc_read_prefs_new(MONGOC_READ_PRIMARY);
    mongoc_collection_t *collection =
        mongoc_client_get_collection(round->client, name.database, name.name);
    bson_t view;
    mongoc_cursor_t *cursor = mongoc_collection_find_with_opts(
        collection, server_view_of(&view, filter), options, primary);
    bool ok = read_cursor(round, cursor, documents, failure);
    mongoc_cursor_destroy(cursor);
    mongoc_collection_destroy(collection);
    mongoc_read_prefs_destroy(primary);
    bson_destroy(options);
    return ok;
}

bool round_fetch(struct round *round, size_t collection, struct buffer *documents,
                 struct failure *failure)
{
    struct buffer filter = {0};
    size_t count = build_id_filter(&filter, &round->ledger, collection);
    bool ok = buffer_check(&filter, failure);
    if (ok && count > 0)
        ok = find(round, round->collections[collection].name, buffer_span(&filter), documents,
                  failure);
    buffer_free(&filter);
    return ok;
}

bool round_read(struct round *round, struct failure *failure)
{
    ledger_free(&round->ledger);
    round->ledger = (struct ledger){0};
    for (size_t i = 0; i < round->count; i++) {
        const struct exchange *exchange = &round->exchanges[i];
        for (size_t n = 0; n < exchange->swap_count; n++)
            ledger_watch(&round->ledger, round_find_collection(round, exchange->swaps[n].name),
                         &exchange->swaps[n]);
    }
    for (size_t i = 0; i < round->collection_count; i++) {
        struct buffer *found = &round->collections[i].found;
        buffer_free(found);
        *found = (struct buffer){0};
        if (!round_fetch(round, i, found, failure))
            return false;
        for (struct span rest = buffer_span(found); rest.length > 0;)
            ledger_enter(&round->ledger, i, document_take(&rest));
    }
    return !round->ledger.failed || failure_memory(failure);
}

enum swap_outcome round_play(struct round *round, const struct exchange *exchange)
{
    struct ledger_place places[EXCHANGE_MAX_SWAPS] = {0};
    for (size_t i = 0; i < exchange->swap_count; i++) {
        size_t number = round_find_collection(round, exchange->swaps[i].name);
        places[i] =
            (struct ledger_place){number, buffer_span(&round->collections[number].shard_key)};
    }
    return ledger_play(&round->ledger, exchange, places);
}

/* ---- Writing. The commands are ours, since libmongoc's own would judge and reorder documents. */

static void build_flag(struct buffer *out, struct span name, bool value)
{
    build_name(out, BSON_TYPE_BOOL, name);
    buffer_add_byte(out, value);
}

static void build_command(struct buffer *out, const struct round *round,
                          const struct round_command *command)
{
    static const struct {
        const char *name;
        const char *list;
    } verbs[] = {
        [ROUND_DELETE] = {"delete", "deletes"},
        [ROUND_UPDATE] = {"update", "updates"},
        [ROUND_INSERT] = {"insert", "documents"},
    };
    const struct round_collection *collection = &round->collections[command->collection];
    size_t start = build_begin(out);
    build_string_field(out, span_of(verbs[command->verb].name), span_of(collection->name.name));
    size_t list = build_begin_field(out, BSON_TYPE_ARRAY, span_of(verbs[command->verb].list));
    struct span statements = buffer_span(&command->statements);
    for (size_t i = 0; statements.length > 0; i++)
        build_element(out, i, document_value(document_take(&statements)));
    build_end_document(out, list);

    build_flag(out, SPAN("ordered"), round->session != NULL);
    if (!round->session)
        build_string_field(out, SPAN("comment"), SPAN(ROUND_COMMENT));
    if (command->verb != ROUND_DELETE && collection->bypasses_validation)
        build_flag(out, SPAN("bypassDocumentValidation"), true);
    if (command->keeps_empty_timestamps)
        build_flag(out, SPAN("bypassEmptyTsReplacement"), true);
    build_end_document(out, start);
}

static bool send_bytes(struct round *round, const char *database, struct span command,
                       bson_t *reply, struct failure *failure)
{
    bson_t options = BSON_INITIALIZER;
    bson_error_t error;
    bool ok = true;
    if (round->session)
        ok = mongoc_client_session_append(round->session, &options, &error);
    else
        BCON_APPEND(&options, "writeConcern", "{", "w", "majority", "}");
    if (ok) {
        bson_t view;
        bson_destroy(reply);
        ok = mongoc_client_write_command_with_opts(
            round->client, database, server_view_of(&view, command), &options, reply, &error);
    }
    bson_destroy(&options);
    return ok || round_failed(round, &error, reply, failure);
}

bool round_send(struct round *round, struct round_command *command, bson_t *reply,
                struct failure *failure)
{
    bson_init(reply);
    if (!buffer_check(&command->statements, failure))
        return false;
    struct buffer bytes = {0};
    build_command(&bytes, round, command);
    command->statements.length = 0;
    command->keeps_empty_timestamps = false;

    bool ok = buffer_check(&bytes, failure);
    if (ok && bytes.length > MAX_STORED_SIZE)
        ok = failure_refusal(failure, CODE_OBJECT_TOO_LARGE, "the change is too large to send");
    if (ok)
        ok = send_bytes(round, round->collections[command->collection].name.database,
                        buffer_span(&bytes), reply, failure);
    buffer_free(&bytes);
    return ok;
}

void round_errors_start(struct cursor *errors, const bson_t *reply)
{
    struct value list = document_get(server_span_of(reply), SPAN("writeErrors"));
    cursor_start(errors, list.type == BSON_TYPE_ARRAY ? list.bytes : EMPTY_DOCUMENT);
}

bool round_errors_next(struct cursor *errors, size_t *statement, bson_error_t *error)
{
    struct server_bulk_error found;
    if (!server_bulk_errors_next(errors, &found))
        return false;
    *statement = (size_t)found.index;
    bson_set_error(error, MONGOC_ERROR_SERVER, (uint32_t)found.code, "%s", found.message);
    return true;
}
