#include "database/server/bulk.h"

#include "document/codes.h"

void server_bulk_start(struct server_bulk *bulk, mongoc_client_t *client,
                       struct collection_name name, bool ordered)
{
    bson_t *options = BCON_NEW("ordered", BCON_BOOL(ordered));
    bulk->collection = mongoc_client_get_collection(client, name.database, name.name);
    bulk->operation = mongoc_collection_create_bulk_operation_with_opts(bulk->collection, options);
    bson_destroy(options);
    bson_init(&bulk->reply);
    bson_init(&bulk->unchecked);
    BSON_APPEND_BOOL(&bulk->unchecked, "validate", false);
}

void server_bulk_free(struct server_bulk *bulk)
{
    bson_destroy(&bulk->reply);
    bson_destroy(&bulk->unchecked);
    mongoc_bulk_operation_destroy(bulk->operation);
    mongoc_collection_destroy(bulk->collection);
}

static uint64_t number_in(struct span document, const char *name)
{
    struct value value = document_get(document, span_of(name));
    return value_is_integer(value) ? (uint64_t)value_integer(value) : 0;
}

uint64_t server_bulk_count(const struct server_bulk *bulk, const char *name)
{
    return number_in(server_span_of(&bulk->reply), name);
}

static void start_list(struct cursor *items, const struct server_bulk *bulk, const char *name)
{
    struct value list = document_get(server_span_of(&bulk->reply), span_of(name));
    cursor_start(items, list.type == BSON_TYPE_ARRAY ? list.bytes : EMPTY_DOCUMENT);
}

void server_bulk_errors_start(struct cursor *errors, const struct server_bulk *bulk)
{
    start_list(errors, bulk, "writeErrors");
}

bool server_bulk_errors_next(struct cursor *errors, struct server_bulk_error *error)
{
    if (!cursor_next(errors))
        return false;
    struct span fields = errors->value.bytes;
    struct value message = document_get(fields, SPAN("errmsg"));
    *error = (struct server_bulk_error){
        .index = number_in(fields, "index"),
        .code = (int)number_in(fields, "code"),
        .message = message.type == BSON_TYPE_UTF8 ? value_text(message).data : "",
        .key_pattern = document_get(fields, SPAN("keyPattern")),
    };
    return true;
}

bool server_bulk_error_is_refusal(const struct server_bulk_error *error, struct failure *failure)
{
    bson_error_t cause;
    bson_set_error(&cause, MONGOC_ERROR_SERVER, (uint32_t)error->code, "%s", error->message);
    server_failed(&cause, failure);
    return failure->kind == FAILURE_REFUSAL;
}

/* With any other code the wait was broken off, as by an election, which may undo the writes. */
static bool leaves_writes_in_place(int concern_code)
{
    return concern_code == CODE_WRITE_CONCERN_TIMEOUT ||
           concern_code == CODE_UNKNOWN_WRITE_CONCERN ||
           concern_code == CODE_UNSATISFIABLE_WRITE_CONCERN;
}

static bool precedes_sending(const bson_error_t *error)
{
    return error->domain == MONGOC_ERROR_SERVER_SELECTION ||
           (error->domain == MONGOC_ERROR_CLIENT &&
            error->code == MONGOC_ERROR_CLIENT_AUTHENTICATE);
}

enum server_bulk_outcome server_bulk_run(struct server_bulk *bulk, struct failure *failure)
{
    bson_destroy(&bulk->reply);
    if (mongoc_bulk_operation_execute(bulk->operation, &bulk->reply, &bulk->error))
        return SERVER_BULK_DONE;

    /* libmongoc's error is only the first of these, so the reply itself is read. */
    struct cursor errors;
    struct server_bulk_error error;
    bool has_refusal = false;
    bool is_cut_short = false;
    for (server_bulk_errors_start(&errors, bulk);
         !is_cut_short && server_bulk_errors_next(&errors, &error);) {
        is_cut_short = !server_bulk_error_is_refusal(&error, failure);
        has_refusal |= !is_cut_short;
    }

    start_list(&errors, bulk, "writeConcernErrors");
    if (server_bulk_errors_next(&errors, &error)) {
        if (!is_cut_short)
            failure_set(failure, FAILURE_SERVER, "the write concern was not met: %s (code %d)",
                        error.message, error.code);
        if (!leaves_writes_in_place(error.code))
            return SERVER_BULK_UNKNOWN;
        return is_cut_short ? SERVER_BULK_CUT_SHORT : SERVER_BULK_UNREPLICATED;
    }
    if (is_cut_short)
        return SERVER_BULK_CUT_SHORT;
    if (has_refusal)
        return SERVER_BULK_DONE;

    server_failed(&bulk->error, failure);
    if (failure->kind == FAILURE_REFUSAL || precedes_sending(&bulk->error))
        return SERVER_BULK_NOT_DONE;
    return SERVER_BULK_UNKNOWN;
}
