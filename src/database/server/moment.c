#include "database/server/moment.h"

#include "base/clock.h"
#include "database/server/reader.h"
#include "document/codes.h"
#include "document/path.h"

#define MAJORITY_WAIT_MS 10000
#define MAX_ATTEMPTS 10
#define PATIENCE_MS 20000
#define PAUSE_MS 200

struct server_times {
    uint64_t applied; /* the last change that the member has made */
    uint64_t cluster; /* the latest that it or this client has heard of */
};

static bool ask_for_times(mongoc_client_t *client, struct server_times *times,
                          struct failure *failure)
{
    bson_t *command = BCON_NEW("ping", BCON_INT32(1));
    bson_t reply;
    bson_error_t error;
    bool ok = mongoc_client_command_simple(client, "admin", command,
                                           mongoc_client_get_read_prefs(client), &reply, &error);
    times->applied = moment_of(document_get(server_span_of(&reply), SPAN("operationTime")));
    times->cluster = moment_of(path_get(server_span_of(&reply), SPAN("$clusterTime.clusterTime")));
    bson_destroy(&reply);
    bson_destroy(command);
    return ok || server_failed(&error, failure);
}

/* A URI that asks for less than a majority has seen gets that. */
static bool allows_snapshots(const mongoc_client_t *client)
{
    const char *level = mongoc_read_concern_get_level(mongoc_client_get_read_concern(client));
    return !level || (strcmp(level, MONGOC_READ_CONCERN_LEVEL_LOCAL) != 0 &&
                      strcmp(level, MONGOC_READ_CONCERN_LEVEL_AVAILABLE) != 0);
}

bool moment_take(struct server *server, struct failure *failure)
{
    struct source *source = &server->live.source;
    mongoc_client_t *client = server_take_client(source, failure);
    if (!client)
        return false;
    enum server_role role = SERVER_STANDALONE;
    struct server_times times = {0};
    bool ok = server_ask_for_role(client, false, &role, failure);
    if (ok && role != SERVER_STANDALONE && allows_snapshots(client))
        ok = ask_for_times(client, &times, failure);
    server_keep_client(source, client);
    source->moment = role == SERVER_ROUTER ? times.cluster : times.applied;
    return ok;
}

static bool read_one_document(struct source *source, struct collection_name name,
                              struct failure *failure)
{
    struct server_reader *reader = server_reader_new(source, name, failure);
    if (!reader)
        return false;
    bson_t filter = BSON_INITIALIZER;
    bson_t *options = BCON_NEW("limit", BCON_INT32(1), "maxTimeMS", BCON_INT32(MAJORITY_WAIT_MS));
    server_reader_find(reader, name, &filter, options);
    struct batch batch = {0};
    bool ok = reader_next(&reader->reader, &batch, failure) != STEP_FAILED;
    batch_free(&batch);
    reader_close(&reader->reader);
    bson_destroy(options);
    return ok;
}

void moment_try(struct server *server)
{
    struct source *source = &server->live.source;
    const struct collection *plain = NULL;
    for (size_t i = 0; !plain && i < listing_count(&source->listing); i++) {
        if (listing_at(&source->listing, i)->kind == COLLECTION_PLAIN)
            plain = listing_at(&source->listing, i);
    }
    struct failure failure;
    if (!source->moment || !plain || read_one_document(source, plain->name, &failure))
        return;
    /* Servers before 5.0 refuse, and a set that has lost its majority never reaches the moment. Any
     * other failure is left to the reading, which may not even want this collection. */
    bool is_refused = failure.kind == FAILURE_REFUSAL && failure.code != CODE_UNAUTHORIZED;
    if (!is_refused && failure.code != CODE_MAX_TIME_EXPIRED)
        return;
    source->moment = 0;
    failure_within(&failure, "the server cannot be read at one moment");
    if (server->on_note)
        server->on_note(failure.message);
}

bool moment_after_all_reads(struct server *server, uint64_t *time, struct failure *failure)
{
    *time = server->live.source.moment;
    FOR_EACH (client, &server->live.idle) {
        struct server_times times;
        struct read_attempts attempts = {0};
        while (!ask_for_times(*client, &times, failure)) {
            if (!read_attempts_go_on(&attempts, failure))
                return false;
        }
        *time = times.cluster > *time ? times.cluster : *time;
    }
    return true;
}

bool moment_is_gone(const struct failure *failure)
{
    return failure->kind == FAILURE_SERVER &&
           (failure->code == CODE_SNAPSHOT_TOO_OLD || failure->code == CODE_SNAPSHOT_UNAVAILABLE ||
            failure->code == CODE_STALE_CHUNK_HISTORY);
}

bool read_attempts_go_on(struct read_attempts *attempts, const struct failure *failure)
{
    if (attempts->count++ == 0)
        attempts->first_failure_ms = clock_monotonic_ms();
    if (failure->kind != FAILURE_SERVER || moment_is_gone(failure) ||
        attempts->count == MAX_ATTEMPTS ||
        clock_monotonic_ms() - attempts->first_failure_ms > PATIENCE_MS)
        return false;
    clock_sleep_ms(PAUSE_MS * (attempts->count - 1));
    return true;
}
