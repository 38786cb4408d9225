/* Update, replace and delete on a server. Only the server compares values here, since under a
 * collation its equality is not ours. */
#include "database/server/bulk.h"

#include "document/builder.h"
#include "document/codes.h"
#include "document/id_rules.h"
#include "document/text/printer.h"

static bool queue_change(struct server_bulk *bulk, const struct change *change, struct span filter)
{
    bson_t selector;
    bson_t document;
    server_view_of(&selector, filter);
    server_view_of(&document, change->document);
    switch (change->kind) {
    case CHANGE_UPDATE:
        return mongoc_bulk_operation_update_one_with_opts(bulk->operation, &selector, &document,
                                                          &bulk->unchecked, &bulk->error);
    case CHANGE_REPLACE:
        return mongoc_bulk_operation_replace_one_with_opts(bulk->operation, &selector, &document,
                                                           &bulk->unchecked, &bulk->error);
    case CHANGE_DELETE_ONE:
        return mongoc_bulk_operation_remove_one_with_opts(bulk->operation, &selector, NULL,
                                                          &bulk->error);
    default:
        return mongoc_bulk_operation_remove_many_with_opts(bulk->operation, &selector, NULL,
                                                           &bulk->error);
    }
}

/* A field of the shard key can be immutable too. */
static bool is_about_immutable_id(const struct server_bulk_error *error)
{
    return error->code == CODE_IMMUTABLE_FIELD &&
           (strstr(error->message, "field '_id'") || strstr(error->message, "The _id field"));
}

static bool judge_change(const struct server_bulk *bulk, enum server_bulk_outcome outcome,
                         const struct change_result *result, struct failure *failure)
{
    if (outcome == SERVER_BULK_NOT_DONE)
        return false;
    if (outcome == SERVER_BULK_CUT_SHORT || outcome == SERVER_BULK_UNKNOWN) {
        failure_within(failure, "the outcome of the last write is unknown");
        return false;
    }

    struct cursor errors;
    struct server_bulk_error error;
    server_bulk_errors_start(&errors, bulk);
    if (!server_bulk_errors_next(&errors, &error)) {
        if (outcome == SERVER_BULK_UNREPLICATED)
            failure_within(failure, "%llu changed on the primary",
                           (unsigned long long)result->modified);
        return outcome == SERVER_BULK_DONE;
    }
    const char *message = is_about_immutable_id(&error) ? ID_RULES_IMMUTABLE : error.message;
    if (outcome == SERVER_BULK_UNREPLICATED) {
        failure_within(failure, "code %d: %s; and also", error.code, message);
        return false;
    }
    return failure_refusal(failure, error.code, "%s", message);
}

static bool run_change(mongoc_client_t *client, struct collection_name name,
                       const struct change *change, struct span filter,
                       struct change_result *result, struct failure *failure)
{
    struct server_bulk bulk;
    server_bulk_start(&bulk, client, name, true);
    enum server_bulk_outcome outcome = SERVER_BULK_NOT_DONE;
    if (queue_change(&bulk, change, filter))
        outcome = server_bulk_run(&bulk, failure);
    else
        server_failed(&bulk.error, failure);
    uint64_t removed = server_bulk_count(&bulk, "nRemoved");
    *result = (struct change_result){server_bulk_count(&bulk, "nMatched") + removed,
                                     server_bulk_count(&bulk, "nModified") + removed};
    bool ok = judge_change(&bulk, outcome, result, failure);
    server_bulk_free(&bulk);
    return ok;
}

/* The first matches of a filter, in _id order. */
struct first_matches {
    int count;               /* at most 2 */
    struct buffer same_id;   /* {_id: {$eq: ...}}, for the first */
    struct value_excerpt id; /* of the first */
};

static void note_match(struct first_matches *matches, struct span document)
{
    if (matches->count++ > 0)
        return;
    struct value id = document_get(document, SPAN("_id"));
    if (!id.type)
        id = NULL_VALUE; /* a time series needs none */
    matches->id = value_excerpt(id);
    size_t filter = build_begin(&matches->same_id);
    size_t condition = build_begin_field(&matches->same_id, BSON_TYPE_DOCUMENT, SPAN("_id"));
    build_field(&matches->same_id, SPAN("$eq"), id);
    build_end_document(&matches->same_id, condition);
    build_end_document(&matches->same_id, filter);
}

