/* Settles groups in transactions. A transaction that fails is tried again with half as many, which
 * both slips past other writers and singles out a group that the server refuses. */
#include "database/server/transaction.h"

#include "base/clock.h"
#include "document/codes.h"

#define SLOW_TRANSACTION_MS 2000 /* other writers wait for a transaction, so it is kept short */

struct server_applier {
    struct server *server;
    struct transaction transaction;
    bool is_router;
    size_t limit;        /* of groups in the next transaction */
    int64_t progress_ms; /* when a group was last settled */
    bool has_told_of_wait;
};

/* ---- Collections */

static bool has_validator(struct span options)
{
    struct value validator = document_get(options, SPAN("validator"));
    return validator.type == BSON_TYPE_DOCUMENT && !span_equal(validator.bytes, EMPTY_DOCUMENT);
}

static void note_entry(struct transaction_collection *collection, struct span entry)
{
    collection->exists = true;
    struct value options = document_get(entry, SPAN("options"));
    if (options.type != BSON_TYPE_DOCUMENT)
        return;
    collection->has_collation = document_get(options.bytes, SPAN("collation")).type != TYPE_MISSING;
    collection->bypasses_validation = has_validator(options.bytes);
}

static bool describe(struct server_applier *applier, struct transaction_collection *collection,
                     struct failure *failure)
{
    struct transaction *transaction = &applier->transaction;
    bson_t *options = BCON_NEW("filter", "{", "name", BCON_UTF8(collection->name.name), "}");
    mongoc_database_t *database =
        mongoc_client_get_database(transaction->client, collection->name.database);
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
        return transaction_failed(transaction, &error, NULL, failure);
    if (applier->is_router)
        server_read_shard_key(transaction->client, collection->name, &collection->shard_key);
    return true;
}

/* A transaction that spans shards, or reads a snapshot, cannot do this. */
static bool create(struct transaction *transaction, struct transaction_collection *collection,
                   struct failure *failure)
{
    bson_t *command = BCON_NEW("create", BCON_UTF8(collection->name.name));
    bson_t *options = BCON_NEW("writeConcern", "{", "w", "majority", "wtimeout",
                               BCON_INT32(TRANSACTION_WAIT_MS), "}");
    bson_error_t error;
    collection->exists =
        mongoc_client_write_command_with_opts(transaction->client, collection->name.database,
                                              command, options, NULL, &error) ||
        (error.domain == MONGOC_ERROR_SERVER && error.code == CODE_NAMESPACE_EXISTS);
    bson_destroy(options);
    bson_destroy(command);
    return collection->exists || transaction_failed(transaction, &error, NULL, failure);
}

/* NULL on failure. */
static struct transaction_collection *learn_collection(struct server_applier *applier,
                                                       struct collection_name name,
                                                       struct failure *failure)
{
    struct transaction *transaction = &applier->transaction;
    size_t number = transaction_find_collection(transaction, name);
    if (number < transaction->collections.count)
        return &transaction->collections.items[number];

    array_push(&transaction->collections, (struct transaction_collection){.name = name});
    if (describe(applier, array_last(&transaction->collections), failure))
        return array_last(&transaction->collections);
    transaction->collections.count--;
    return NULL;
}

static bool prepare_collection(struct server_applier *applier, const struct document_change *change,
                               struct failure *failure)
{
    struct transaction_collection *collection = learn_collection(applier, change->name, failure);
    if (!collection)
        return false;
    return collection->exists || change->before.length > 0 ||
           create(&applier->transaction, collection, failure);
}

/* Returns whether that changes anything. A user who may not bypass validation can still make the
 * changes that pass it. */
static bool stop_bypassing_validation(struct transaction *transaction)
{
    bool bypassed = false;
    for (size_t i = 0; i < transaction->collections.count; i++) {
        bypassed |= transaction->collections.items[i].bypasses_validation;
        transaction->collections.items[i].bypasses_validation = false;
    }
    return bypassed;
}

/* ---- Transactions */

static size_t size_of(const struct atomic_group *group)
{
    size_t size = 0;
    for (size_t i = 0; i < group->change_count; i++)
        size += group->changes[i].before.length + group->changes[i].after.length;
    return size;
}

static bool run_transaction(struct server_applier *applier, const struct atomic_group *groups,
                            size_t count, struct failure *failure)
{
    struct transaction *transaction = &applier->transaction;
    transaction->groups = groups;
    transaction->is_transient = false;
    size_t size = size_of(groups);
    for (transaction->count = 1; transaction->count < count && transaction->count < applier->limit;
         transaction->count++) {
        size += size_of(&groups[transaction->count]);
        if (size > TRANSACTION_MAX_SIZE)
            break;
    }

    for (size_t i = 0; i < transaction->count; i++) {
        for (size_t n = 0; n < groups[i].change_count; n++) {
            if (!prepare_collection(applier, &groups[i].changes[n], failure))
                return false;
        }
        for (size_t n = 0; n < groups[i].guard_count; n++) {
            if (!learn_collection(applier, groups[i].guards[n].name, failure))
                return false;
        }
    }
    if (!transaction->session)
        return transaction_run_standalone(transaction, failure);
    return transaction_run_in_session(transaction, applier->progress_ms + TRANSACTION_PATIENCE_MS,
                                      failure);
}

