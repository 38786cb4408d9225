/* Lends out the clients of a server, and asks what is at their other end. */
#include "database/server/server.h"

mongoc_client_t *server_new_client(const struct server *server, struct failure *failure)
{
    bson_error_t error = {0};
    mongoc_client_t *client = mongoc_client_new_from_uri_with_error(server->uri, &error);
    if (client)
        mongoc_client_set_error_api(client, MONGOC_ERROR_API_VERSION_2);
    else
        server_failed(&error, failure);
    return client;
}

/* libmongoc's own pool would start threads that watch each member, and wait for them at its end. */
mongoc_client_t *server_take_client(struct source *source, struct failure *failure)
{
    struct server *server = (struct server *)source;
    mongoc_client_t *client = live_take_connection(&server->live);
    return client ? client : server_new_client(server, failure);
}

void server_keep_client(struct source *source, mongoc_client_t *client)
{
    live_keep_connection((struct live_source *)source, client);
}

bool server_ask_for_role(mongoc_client_t *client, bool for_writes, enum server_role *role,
                         struct failure *failure)
{
    bson_error_t error;
    const mongoc_read_prefs_t *preference =
        for_writes ? NULL : mongoc_client_get_read_prefs(client);
    mongoc_server_description_t *member =
        mongoc_client_select_server(client, for_writes, preference, &error);
    if (!member)
        return server_failed(&error, failure);
    struct span type = span_of(mongoc_server_description_type(member));
    if (span_is(type, "Mongos") || span_is(type, "LoadBalancer"))
        *role = SERVER_ROUTER;
    else if (span_is(type, "Standalone"))
        *role = SERVER_STANDALONE;
    else
        *role = SERVER_MEMBER;
    mongoc_server_description_destroy(member);
    return true;
}

mongoc_cursor_t *server_find(mongoc_client_t *client, struct collection_name name,
                             const bson_t *filter, const bson_t *options)
{
    mongoc_collection_t *collection =
        mongoc_client_get_collection(client, name.database, name.name);
    mongoc_cursor_t *cursor = mongoc_collection_find_with_opts(collection, filter, options, NULL);
    mongoc_collection_destroy(collection);
    return cursor;
}
