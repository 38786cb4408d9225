/* Opens and closes a server as a source. */
#include "database/server/snapshot.h"

#define DEFAULT_DATABASE "test" /* as in mongosh */

/* libmongoc cannot start again after its cleanup, so that waits for the end of the process. */
static void start_driver(void)
{
    static bool has_started;
    if (has_started)
        return;
    has_started = true;
    memory_keep_blocks(4 * SERVER_REPLY_BYTES);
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

static void disconnect(void *client)
{
    mongoc_client_destroy(client);
}

/* To end its sessions, each client would wait for a dead server, though only one may have seen it
 * die. They expire by themselves. */
static void abandon_sessions_if_lost(struct server *server)
{
    bool has_lost = false;
    FOR_EACH (client, &server->live.idle)
        has_lost |= has_lost_a_member(*client);
    for (size_t i = 0; has_lost && i < server->live.idle.count; i++)
        mongoc_client_reset(server->live.idle.items[i]);
}

static void server_close(struct source *source)
{
    struct server *server = (struct server *)source;
    snapshot_drop(server);
    abandon_sessions_if_lost(server);
    live_free(&server->live);
    mongoc_uri_destroy(server->uri);
    array_free(&server->ranges);
    buffer_free(&server->bounds);
    buffer_free(&server->identity);
    array_free(&server->write_counts);
}

static bool prepare(struct server *server, const char *uri, const struct source_options *options,
                    struct failure *failure)
{
    server->uri = server_read_uri(uri, options, failure);
    if (!server->uri)
        return false;
    server->on_note = options->on_note;
    server->takes_any_order = options->takes_any_order;
    const char *database = mongoc_uri_get_database(server->uri);
    server->names_database = database && *database;
    server->live.source.database = server->names_database ? database : DEFAULT_DATABASE;

    /* A client that keeps looking for a server rides out a failover, but would also take half a
     * minute to report a mistyped host. It cannot change its mind later, so another looks first. */
    if (!mongoc_uri_has_option(server->uri, MONGOC_URI_SERVERSELECTIONTRYONCE) &&
        any_member_answers(server->uri))
        mongoc_uri_set_option_as_bool(server->uri, MONGOC_URI_SERVERSELECTIONTRYONCE, false);

    /* Some faults of a URI show only when a client is made. */
    mongoc_client_t *client = server_take_client(&server->live.source, failure);
    if (!client)
        return false;
    server_keep_client(&server->live.source, client);
    return true;
}

struct source *server_open(const char *uri, const struct source_options *options,
                           struct failure *failure)
{
    static const struct source_methods methods = {
        .list = snapshot_list,
        .plan = snapshot_plan,
        .read = snapshot_read,
        .close = server_close,
    };
    static const struct live_methods live_methods = {
        .query = server_query,
        .count = server_count,
        .query_collated_ids = server_query_collated_ids,
        .find_absence = server_find_absence,
        .append_loose_shard_key = server_append_loose_shard_key,
        .check_unwritten = server_check_unwritten,
        .insert = server_insert,
        .change = server_change,
        .apply = server_apply,
        .await_writes = server_await_writes,
        .drop_if_empty = server_drop_if_empty,
        .has_transactions = server_has_transactions,
        .append_identity = server_append_identity,
    };
    start_driver();
    struct server *server = xcalloc(1, sizeof *server);
    live_init(&server->live, &live_methods, disconnect);
    struct source *source = &server->live.source;
    source_init(source, &methods, SOURCE_SERVER);
    if (!prepare(server, uri, options, failure)) {
        source_close(source);
        return NULL;
    }
    return source;
}