/* Sees what a write would see, whatever read preference and read concern the URI has. */
static bool find_matches(mongoc_client_t *client, struct collection_name name, struct span filter,
                         struct first_matches *matches, struct failure *failure)
{
    bson_t *options = BCON_NEW("sort", "{", "_id", BCON_INT32(1), "}", "limit", BCON_INT64(2),
                               "projection", "{", "_id", BCON_INT32(1), "}", "readConcern", "{",
                               "level", MONGOC_READ_CONCERN_LEVEL_LOCAL, "}");
    mongoc_read_prefs_t *primary = mongoc_read_prefs_new(MONGOC_READ_PRIMARY);
    mongoc_collection_t *collection =
        mongoc_client_get_collection(client, name.database, name.name);
    bson_t view;
    mongoc_cursor_t *cursor = mongoc_collection_find_with_opts(
        collection, server_view_of(&view, filter), options, primary);

    for (const bson_t *document; mongoc_cursor_next(cursor, &document);)
        note_match(matches, server_span_of(document));
    bson_error_t error;
    bool has_failed = mongoc_cursor_error(cursor, &error);

    mongoc_cursor_destroy(cursor);
    mongoc_collection_destroy(collection);
    mongoc_read_prefs_destroy(primary);
    bson_destroy(options);
    return !has_failed || server_failed(&error, failure);
}

/* A time series or a view may repeat an _id, and the server never takes that for one document.
 * If the server will not tell, the answer is the cautious one. */
static bool may_repeat_ids(mongoc_client_t *client, struct collection_name name)
{
    bson_t *options = BCON_NEW("filter", "{", "name", BCON_UTF8(name.name), "type", "{", "$ne",
                               "collection", "}", "}", "authorizedCollections", BCON_BOOL(true));
    mongoc_database_t *database = mongoc_client_get_database(client, name.database);
    char **names = mongoc_database_get_collection_names_with_opts(database, options, NULL);
    bool is_listed = names && names[0];
    bson_strfreev(names);
    mongoc_database_destroy(database);
    bson_destroy(options);
    return is_listed;
}

/* Given an _id, MongoDB changes a match on every shard, and reports one. */
static bool check_for_copies(mongoc_client_t *client, struct collection_name name,
                             struct span pinned_filter, struct failure *failure)
{
    struct first_matches copies = {0};
    bool ok = find_matches(client, name, pinned_filter, &copies, failure);
    buffer_free(&copies.same_id);
    if (!ok || copies.count < 2 || may_repeat_ids(client, name))
        return ok;

    struct buffer key = {0};
    server_read_loose_shard_key(client, name, &key);
    struct value_excerpt shown = {.text = "fields"};
    if (key.length > 0)
        shown = value_excerpt(document_value(buffer_span(&key)));
    buffer_free(&key);
    return failure_refusal(
        failure, CODE_SHARD_KEY_NOT_FOUND,
        "the filter matches copies of the _id %s on two shards; to pick one, add the "
        "shard key %s to it, or another condition that only one of them meets",
        copies.id.text, shown.text);
}

static bool change_match(mongoc_client_t *client, struct collection_name name,
                         const struct change *change, const struct first_matches *matches,
                         struct change_result *result, struct failure *failure)
{
    /* With no match, the server must still judge the update. */
    if (matches->count == 0)
        return run_change(client, name, change, change->filter, result, failure);

    struct buffer pinned = {0};
    server_join_filters(&pinned, change->filter, buffer_span(&matches->same_id));
    bool ok =
        (matches->count == 1 || check_for_copies(client, name, buffer_span(&pinned), failure)) &&
        run_change(client, name, change, buffer_span(&pinned), result, failure);
    buffer_free(&pinned);
    return ok;
}

static bool change_collection(mongoc_client_t *client, struct collection_name name,
                              const struct change *change, struct change_result *result,
                              struct failure *failure)
{
    if (change->kind == CHANGE_DELETE_MANY)
        return run_change(client, name, change, change->filter, result, failure);

    const int max_attempts = 100;
    for (int attempt = 0; attempt < max_attempts; attempt++) {
        struct first_matches matches = {0};
        bool ok = find_matches(client, name, change->filter, &matches, failure);
        if (ok)
            ok = change_match(client, name, change, &matches, result, failure);
        buffer_free(&matches.same_id);
        bool lost_race = ok && matches.count > 0 && result->matched == 0;
        if (!lost_race)
            return ok;
    }
    return failure_server(
        failure, "other writers keep changing the matching documents; nothing was written");
}

bool server_change(struct source *source, struct collection_name name, const struct change *change,
                   struct change_result *result, struct failure *failure)
{
    mongoc_client_t *client = server_take_client(source, failure);
    if (!client)
        return false;
    bool ok = change_collection(client, name, change, result, failure);
    server_keep_client(source, client);
    return ok;
}
