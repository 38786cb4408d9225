/* Settles exchanges in rounds. A round that fails is tried again with half as many, which both
 * slips past other writers and singles out an exchange that the server refuses. */
#include "database/server/round.h"

#include "base/clock.h"
#include "document/codes.h"

#define SLOW_ROUND_MS 2000 /* other writers wait for a transaction, so it is kept short */

struct exchanger {
    struct server *server;
    struct round round;
    struct buffer collections;
    bool is_router;
    size_t limit;        /* of exchanges in the next round */
    int64_t progress_ms; /* when an exchange was last settled */
    bool has_told_of_wait;
};

/* ---- Collections */

static bool has_validator(struct span options)
{
    struct value validator = document_get(options, SPAN("validator"));
    return validator.type == BSON_TYPE_DOCUMENT && !span_equal(validator.bytes, EMPTY_DOCUMENT);
}

static void note_entry(struct round_collection *collection, struct span entry)
{
    collection->exists = true;
    struct value options = document_get(entry, SPAN("options"));
    if (options.type != BSON_TYPE_DOCUMENT)
        return;
    collection->has_collation = document_get(options.bytes, SPAN("collation")).type != TYPE_MISSING;
    collection->bypasses_validation = has_validator(options.bytes);
}

static bool describe(struct exchanger *exchanger, struct round_collection *collection,
                     struct failure *failure)
{
    struct round *round = &exchanger->round;
    bson_t *options = BCON_NEW("filter", "{", "name", BCON_UTF8(collection->name.name), "}");
    mongoc_database_t *database =
        mongoc_client_get_database(round->client, collection->name.database);
    mongoc_cursor_t *cursor = mongoc_database_find_collections_with_opts(database, options);
    for (const bson_t *entry; mongoc_cursor_next(cursor, &entry);)
        note_entry(collection, server_span_of(entry));
    bson_error_t error;
    bool failed = mongoc_cursor_error(cursor, &error);
    mongoc_cursor_destroy(cursor);
    mongoc_database_destroy(database);
    bson_destroy(options);

    if (failed && error.domain == MONGOC_ERROR_SERVER && error.code == CODE_UNAUTHORIZED)
        collection->exists = collection->has_collation = true; /* for all that we may know */
    else if (failed)
        return round_failed(round, &error, NULL, failure);
    if (exchanger->is_router)
        server_read_shard_key(round->client, collection->name, &collection->shard_key);
    return buffer_check(&collection->shard_key, failure);
}

/* A transaction that spans shards, or reads a snapshot, cannot do this. */
static bool create(struct round *round, struct round_collection *collection,
                   struct failure *failure)
{
    bson_t *command = BCON_NEW("create", BCON_UTF8(collection->name.name));
    bson_t *options =
        BCON_NEW("writeConcern", "{", "w", "majority", "wtimeout", BCON_INT32(ROUND_WAIT_MS), "}");
    bson_error_t error;
    collection->exists =
        mongoc_client_write_command_with_opts(round->client, collection->name.database, command,
                                              options, NULL, &error) ||
        (error.domain == MONGOC_ERROR_SERVER && error.code == CODE_NAMESPACE_EXISTS);
    bson_destroy(options);
    bson_destroy(command);
    return collection->exists || round_failed(round, &error, NULL, failure);
}

/* NULL on failure. */
static struct round_collection *
learn_collection(struct exchanger *exchanger, struct collection_name name, struct failure *failure)
{
    struct round *round = &exchanger->round;
    size_t number = round_find_collection(round, name);
    if (number < round->collection_count)
        return &round->collections[number];

    struct round_collection added = {.name = name};
    bool ok = describe(exchanger, &added, failure);
    if (ok)
        buffer_add(&exchanger->collections, &added, sizeof added);
    if (!ok || !buffer_check(&exchanger->collections, failure)) {
        buffer_free(&added.shard_key);
        return NULL;
    }
    round->collections = BUFFER_ITEMS(exchanger->collections, struct round_collection);
    return &round->collections[round->collection_count++];
}

