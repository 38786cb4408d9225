/* A transaction on a server that has them. Its reads and writes see one snapshot, and the server
 * fails it if another writer touches a document that it writes. Before it commits, it reads all
 * back, so that nothing that the server would alter or misplace is ever kept. */
#include "database/server/transaction.h"

#include "base/clock.h"
#include "database/server/statement.h"
#include "document/codes.h"

static bool flush(struct transaction *transaction, struct transaction_command *command,
                  struct failure *failure)
{
    if (command->statements.length == 0)
        return true;
    bson_t reply;
    bool ok = transaction_send(transaction, command, &reply, failure);
    struct cursor errors;
    size_t statement;
    bson_error_t error;
    transaction_errors_start(&errors, &reply);
    if (ok && transaction_errors_next(&errors, &statement, &error))
        ok = transaction_failed(transaction, &error, &reply, failure);
    bson_destroy(&reply);
    return ok;
}

static bool goes(const struct simulation_document *document)
{
    return document->was_there && !document->is_there;
}

static bool comes(const struct simulation_document *document)
{
    return !document->was_there && document->is_there;
}

/* The one document under the _id that is chosen, or NULL if there are more or none. */
static const struct simulation_document *
find_only(const struct simulation *simulation, const struct simulation_id *id,
          bool (*is_chosen)(const struct simulation_document *))
{
    const struct simulation_document *only = NULL;
    for (const struct simulation_document *document = simulation_document_at(simulation, id->first);
         document; document = simulation_document_at(simulation, document->next)) {
        if (!is_chosen(document))
            continue;
        if (only)
            return NULL;
        only = document;
    }
    return only;
}

/* Sends what the command has, if a statement of this size might not fit beside it. */
static bool make_room(struct transaction *transaction, struct transaction_command *command,
                      size_t size, struct failure *failure)
{
    return command->statements.length + size <= TRANSACTION_MAX_SIZE ||
           flush(transaction, command, failure);
}

/* Adds the statements of the command's kind that the documents under one _id need. Those that are
 * to be deleted are only added to `gone`. */
static bool add_statements(struct transaction *transaction, struct transaction_command *command,
                           const struct simulation_id *id, struct buffer *gone,
                           struct failure *failure)
{
    const struct simulation *simulation = &transaction->simulation;
    struct span shard_key = buffer_span(&transaction->collections.items[id->collection].shard_key);
    const struct simulation_document *old = find_only(simulation, id, goes);
    const struct simulation_document *fresh = find_only(simulation, id, comes);
    if (old && fresh &&
        value_identical(simulation_id_of(old->bytes), simulation_id_of(fresh->bytes)) &&
        simulation_shares_shard(shard_key, old->bytes, fresh->bytes)) {
        if (command->verb != TRANSACTION_UPDATE)
            return true;
        if (!make_room(transaction, command, fresh->bytes.length, failure))
            return false;
        if (statement_update(&command->statements, old->bytes, fresh->bytes, shard_key))
            command->keeps_empty_timestamps |= statement_has_empty_timestamp(fresh->bytes);
        return true;
    }

    for (const struct simulation_document *document = simulation_document_at(simulation, id->first);
         document; document = simulation_document_at(simulation, document->next)) {
        if (command->verb == TRANSACTION_DELETE && goes(document))
            buffer_add_span(gone, document->bytes);
        if (command->verb != TRANSACTION_INSERT || !comes(document))
            continue;
        if (!make_room(transaction, command, document->bytes.length, failure))
            return false;
        buffer_add_span(&command->statements, document->bytes);
        command->keeps_empty_timestamps |= statement_has_empty_timestamp(document->bytes);
    }
    return true;
}

static bool write_all(struct transaction *transaction, size_t collection,
                      enum transaction_verb verb, struct failure *failure)
{
    struct transaction_command command = {.verb = verb, .collection = collection};
    struct buffer gone = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < transaction->simulation.ids.count; i++) {
        const struct simulation_id *id = &transaction->simulation.ids.items[i];
        if (id->collection == collection)
            ok = add_statements(transaction, &command, id, &gone, failure);
    }
    statement_delete(&command.statements, buffer_span(&gone),
                     buffer_span(&transaction->collections.items[collection].shard_key));
    buffer_free(&gone);
    if (ok)
        ok = flush(transaction, &command, failure);
    buffer_free(&command.statements);
    return ok;
}

