#include "database/server/transaction.h"

#include "database/key_guards.h"
#include "database/server/bulk.h"
#include "document/builder.h"
#include "document/codes.h"
#include "document/validate.h"

size_t transaction_find_collection(const struct transaction *transaction,
                                   struct collection_name name)
{
    size_t i = 0;
    while (i < transaction->collections.count &&
           (strcmp(transaction->collections.items[i].name.name, name.name) != 0 ||
            strcmp(transaction->collections.items[i].name.database, name.database) != 0))
        i++;
    return i;
}

bool transaction_failed(struct transaction *transaction, const bson_error_t *error,
                        const bson_t *reply, struct failure *failure)
{
    server_failed(error, failure);
    transaction->is_transient =
        server_may_recover(error) ||
        (reply && mongoc_error_has_label(reply, "TransientTransactionError"));
    return false;
}

bool transaction_blames_document(const struct failure *failure)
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
static size_t build_id_filter(struct buffer *out, const struct simulation *simulation,
                              size_t collection)
{
    size_t count = 0;
    struct in_filter filter = build_begin_in_filter(out, SPAN("_id"));
    for (size_t i = 0; i < simulation->ids.count; i++) {
        if (simulation->ids.items[i].collection == collection)
            build_element(out, count++, simulation->ids.items[i].value);
    }
    build_end_in_filter(out, filter);
    return count;
}

static bool read_cursor(struct transaction *transaction, mongoc_cursor_t *cursor,
                        struct buffer *documents, struct failure *failure)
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
        return transaction_failed(transaction, &error, reply, failure);
    return true;
}

/* Sees what a write would see, whatever read preference and read concern the URI has. */
static bool find(void *context, struct collection_name name, struct span filter,
                 struct buffer *documents, struct failure *failure)
{
    struct transaction *transaction = context;
    bson_t *options = BCON_NEW("batchSize", BCON_INT32(INT32_MAX));
    bson_error_t error;
    if (!transaction->session) {
        BCON_APPEND(options, "readConcern", "{", "level", MONGOC_READ_CONCERN_LEVEL_LOCAL, "}");
    } else if (!mongoc_client_session_append(transaction->session, options, &error)) {
        bson_destroy(options);
        return server_failed(&error, failure);
    }
    mongoc_read_prefs_t *primary = mongoc_read_prefs_new(MONGOC_READ_PRIMARY);
    mongoc_collection_t *collection =
        mongoc_client_get_collection(transaction->client, name.database, name.name);
    bson_t view;
    mongoc_cursor_t *cursor = mongoc_collection_find_with_opts(
        collection, server_view_of(&view, filter), options, primary);
    bool ok = read_cursor(transaction, cursor, documents, failure);
    mongoc_cursor_destroy(cursor);
    mongoc_collection_destroy(collection);
    mongoc_read_prefs_destroy(primary);
    bson_destroy(options);
    return ok;
}

bool transaction_fetch(struct transaction *transaction, size_t collection, struct buffer *documents,
                       struct failure *failure)
{
    struct buffer filter = {0};
    size_t count = build_id_filter(&filter, &transaction->simulation, collection);
    bool ok = count == 0 || find(transaction, transaction->collections.items[collection].name,
                                 buffer_span(&filter), documents, failure);
    buffer_free(&filter);
    return ok;
}

static void watch(struct transaction *transaction, struct collection_name name,
                  struct span document)
{
    simulation_watch(&transaction->simulation, transaction_find_collection(transaction, name),
                     document);
}

bool transaction_read(struct transaction *transaction, struct failure *failure)
{
    simulation_free(&transaction->simulation);
    transaction->simulation = (struct simulation){0};
    for (size_t i = 0; i < transaction->count; i++) {
        const struct atomic_group *group = &transaction->groups[i];
        for (size_t n = 0; n < group->change_count; n++) {
            watch(transaction, group->changes[n].name, group->changes[n].before);
            watch(transaction, group->changes[n].name, group->changes[n].after);
        }
        for (size_t n = 0; n < group->guard_count; n++) {
            if (group->guards[n].kind != GUARD_KEY_IS_ABSENT)
                watch(transaction, group->guards[n].name, group->guards[n].document);
        }
    }
    for (size_t i = 0; i < transaction->collections.count; i++) {
        struct buffer *found = &transaction->collections.items[i].found;
        found->length = 0;
        if (!transaction_fetch(transaction, i, found, failure))
            return false;
        for (struct span rest = buffer_span(found); rest.length > 0;)
            simulation_enter(&transaction->simulation, i, document_take(&rest));
    }
    return key_guards_seek(transaction->groups, transaction->count, find, transaction, failure);
}

