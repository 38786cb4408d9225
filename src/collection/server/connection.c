/* Connects to MongoDB. No message may show any part of the URI, since it can hold a password. */
#include "collection/server/server.h"

#define CONNECT_TIMEOUT_MS 4000
#define DEFAULT_DATABASE "test" /* as in mongosh */

bool server_failed(const bson_error_t *error, struct failure *failure)
{
    if (error->domain == MONGOC_ERROR_SERVER)
        return refuse(failure, (int)error->code, "%s", error->message);
    const char *what =
        error->domain == MONGOC_ERROR_SERVER_SELECTION    ? "cannot reach the MongoDB server"
        : error->code == MONGOC_ERROR_CLIENT_AUTHENTICATE ? "cannot log in to the MongoDB server"
                                                          : "the MongoDB server failed";
    return fail(failure, "%s: %s", what, error->message);
}

/* With a bare @, / or ? in it, part of a password would be taken for a host, and be shown as one.
 */
static bool credentials_are_clear(const char *uri)
{
    const char *rest = strstr(uri, "://") + strlen("://");
    const char *at = strrchr(rest, '@');
    return !at || at == rest + strcspn(rest, "@/?");
}

static mongoc_uri_t *parse_uri(const char *text, struct failure *failure)
{
    mongoc_uri_t *uri = credentials_are_clear(text) ? mongoc_uri_new_with_error(text, NULL) : NULL;
    if (!uri) {
        failure_set(
            failure, 0,
            "the URI is not valid: its scheme is mongodb or mongodb+srv, then come "
            "[USER:PASSWORD@]HOST[:PORT]/DATABASE, with any other @ : / ? or %% percent-encoded");
        return NULL;
    }
    if (!mongoc_uri_has_option(uri, MONGOC_URI_CONNECTTIMEOUTMS))
        mongoc_uri_set_option_as_int32(uri, MONGOC_URI_CONNECTTIMEOUTMS, CONNECT_TIMEOUT_MS);
    if (mongoc_write_concern_is_acknowledged(mongoc_uri_get_write_concern(uri)))
        return uri;
    failure_set(failure, 0,
                "the URI has w=0, with which the server would not say what it did; remove that");
    mongoc_uri_destroy(uri);
    return NULL;
}

static mongoc_client_t *new_client(const char *text, struct failure *failure)
{
    mongoc_uri_t *uri = parse_uri(text, failure);
    if (!uri)
        return NULL;
    bson_error_t error = {0};
    mongoc_client_t *client = mongoc_client_new_from_uri_with_error(uri, &error);
    mongoc_uri_destroy(uri);
    if (client)
        mongoc_client_set_error_api(client, MONGOC_ERROR_API_VERSION_2);
    else
        server_failed(&error, failure);
    return client;
}

static void server_close(struct store *store)
{
    mongoc_client_destroy(client_of(store));
    free(store);
    mongoc_cleanup();
}

struct store *server_open(const char *uri, struct failure *failure)
{
    static const struct store_methods methods = {
        server_insert, server_find, server_count,
        server_change, server_list, server_put_loose_shard_key,
        server_close,
    };
    struct server *server = calloc(1, sizeof *server);
    if (!server) {
        failure_set(failure, 0, "out of memory");
        return NULL;
    }
    mongoc_init();
    mongoc_log_set_handler(NULL, NULL); /* its warnings quote the URI */
    server->client = new_client(uri, failure);
    if (!server->client) {
        server_close(&server->store);
        return NULL;
    }
    const char *database = mongoc_uri_get_database(mongoc_client_get_uri(server->client));
    server->names_database = database && *database;
    server->store =
        (struct store){&methods, server->names_database ? database : DEFAULT_DATABASE, false};
    return &server->store;
}