static bool read_back(struct transaction *transaction, size_t collection, struct failure *failure)
{
    struct buffer documents = {0};
    bool ok = transaction_fetch(transaction, collection, &documents, failure);
    bool agrees =
        ok && simulation_agrees(&transaction->simulation, collection, buffer_span(&documents));
    buffer_free(&documents);
    if (!ok)
        return false;
    return agrees || failure_refusal(failure, CODE_BAD_VALUE,
                                     "the server would not keep a document as it is");
}

static bool has_changes(const struct simulation *simulation, size_t collection)
{
    FOR_EACH (id, &simulation->ids) {
        for (const struct simulation_document *document =
                 simulation_document_at(simulation, id->first);
             document && id->collection == collection;
             document = simulation_document_at(simulation, document->next)) {
            if (goes(document) || comes(document))
                return true;
        }
    }
    return false;
}

/* Deletes come first, since they free _ids and the keys of unique indexes. */
static bool write_collection(struct transaction *transaction, size_t collection,
                             struct failure *failure)
{
    for (enum transaction_verb verb = TRANSACTION_DELETE; verb <= TRANSACTION_INSERT; verb++) {
        if (!write_all(transaction, collection, verb, failure))
            return false;
    }
    return read_back(transaction, collection, failure);
}

static bool play_and_write(struct transaction *transaction, struct failure *failure)
{
    if (!transaction_read(transaction, failure))
        return false;
    for (size_t i = 0; i < transaction->count; i++)
        transaction->outcomes[i] = transaction_play(transaction, &transaction->groups[i]);
    for (size_t i = 0; i < transaction->collections.count; i++) {
        if (has_changes(&transaction->simulation, i) && !write_collection(transaction, i, failure))
            return false;
    }
    return true;
}

static bool begin(struct transaction *transaction, struct failure *failure)
{
    mongoc_read_concern_t *snapshot = mongoc_read_concern_new();
    mongoc_read_concern_set_level(snapshot, MONGOC_READ_CONCERN_LEVEL_SNAPSHOT);
    mongoc_write_concern_t *majority = mongoc_write_concern_new();
    mongoc_write_concern_set_wmajority(majority, TRANSACTION_WAIT_MS);
    mongoc_read_prefs_t *primary = mongoc_read_prefs_new(MONGOC_READ_PRIMARY);
    mongoc_transaction_opt_t *options = mongoc_transaction_opts_new();
    mongoc_transaction_opts_set_read_concern(options, snapshot);
    mongoc_transaction_opts_set_write_concern(options, majority);
    mongoc_transaction_opts_set_read_prefs(options, primary);

    bson_error_t error;
    bool ok = mongoc_client_session_start_transaction(transaction->session, options, &error);

    mongoc_transaction_opts_destroy(options);
    mongoc_read_prefs_destroy(primary);
    mongoc_write_concern_destroy(majority);
    mongoc_read_concern_destroy(snapshot);
    return ok || transaction_failed(transaction, &error, NULL, failure);
}

/* Even with nothing written, a commit waits until a majority has what was read. To repeat it is
 * safe, and the server then tells what became of the first. */
static bool commit(struct transaction *transaction, int64_t deadline_ms, struct failure *failure)
{
    for (;;) {
        bson_t reply;
        bson_error_t error;
        bool ok = mongoc_client_session_commit_transaction(transaction->session, &reply, &error);
        if (!ok)
            transaction_failed(transaction, &error, &reply, failure);
        transaction->has_lost_reply |= !ok;
        bool is_unknown = !ok && mongoc_error_has_label(&reply, "UnknownTransactionCommitResult");
        bson_destroy(&reply);
        if (!is_unknown)
            return ok;
        if (clock_monotonic_ms() >= deadline_ms) {
            transaction->is_transient = false;
            failure->kind = FAILURE_SERVER;
            failure_within(failure, "the outcome of the last transaction is unknown");
            return false;
        }
        clock_sleep_ms(TRANSACTION_PAUSE_MS);
    }
}

bool transaction_run_in_session(struct transaction *transaction, int64_t deadline_ms,
                                struct failure *failure)
{
    if (!begin(transaction, failure))
        return false;
    if (play_and_write(transaction, failure))
        return commit(transaction, deadline_ms, failure);
    mongoc_client_session_abort_transaction(transaction->session, NULL); /* or else it expires */
    return false;
}
