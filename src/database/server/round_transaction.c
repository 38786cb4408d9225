/* A round in one transaction. Its reads and writes see one snapshot, and the server fails it if
 * another writer touches a document that it writes. Before it commits, it reads all back, so that
 * nothing that the server would alter or misplace is ever kept. */
#include "database/server/round.h"

#include "base/clock.h"
#include "database/server/statement.h"
#include "document/codes.h"

static bool flush(struct round *round, struct round_command *command, struct failure *failure)
{
    if (command->statements.length == 0)
        return buffer_check(&command->statements, failure);
    bson_t reply;
    bool ok = round_send(round, command, &reply, failure);
    struct cursor errors;
    size_t statement;
    bson_error_t error;
    round_errors_start(&errors, &reply);
    if (ok && round_errors_next(&errors, &statement, &error))
        ok = round_failed(round, &error, &reply, failure);
    bson_destroy(&reply);
    return ok;
}

static bool goes(const struct ledger_document *document)
{
    return document->was_there && !document->is_there;
}

static bool comes(const struct ledger_document *document)
{
    return !document->was_there && document->is_there;
}

/* The one document under the _id that is chosen, or NULL if there are more or none. */
static const struct ledger_document *find_only(const struct ledger *ledger,
                                               const struct ledger_id *id,
                                               bool (*is_chosen)(const struct ledger_document *))
{
    const struct ledger_document *only = NULL;
    for (const struct ledger_document *document = ledger_document_at(ledger, id->first); document;
         document = ledger_document_at(ledger, document->next)) {
        if (!is_chosen(document))
            continue;
        if (only)
            return NULL;
        only = document;
    }
    return only;
}

/* Sends what the command has, if a statement of this size might not fit beside it. */
static bool make_room(struct round *round, struct round_command *command, size_t size,
                      struct failure *failure)
{
    return command->statements.length + size <= ROUND_MAX_SIZE || flush(round, command, failure);
}

/* Adds the statements of the command's kind that the documents under one _id need. */
static bool add_statements(struct round *round, struct round_command *command,
                           const struct ledger_id *id, struct failure *failure)
{
    const struct ledger *ledger = &round->ledger;
    struct span shard_key = buffer_span(&round->collections[id->collection].shard_key);
    const struct ledger_document *old = find_only(ledger, id, goes);
    const struct ledger_document *new = find_only(ledger, id, comes);
    if (old && new &&value_identical(ledger_id_of(old->bytes), ledger_id_of(new->bytes)) &&
        ledger_shares_shard(shard_key, old->bytes, new->bytes)) {
        if (command->verb != ROUND_UPDATE)
            return true;
        if (!make_room(round, command, new->bytes.length, failure))
            return false;
        if (statement_update(&command->statements, old->bytes, new->bytes, shard_key))
            command->keeps_empty_timestamps |= statement_has_empty_timestamp(new->bytes);
        return true;
    }

    for (const struct ledger_document *document = ledger_document_at(ledger, id->first); document;
         document = ledger_document_at(ledger, document->next)) {
        if (command->verb == ROUND_DELETE && goes(document))
            statement_delete(&command->statements, document->bytes, shard_key);
        if (command->verb != ROUND_INSERT || !comes(document))
            continue;
        if (!make_room(round, command, document->bytes.length, failure))
            return false;
        buffer_add_span(&command->statements, document->bytes);
        command->keeps_empty_timestamps |= statement_has_empty_timestamp(document->bytes);
    }
    return true;
}

static bool write_all(struct round *round, size_t collection, enum round_verb verb,
                      struct failure *failure)
{
    struct round_command command = {.verb = verb, .collection = collection};
    bool ok = true;
    for (size_t i = 0; ok && i < ledger_id_count(&round->ledger); i++) {
        const struct ledger_id *id = ledger_id_at(&round->ledger, i);
        if (id->collection == collection)
            ok = add_statements(round, &command, id, failure);
    }
    if (ok)
        ok = flush(round, &command, failure);
    buffer_free(&command.statements);
    return ok;
}

