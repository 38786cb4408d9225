/* A server finishes a command whose client has died. So a killed run may still be writing: a batch
 * on a standalone, or a commit elsewhere. */
#include "database/server/transaction.h"

#include "base/clock.h"

/* Appends a document {opid} for each such command. */
static bool list_writers(struct buffer *found, mongoc_client_t *client, bool of_all_users,
                         struct failure *failure)
{
    const char *application = mongoc_uri_get_appname(mongoc_client_get_uri(client));
    bson_t *operations = BCON_NEW("allUsers", BCON_BOOL(of_all_users), "localOps", BCON_BOOL(true));
    bson_t *batch = BCON_NEW("command.comment", TRANSACTION_COMMENT);
    bson_t *commit =
        BCON_NEW("command.commitTransaction", BCON_INT32(1), "appName", BCON_UTF8(application));
    bson_t *filter = BCON_NEW("$or", "[", BCON_DOCUMENT(batch), BCON_DOCUMENT(commit), "]");
    bson_t *pipeline = BCON_NEW("pipeline", "[", "{", "$currentOp", BCON_DOCUMENT(operations), "}",
                                "{", "$match", BCON_DOCUMENT(filter), "}", "{", "$project", "{",
                                "opid", BCON_BOOL(true), "}", "}", "]");
    bson_t *options = BCON_NEW("readConcern", "{", "level", MONGOC_READ_CONCERN_LEVEL_LOCAL, "}");
    mongoc_database_t *admin = mongoc_client_get_database(client, "admin");
    found->length = 0;
    bool ok =
        server_read_all(mongoc_database_aggregate(admin, pipeline, options, NULL), found, failure);
    mongoc_database_destroy(admin);
    bson_destroy(options);
    bson_destroy(pipeline);
    bson_destroy(filter);
    bson_destroy(commit);
    bson_destroy(batch);
    bson_destroy(operations);
    return ok;
}

static bool have_one_in_common(struct span earlier, struct span later)
{
    while (earlier.length > 0) {
        struct span operation = document_take(&earlier);
        for (struct span rest = later; rest.length > 0;) {
            if (span_equal(operation, document_take(&rest)))
                return true;
        }
    }
    return false;
}

/* Commands that start later are those of a run that lives, and are not waited for. */
static bool outlast(const struct server *server, mongoc_client_t *client, bool of_all_users,
                    struct failure *failure)
{
    struct buffer first = {0};
    struct buffer latest = {0};
    int64_t start_ms = clock_monotonic_ms();
    bool has_told = !server->on_note;
    bool ok = list_writers(&first, client, of_all_users, failure);
    for (bool is_running = ok && first.length > 0; is_running;) {
        clock_sleep_ms(TRANSACTION_PAUSE_MS);
        ok = list_writers(&latest, client, of_all_users, failure);
        is_running = ok && have_one_in_common(buffer_span(&first), buffer_span(&latest));
        int64_t waited_ms = clock_monotonic_ms() - start_ms;
        if (is_running && waited_ms >= TRANSACTION_PATIENCE_MS)
            ok = is_running = failure_server(
                failure, "the server has been busy with an earlier run's changes for %d seconds",
                TRANSACTION_PATIENCE_MS / 1000);
        if (is_running && waited_ms >= TRANSACTION_QUIET_WAIT_MS && !has_told) {
            server->on_note("waiting for the server to finish an earlier run's changes");
            has_told = true;
        }
    }
    buffer_free(&first);
    buffer_free(&latest);
    return ok;
}

static void read_from_primary(struct server *server)
{
    mongoc_read_prefs_t *primary = mongoc_read_prefs_new(MONGOC_READ_PRIMARY);
    mongoc_uri_set_read_prefs_t(server->uri, primary);
    for (size_t i = 0; i < server->live.idle.count; i++)
        mongoc_client_set_read_prefs(server->live.idle.items[i], primary);
    mongoc_read_prefs_destroy(primary);
}

bool server_await_writes(struct source *source, struct failure *failure)
{
    struct server *server = (struct server *)source;
    read_from_primary(server);
    mongoc_client_t *client = server_take_client(source, failure);
    if (!client)
        return false;
    /* It takes a privilege to see the operations of other users, and a shared host may
     * show none. */
    bool ok = outlast(server, client, true, failure);
    if (!ok && failure->kind == FAILURE_REFUSAL)
        ok = outlast(server, client, false, failure) || failure->kind == FAILURE_REFUSAL;
    server_keep_client(source, client);
    return ok;
}
