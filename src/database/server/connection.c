/* Connects to MongoDB. */
#include "database/server/server.h"

#define DEFAULT_DATABASE "test" /* as in mongosh */

/* libmongoc cannot start again after its cleanup, so that waits for the end of the process. */
static void start_driver(void)
{
    static bool has_started;
    if (has_started)
        return;
    has_started = true;
    mongoc_init();
    mongoc_log_set_handler(NULL, NULL); /* its warnings quote the URI */
    atexit(mongoc_cleanup);
}

static bool any_member_answers(const mongoc_uri_t *uri)
{
    mongoc_client_t *client = mongoc_client_new_from_uri(uri);
    if (!client)
        return false;
    mongoc_read_prefs_t *any = mongoc_read_prefs_new(MONGOC_READ_NEAREST);
    bson_error_t ignored; /* the first request will meet it again */
    mongoc_server_description_t *member = mongoc_client_select_server(client, false, any, &ignored);
    bool answers = member != NULL;
    mongoc_server_description_destroy(member);
    mongoc_read_prefs_destroy(any);
    mongoc_client_destroy(client);
    return answers;
}

static mongoc_client_t *new_client(mongoc_uri_t *uri, struct failure *failure)
{
    /* A client that keeps looking for a server rides out a failover, but would also take half a
     * minute to report a mistyped host. It cannot change its mind later, so another looks first. */
    if (!mongoc_uri_has_option(uri, MONGOC_URI_SERVERSELECTIONTRYONCE) && any_member_answers(uri))
        mongoc_uri_set_option_as_bool(uri, MONGOC_URI_SERVERSELECTIONTRYONCE, false);

    bson_error_t error = {0};
    mongoc_client_t *client = mongoc_client_new_from_uri_with_error(uri, &error);
    if (client)
        mongoc_client_set_error_api(client, MONGOC_ERROR_API_VERSION_2);
    else
        server_failed(&error, failure);
    return client;
}

static bool has_lost_a_member(const mongoc_client_t *client)
{
    size_t count;
    mongoc_server_description_t **members = mongoc_client_get_server_descriptions(client, &count);
    bool has_lost = count == 0;
    for (size_t i = 0; i < count; i++)
        has_lost |= strcmp(mongoc_server_description_type(members[i]), "Unknown") == 0;
    mongoc_server_descriptions_destroy_all(members, count);
    return has_lost;
}

static void server_close(struct store *store)
{
    /* To end its sessions, the client would wait for a dead server. They expire by themselves. */
    if (has_lost_a_member(client_of(store)))
        mongoc_client_reset(client_of(store));
    mongoc_client_destroy(client_of(store));
    free(store);
}

struct store *server_open(const char *location, const struct store_options *options,
                          struct failure *failure)
{
    static const struct store_methods methods = {
        .insert = server_insert,
        .find = server_find,
        .count = server_count,
        .change = server_change,
        .list = server_list,
        .find_absence = server_find_absence,
        .find_collated_ids = server_find_collated_ids,
        .put_loose_shard_key = server_put_loose_shard_key,
        .close = server_close,
    };
    start_driver();
    mongoc_uri_t *uri = server_read_uri(location, options, failure);
    if (!uri)
        return NULL;
    mongoc_client_t *client = new_client(uri, failure);
    mongoc_uri_destroy(uri);
    if (!client)
        return NULL;

    struct server *server = calloc(1, sizeof *server);
    if (!server) {
        mongoc_client_destroy(client);
        (void)failure_memory(failure);
        return NULL;
    }
    const char *database = mongoc_uri_get_database(mongoc_client_get_uri(client));
    server->client = client;
    server->names_database = database && *database;
    server->store.methods = &methods;
    server->store.database = server->names_database ? database : DEFAULT_DATABASE;
    return &server->store;
}
