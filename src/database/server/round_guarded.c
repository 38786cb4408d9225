/* A round on a standalone, which has no transactions. It is one command on one collection, whose
 * every update checks its own document again. */
#include "database/server/round.h"

#include "database/server/statement.h"

struct guarded {
    struct round_command command;
    size_t exchanges[ROUND_MAX_EXCHANGES]; /* of each statement */
    size_t count;
};

/* Ends the round where the command is full. */
static void add_statements(struct round *round, struct guarded *guarded)
{
    struct round_command *command = &guarded->command;
    bool has_collation = round->collections[command->collection].has_collation;
    for (size_t i = 0; i < round->count; i++) {
        const struct swap *swap = &round->exchanges[i].swaps[0];
        if (command->statements.length > ROUND_MAX_SIZE ||
            round_find_collection(round, swap->name) != command->collection) {
            round->count = i;
            return;
        }
        round->outcomes[i] = round_play(round, &round->exchanges[i]);
        if (round->outcomes[i] != SWAP_DONE)
            continue;
        if (statement_guarded_update(&command->statements, swap->before, swap->after,
                                     has_collation))
            command->keeps_empty_timestamps |= statement_has_empty_timestamp(swap->after);
        guarded->exchanges[guarded->count++] = i;
    }
}

/* The reply does not say which guards failed. */
static bool find_stale(struct round *round, const struct guarded *guarded, struct failure *failure)
{
    if (!round_read(round, failure))
        return false;
    for (size_t i = 0; i < guarded->count; i++) {
        size_t exchange = guarded->exchanges[i];
        if (round->outcomes[exchange] == SWAP_DONE &&
            !ledger_holds(&round->ledger, guarded->command.collection,
                          round->exchanges[exchange].swaps[0].after))
            round->outcomes[exchange] = SWAP_STALE;
    }
    return !round->ledger.failed || failure_memory(failure);
}

static bool read_reply(struct round *round, const struct guarded *guarded, const bson_t *reply,
                       struct failure *failure)
{
    int64_t unrefused = (int64_t)guarded->count;
    struct cursor errors;
    size_t statement;
    bson_error_t error;
    for (round_errors_start(&errors, reply); round_errors_next(&errors, &statement, &error);) {
        round_failed(round, &error, reply, failure);
        if (statement >= guarded->count || !round_blames_document(failure))
            return false;
        round->outcomes[guarded->exchanges[statement]] = SWAP_BLOCKED;
        unrefused--;
    }
    struct value matched = document_get(server_span_of(reply), SPAN("n"));
    if (value_is_integer(matched) && value_integer(matched) == unrefused)
        return true;
    return find_stale(round, guarded, failure);
}

static bool send_statements(struct round *round, struct guarded *guarded, struct failure *failure)
{
    if (round->ledger.failed)
        return failure_memory(failure);
    if (guarded->count == 0)
        return true;
    bson_t reply;
    bool ok = round_send(round, &guarded->command, &reply, failure);
    if (ok)
        ok = read_reply(round, guarded, &reply, failure);
    bson_destroy(&reply);
    return ok;
}

bool round_run_guarded(struct round *round, struct failure *failure)
{
    if (!round_read(round, failure))
        return false;
    struct guarded guarded = {
        .command = {.verb = ROUND_UPDATE,
                    .collection = round_find_collection(round, round->exchanges->swaps[0].name)},
    };
    add_statements(round, &guarded);
    bool ok = send_statements(round, &guarded, failure);
    buffer_free(&guarded.command.statements);
    return ok;
}