static bool read_back(struct round *round, size_t collection, struct failure *failure)
{
    struct buffer documents = {0};
    bool ok = round_fetch(round, collection, &documents, failure);
    bool agrees = ok && ledger_agrees(&round->ledger, collection, buffer_span(&documents));
    buffer_free(&documents);
    if (!ok)
        return false;
    if (round->ledger.failed)
        return failure_memory(failure);
    return agrees || failure_refusal(failure, CODE_BAD_VALUE,
                                     "the server would not keep a document as it is");
}

/* Deletes come first, since they free _ids and the keys of unique indexes. */
static bool write_collection(struct round *round, size_t collection, struct failure *failure)
{
    for (enum round_verb verb = ROUND_DELETE; verb <= ROUND_INSERT; verb++) {
        if (!write_all(round, collection, verb, failure))
            return false;
    }
    return read_back(round, collection, failure);
}

static bool play_and_write(struct round *round, struct failure *failure)
{
    if (!round_read(round, failure))
        return false;
    bool changes = false;
    for (size_t i = 0; i < round->count; i++) {
        round->outcomes[i] = round_play(round, &round->exchanges[i]);
        changes |= round->outcomes[i] == SWAP_DONE;
    }
    if (round->ledger.failed)
        return failure_memory(failure);
    for (size_t i = 0; changes && i < round->collection_count; i++) {
        if (!write_collection(round, i, failure))
            return false;
    }
    return true;
}

static bool begin(struct round *round, struct failure *failure)
{
    mongoc_read_concern_t *snapshot = mongoc_read_concern_new();
    mongoc_read_concern_set_level(snapshot, MONGOC_READ_CONCERN_LEVEL_SNAPSHOT);
    mongoc_write_concern_t *majority = mongoc_write_concern_new();
    mongoc_write_concern_set_wmajority(majority, ROUND_WAIT_MS);
    mongoc_read_prefs_t *primary = mongoc_read_prefs_new(MONGOC_READ_PRIMARY);
    mongoc_transaction_opt_t *options = mongoc_transaction_opts_new();
    mongoc_transaction_opts_set_read_concern(options, snapshot);
    mongoc_transaction_opts_set_write_concern(options, majority);
    mongoc_transaction_opts_set_read_prefs(options, primary);

    bson_error_t error;
    bool ok = mongoc_client_session_start_transaction(round->session, options, &error);

    mongoc_transaction_opts_destroy(options);
    mongoc_read_prefs_destroy(primary);
    mongoc_write_concern_destroy(majority);
    mongoc_read_concern_destroy(snapshot);
    return ok || round_failed(round, &error, NULL, failure);
}

/* Even with nothing written, a commit waits until a majority has what was read. To repeat it is
 * safe, and the server then tells what became of the first. */
static bool commit(struct round *round, int64_t deadline_ms, struct failure *failure)
{
    for (;;) {
        bson_t reply;
        bson_error_t error;
        bool ok = mongoc_client_session_commit_transaction(round->session, &reply, &error);
        if (!ok)
            round_failed(round, &error, &reply, failure);
        bool is_unknown = !ok && mongoc_error_has_label(&reply, "UnknownTransactionCommitResult");
        bson_destroy(&reply);
        if (!is_unknown)
            return ok;
        if (clock_monotonic_ms() >= deadline_ms) {
            round->is_transient = false;
            failure->kind = FAILURE_SERVER;
            failure_within(failure, "the fate of the last transaction is unknown");
            return false;
        }
        clock_sleep_ms(ROUND_PAUSE_MS);
    }
}

bool round_run_in_transaction(struct round *round, int64_t deadline_ms, struct failure *failure)
{
    if (!begin(round, failure))
        return false;
    if (play_and_write(round, failure))
        return commit(round, deadline_ms, failure);
    mongoc_client_session_abort_transaction(round->session, NULL); /* or else it expires */
    return false;
}
