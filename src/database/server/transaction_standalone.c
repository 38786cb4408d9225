/* What stands in for a transaction on a standalone, which has none. It is one command on one
 * collection, whose every update or delete checks its own document again. */
#include "database/server/transaction.h"

#include "database/server/statement.h"

struct guarded_command {
    struct transaction_command command;
    size_t groups[TRANSACTION_MAX_GROUPS]; /* of each statement */
    size_t count;
};

static enum transaction_verb verb_of(const struct document_change *change)
{
    if (change->before.length == 0)
        return TRANSACTION_INSERT;
    return change->after.length == 0 ? TRANSACTION_DELETE : TRANSACTION_UPDATE;
}

static void add_statement(struct transaction_command *command, const struct document_change *change,
                          bool has_collation)
{
    bool is_whole = command->verb == TRANSACTION_INSERT;
    if (is_whole)
        buffer_add_span(&command->statements, change->after);
    else if (command->verb == TRANSACTION_DELETE)
        statement_guarded_delete(&command->statements, change->before, has_collation);
    else
        is_whole = statement_guarded_update(&command->statements, change->before, change->after,
                                            has_collation);
    command->keeps_empty_timestamps |= is_whole && statement_has_empty_timestamp(change->after);
}

/* Ends the transaction where the command is full. */
static void add_statements(struct transaction *transaction, struct guarded_command *guarded)
{
    struct transaction_command *command = &guarded->command;
    bool has_collation = transaction->collections.items[command->collection].has_collation;
    for (size_t i = 0; i < transaction->count; i++) {
        const struct document_change *change = &transaction->groups[i].changes[0];
        if (command->statements.length > TRANSACTION_MAX_SIZE || verb_of(change) != command->verb ||
            transaction_find_collection(transaction, change->name) != command->collection) {
            transaction->count = i;
            return;
        }
        transaction->outcomes[i] = transaction_play(transaction, &transaction->groups[i]);
        if (transaction->outcomes[i] != ATOMIC_DONE)
            continue;
        add_statement(command, change, has_collation);
        guarded->groups[guarded->count++] = i;
    }
}

/* The reply does not say which guards failed. */
static bool find_stale(struct transaction *transaction, const struct guarded_command *guarded,
                       struct failure *failure)
{
    if (!transaction_read(transaction, failure))
        return false;
    for (size_t i = 0; i < guarded->count; i++) {
        size_t group = guarded->groups[i];
        if (transaction->outcomes[group] == ATOMIC_DONE &&
            transaction_play(transaction, &transaction->groups[group]) != ATOMIC_WAS_DONE)
            transaction->outcomes[group] = ATOMIC_STALE;
    }
    return true;
}

static bool read_reply(struct transaction *transaction, const struct guarded_command *guarded,
                       const bson_t *reply, struct failure *failure)
{
    int64_t unrefused = (int64_t)guarded->count;
    struct cursor errors;
    size_t statement;
    bson_error_t error;
    for (transaction_errors_start(&errors, reply);
         transaction_errors_next(&errors, &statement, &error);) {
        transaction_failed(transaction, &error, reply, failure);
        if (statement >= guarded->count || !transaction_blames_document(failure))
            return false;
        transaction->outcomes[guarded->groups[statement]] = ATOMIC_BLOCKED;
        unrefused--;
    }
    struct value matched = document_get(server_span_of(reply), SPAN("n"));
    if (value_is_integer(matched) && value_integer(matched) == unrefused)
        return true;
    return find_stale(transaction, guarded, failure);
}

static bool send_statements(struct transaction *transaction, struct guarded_command *guarded,
                            struct failure *failure)
{
    if (guarded->count == 0)
        return true;
    bson_t reply;
    bool ok = transaction_send(transaction, &guarded->command, &reply, failure);
    if (ok)
        ok = read_reply(transaction, guarded, &reply, failure);
    transaction->has_lost_reply |= !ok;
    bson_destroy(&reply);
    return ok;
}

bool transaction_run_standalone(struct transaction *transaction, struct failure *failure)
{
    if (!transaction_read(transaction, failure))
        return false;
    struct guarded_command guarded = {
        .command = {.verb = verb_of(transaction->groups->changes),
                    .collection = transaction_find_collection(
                        transaction, transaction->groups->changes[0].name)},
    };
    add_statements(transaction, &guarded);
    bool ok = send_statements(transaction, &guarded, failure);
    buffer_free(&guarded.command.statements);
    return ok;
}