static bool prepare_collection(struct exchanger *exchanger, const struct swap *swap,
                               struct failure *failure)
{
    struct round_collection *collection = learn_collection(exchanger, swap->name, failure);
    if (!collection)
        return false;
    return collection->exists || swap->before.length > 0 ||
           create(&exchanger->round, collection, failure);
}

/* Returns whether that changes anything. A user who may not bypass validation can still make the
 * changes that pass it. */
static bool stop_bypassing_validation(struct round *round)
{
    bool bypassed = false;
    for (size_t i = 0; i < round->collection_count; i++) {
        bypassed |= round->collections[i].bypasses_validation;
        round->collections[i].bypasses_validation = false;
    }
    return bypassed;
}

/* ---- Rounds */

static size_t size_of(const struct exchange *exchange)
{
    size_t size = 0;
    for (size_t i = 0; i < exchange->swap_count; i++)
        size += exchange->swaps[i].before.length + exchange->swaps[i].after.length;
    return size;
}

static bool run_round(struct exchanger *exchanger, const struct exchange *exchanges, size_t count,
                      struct failure *failure)
{
    struct round *round = &exchanger->round;
    round->exchanges = exchanges;
    round->is_transient = false;
    size_t size = size_of(exchanges);
    for (round->count = 1; round->count < count && round->count < exchanger->limit;
         round->count++) {
        size += size_of(&exchanges[round->count]);
        if (size > ROUND_MAX_SIZE)
            break;
    }

    for (size_t i = 0; i < round->count; i++) {
        for (size_t n = 0; n < exchanges[i].swap_count; n++) {
            if (!prepare_collection(exchanger, &exchanges[i].swaps[n], failure))
                return false;
        }
    }
    if (!round->session)
        return round_run_guarded(round, failure);
    return round_run_in_transaction(round, exchanger->progress_ms + ROUND_PATIENCE_MS, failure);
}

static bool wait_to_retry(struct exchanger *exchanger, struct failure *failure)
{
    int64_t waited_ms = clock_monotonic_ms() - exchanger->progress_ms;
    if (waited_ms >= ROUND_PATIENCE_MS) {
        failure->kind = FAILURE_SERVER;
        failure_within(failure, "no change got through for %d seconds", ROUND_PATIENCE_MS / 1000);
        return false;
    }
    if (waited_ms >= ROUND_QUIET_WAIT_MS && !exchanger->has_told_of_wait &&
        exchanger->server->on_note) {
        exchanger->has_told_of_wait = true;
        exchanger->server->on_note(
            failure->code == CODE_WRITE_CONFLICT
                ? "waiting for another transaction; one from a run that was cut short ends within "
                  "90 seconds"
                : "waiting for the server to take changes again");
    }
    if (exchanger->round.count == 1)
        clock_sleep_ms(waited_ms < ROUND_PAUSE_MS ? (int)waited_ms : ROUND_PAUSE_MS);
    return true;
}

/* After a round has failed, tells whether another is worth trying. */
static bool may_retry(struct exchanger *exchanger, struct failure *failure)
{
    struct round *round = &exchanger->round;
    exchanger->limit = (round->count + 1) / 2;
    if (round->is_transient)
        return wait_to_retry(exchanger, failure);
    if (failure->kind != FAILURE_REFUSAL)
        return false;
    if (failure->code == CODE_UNAUTHORIZED)
        return stop_bypassing_validation(round);
    return round->count > 1;
}