static void add_target(struct transaction *transaction, struct collection_name name)
{
    size_t number = transaction_find_collection(transaction, name);
    struct span shard_key = buffer_span(&transaction->collections.items[number].shard_key);
    array_push(&transaction->targets, (struct simulation_target){number, shard_key});
}

enum atomic_outcome transaction_play(struct transaction *transaction,
                                     const struct atomic_group *group)
{
    transaction->targets.count = 0;
    for (size_t i = 0; i < group->change_count; i++)
        add_target(transaction, group->changes[i].name);
    for (size_t i = 0; i < group->guard_count; i++)
        add_target(transaction, group->guards[i].name);
    return simulation_play(&transaction->simulation, group, transaction->targets.items);
}

/* ---- Writing. The commands are ours, since libmongoc's own would judge and reorder documents. */

static void build_flag(struct buffer *out, struct span name, bool value)
{
    build_name(out, BSON_TYPE_BOOL, name);
    buffer_add_byte(out, value);
}

static void build_command(struct buffer *out, const struct transaction *transaction,
                          const struct transaction_command *command)
{
    static const struct {
        const char *name;
        const char *list;
    } verbs[] = {
        [TRANSACTION_DELETE] = {"delete", "deletes"},
        [TRANSACTION_UPDATE] = {"update", "updates"},
        [TRANSACTION_INSERT] = {"insert", "documents"},
    };
    const struct transaction_collection *collection =
        &transaction->collections.items[command->collection];
    size_t start = build_begin(out);
    build_string_field(out, span_of(verbs[command->verb].name), span_of(collection->name.name));
    size_t list = build_begin_field(out, BSON_TYPE_ARRAY, span_of(verbs[command->verb].list));
    struct span statements = buffer_span(&command->statements);
    for (size_t i = 0; statements.length > 0; i++)
        build_element(out, i, document_value(document_take(&statements)));
    build_end_document(out, list);

    build_flag(out, SPAN("ordered"), transaction->session != NULL);
    if (!transaction->session)
        build_string_field(out, SPAN("comment"), SPAN(TRANSACTION_COMMENT));
    if (command->verb != TRANSACTION_DELETE && collection->bypasses_validation)
        build_flag(out, SPAN("bypassDocumentValidation"), true);
    if (command->keeps_empty_timestamps)
        build_flag(out, SPAN("bypassEmptyTsReplacement"), true);
    build_end_document(out, start);
}

static bool send_bytes(struct transaction *transaction, const char *database, struct span command,
                       bson_t *reply, struct failure *failure)
{
    bson_t options = BSON_INITIALIZER;
    bson_error_t error;
    bool ok = true;
    if (transaction->session)
        ok = mongoc_client_session_append(transaction->session, &options, &error);
    else
        BCON_APPEND(&options, "writeConcern", "{", "w", "majority", "}");
    if (ok) {
        bson_t view;
        bson_destroy(reply);
        ok = mongoc_client_write_command_with_opts(
            transaction->client, database, server_view_of(&view, command), &options, reply, &error);
    }
    bson_destroy(&options);
    return ok || transaction_failed(transaction, &error, reply, failure);
}

bool transaction_send(struct transaction *transaction, struct transaction_command *command,
                      bson_t *reply, struct failure *failure)
{
    bson_init(reply);
    struct buffer bytes = {0};
    build_command(&bytes, transaction, command);
    command->statements.length = 0;
    command->keeps_empty_timestamps = false;

    bool ok = bytes.length <= MAX_STORED_SIZE ||
              failure_refusal(failure, CODE_OBJECT_TOO_LARGE, "the change is too large to send");
    if (ok)
        ok = send_bytes(transaction,
                        transaction->collections.items[command->collection].name.database,
                        buffer_span(&bytes), reply, failure);
    buffer_free(&bytes);
    return ok;
}

void transaction_errors_start(struct cursor *errors, const bson_t *reply)
{
    struct value list = document_get(server_span_of(reply), SPAN("writeErrors"));
    cursor_start(errors, list.type == BSON_TYPE_ARRAY ? list.bytes : EMPTY_DOCUMENT);
}

bool transaction_errors_next(struct cursor *errors, size_t *statement, bson_error_t *error)
{
    struct server_bulk_error found;
    if (!server_bulk_errors_next(errors, &found))
        return false;
    *statement = (size_t)found.index;
    bson_set_error(error, MONGOC_ERROR_SERVER, (uint32_t)found.code, "%s", found.message);
    return true;
}