static bool wait_to_retry(struct server_applier *applier, struct failure *failure)
{
    int64_t waited_ms = clock_monotonic_ms() - applier->progress_ms;
    if (waited_ms >= TRANSACTION_PATIENCE_MS) {
        failure->kind = FAILURE_SERVER;
        failure_within(failure, "no change got through for %d seconds",
                       TRANSACTION_PATIENCE_MS / 1000);
        return false;
    }
    if (waited_ms >= TRANSACTION_QUIET_WAIT_MS && !applier->has_told_of_wait &&
        applier->server->on_note) {
        applier->has_told_of_wait = true;
        applier->server->on_note(
            failure->code == CODE_WRITE_CONFLICT
                ? "waiting for another transaction; one from a run that was cut short ends within "
                  "90 seconds"
                : "waiting for the server to take changes again");
    }
    if (applier->transaction.count == 1)
        clock_sleep_ms(waited_ms < TRANSACTION_PAUSE_MS ? (int)waited_ms : TRANSACTION_PAUSE_MS);
    return true;
}

/* After a transaction has failed, tells whether another is worth trying. */
static bool may_retry(struct server_applier *applier, struct failure *failure)
{
    struct transaction *transaction = &applier->transaction;
    applier->limit = (transaction->count + 1) / 2;
    if (transaction->is_transient)
        return wait_to_retry(applier, failure);
    if (failure->kind != FAILURE_REFUSAL)
        return false;
    if (failure->code == CODE_UNAUTHORIZED)
        return stop_bypassing_validation(transaction);
    return transaction->count > 1;
}

static bool settle(struct server_applier *applier, struct atomic_group *groups, size_t count,
                   struct failure *failure)
{
    struct transaction *transaction = &applier->transaction;
    applier->limit = TRANSACTION_MAX_GROUPS;
    applier->progress_ms = clock_monotonic_ms();
    while (count > 0) {
        int64_t start_ms = clock_monotonic_ms();
        if (!run_transaction(applier, groups, count, failure)) {
            if (transaction->count == 1 && !transaction->is_transient &&
                transaction_blames_document(failure))
                transaction->outcomes[0] = ATOMIC_BLOCKED;
            else if (may_retry(applier, failure))
                continue;
            else
                return false;
        }
        for (size_t i = 0; i < transaction->count; i++) {
            bool may_be_ours =
                transaction->outcomes[i] == ATOMIC_WAS_DONE && transaction->has_lost_reply;
            groups[i].outcome = may_be_ours ? ATOMIC_DONE : transaction->outcomes[i];
        }
        groups += transaction->count;
        count -= transaction->count;

        applier->progress_ms = clock_monotonic_ms();
        bool was_slow = applier->progress_ms - start_ms > SLOW_TRANSACTION_MS;
        size_t limit = was_slow ? (transaction->count + 1) / 2 : 2 * applier->limit;
        applier->limit = limit < TRANSACTION_MAX_GROUPS ? limit : TRANSACTION_MAX_GROUPS;
    }
    return true;
}

static bool needs_transaction(const struct atomic_group *group)
{
    const struct document_change *change = group->changes;
    return group->change_count != 1 ||
           (change->before.length > 0 && change->after.length > 0 && !change_keeps_id(change));
}

static bool start(struct server_applier *applier, const struct atomic_group *groups, size_t count,
                  struct failure *failure)
{
    struct transaction *transaction = &applier->transaction;
    enum server_role role;
    if (!server_ask_for_role(transaction->client, true, &role, failure))
        return false;
    applier->is_router = role == SERVER_ROUTER;
    if (role != SERVER_STANDALONE) {
        bson_error_t error;
        transaction->session = mongoc_client_start_session(transaction->client, NULL, &error);
        return transaction->session || server_failed(&error, failure);
    }
    for (size_t i = 0; i < count; i++) {
        if (needs_transaction(&groups[i]))
            return failure_request(failure,
                                   "a standalone server has no transactions, which it takes to "
                                   "move a document or to give it a new _id");
    }
    return true;
}

bool server_apply(struct source *source, struct atomic_group *groups, size_t count,
                  struct failure *failure)
{
    for (size_t i = 0; i < count; i++)
        groups[i].outcome = ATOMIC_PENDING;
    struct server_applier applier = {.server = (struct server *)source};
    struct transaction *transaction = &applier.transaction;
    transaction->client = server_take_client(source, failure);
    if (!transaction->client)
        return false;
    bool ok = start(&applier, groups, count, failure);
    if (ok)
        ok = settle(&applier, groups, count, failure);

    for (size_t i = 0; i < transaction->collections.count; i++) {
        buffer_free(&transaction->collections.items[i].shard_key);
        buffer_free(&transaction->collections.items[i].found);
    }
    array_free(&transaction->collections);
    array_free(&transaction->targets);
    simulation_free(&transaction->simulation);
    mongoc_client_session_destroy(transaction->session);
    server_keep_client(source, transaction->client);
    return ok;
}

bool server_has_transactions(struct source *source, bool *has_them, struct failure *failure)
{
    mongoc_client_t *client = server_take_client(source, failure);
    if (!client)
        return false;
    enum server_role role;
    bool ok = server_ask_for_role(client, true, &role, failure);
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

/* If the server refuses, as for one that is gone or that this user may not drop, no data
 * is amiss. */
bool server_drop_if_empty(struct source *source, struct collection_name name,
                          struct failure *failure)
{
    struct query any = query_for(EMPTY_DOCUMENT, 1);
    uint64_t count;
    if (!server_count(source, name, &any, &count, failure))
        return false;
    return count > 0 || drop(source, name, failure) || failure->kind == FAILURE_REFUSAL;
}