static bool settle(struct exchanger *exchanger, struct exchange *exchanges, size_t count,
                   struct failure *failure)
{
    struct round *round = &exchanger->round;
    exchanger->limit = ROUND_MAX_EXCHANGES;
    exchanger->progress_ms = clock_monotonic_ms();
    while (count > 0) {
        int64_t start_ms = clock_monotonic_ms();
        if (!run_round(exchanger, exchanges, count, failure)) {
            if (round->count == 1 && !round->is_transient && round_blames_document(failure))
                round->outcomes[0] = SWAP_BLOCKED;
            else if (may_retry(exchanger, failure))
                continue;
            else
                return false;
        }
        for (size_t i = 0; i < round->count; i++)
            exchanges[i].outcome = round->outcomes[i];
        exchanges += round->count;
        count -= round->count;

        exchanger->progress_ms = clock_monotonic_ms();
        bool was_slow = exchanger->progress_ms - start_ms > SLOW_ROUND_MS;
        size_t limit = was_slow ? (round->count + 1) / 2 : 2 * exchanger->limit;
        exchanger->limit = limit < ROUND_MAX_EXCHANGES ? limit : ROUND_MAX_EXCHANGES;
    }
    return true;
}

static bool needs_transaction(const struct exchange *exchange)
{
    return exchange->swap_count != 1 || !swap_keeps_id(&exchange->swaps[0]);
}

static bool start(struct exchanger *exchanger, const struct exchange *exchanges, size_t count,
                  struct failure *failure)
{
    struct round *round = &exchanger->round;
    enum server_role role;
    if (!server_ask_for_role(round->client, &role, failure))
        return false;
    exchanger->is_router = role == SERVER_ROUTER;
    if (role != SERVER_STANDALONE) {
        bson_error_t error;
        round->session = mongoc_client_start_session(round->client, NULL, &error);
        return round->session || server_failed(&error, failure);
    }
    for (size_t i = 0; i < count; i++) {
        if (needs_transaction(&exchanges[i]))
            return failure_request(failure,
                                   "a standalone server has no transactions, which it takes to "
                                   "move a document or to give it a new _id");
    }
    return true;
}

bool server_exchange(struct source *source, struct exchange *exchanges, size_t count,
                     struct failure *failure)
{
    for (size_t i = 0; i < count; i++)
        exchanges[i].outcome = SWAP_PENDING;
    struct exchanger exchanger = {.server = (struct server *)source};
    struct round *round = &exchanger.round;
    round->client = server_take_client(source, failure);
    if (!round->client)
        return false;
    bool ok = start(&exchanger, exchanges, count, failure);
    if (ok)
        ok = settle(&exchanger, exchanges, count, failure);

    for (size_t i = 0; i < round->collection_count; i++) {
        buffer_free(&round->collections[i].shard_key);
        buffer_free(&round->collections[i].found);
    }
    buffer_free(&exchanger.collections);
    ledger_free(&round->ledger);
    mongoc_client_session_destroy(round->session);
    server_keep_client(source, round->client);
    return ok;
}

bool server_has_transactions(struct source *source, bool *has_them, struct failure *failure)
{
    mongoc_client_t *client = server_take_client(source, failure);
    if (!client)
        return false;
    enum server_role role;
    bool ok = server_ask_for_role(client, &role, failure);
    server_keep_client(source, client);
    *has_them = ok && role != SERVER_STANDALONE;
    return ok;
}

static bool drop(struct source *source, struct collection_name name, struct failure *failure)
{
    mongoc_client_t *client = server_take_client(source, failure);
    if (!client)
        return false;
    mongoc_collection_t *collection =
        mongoc_client_get_collection(client, name.database, name.name);
    bson_error_t error;
    bool ok = mongoc_collection_drop_with_opts(collection, NULL, &error) ||
              server_failed(&error, failure);
    mongoc_collection_destroy(collection);
    server_keep_client(source, client);
    return ok;
}

/* If the server refuses, as for one that is gone or that this user may not drop, no data is amiss.
 */
bool server_drop_if_empty(struct source *source, struct collection_name name,
                          struct failure *failure)
{
    struct query any = query_for(EMPTY_DOCUMENT, 1);
    uint64_t count;
    if (!server_count(source, name, &any, &count, failure))
        return false;
    return count > 0 || drop(source, name, failure) || failure->kind == FAILURE_REFUSAL;
}
