/* Reads the entries in order, and holds those of a transaction back until it commits. */
#include "database/dumps/oplog.h"

#include "database/dumps/dump.h"
#include "database/dumps/oplog_entry.h"
#include "io/temporary.h"

#define MAX_OPEN_TRANSACTIONS 10000

struct open_transaction {
    struct buffer identity;
    ARRAY(struct extent) entries; /* in the replay's file */
};

struct oplog_replay {
    struct overlay *overlay;
    const char *file;
    uint64_t moment;
    ARRAY(struct open_transaction) transactions;
    struct temporary held;
    struct buffer identity; /* of the entry in hand's transaction */
    struct buffer entry;
};

/* ---- Transactions */

static struct open_transaction *find_transaction(struct oplog_replay *replay, struct span entry)
{
    replay->identity.length = 0;
    buffer_add_span(&replay->identity, document_get(entry, SPAN("lsid")).bytes);
    buffer_add_span(&replay->identity, document_get(entry, SPAN("txnNumber")).bytes);
    FOR_EACH (transaction, &replay->transactions) {
        if (span_equal(buffer_span(&transaction->identity), buffer_span(&replay->identity)))
            return transaction;
    }
    return NULL;
}

static bool hold(struct oplog_replay *replay, struct span entry, struct failure *failure)
{
    struct open_transaction *transaction = find_transaction(replay, entry);
    if (!transaction) {
        if (replay->transactions.count == MAX_OPEN_TRANSACTIONS)
            return failure_limit(failure, "more transactions are open than the limit of 10,000");
        array_push(&replay->transactions, (struct open_transaction){.identity = replay->identity});
        replay->identity = (struct buffer){0};
        transaction = array_last(&replay->transactions);
    }
    struct extent extent = {.length = entry.length};
    if (!temporary_allocate(&replay->held, entry.length, &extent.offset, failure))
        return false;
    array_push(&transaction->entries, extent);
    return temporary_write_at(&replay->held, extent.offset, entry, failure);
}

static void forget(struct oplog_replay *replay, struct open_transaction *transaction)
{
    buffer_free(&transaction->identity);
    array_free(&transaction->entries);
    *transaction = replay->transactions.items[--replay->transactions.count];
}

static bool apply_held(struct oplog_replay *replay, const struct open_transaction *transaction,
                       struct failure *failure)
{
    FOR_EACH (extent, &transaction->entries) {
        size_t length = (size_t)extent->length;
        replay->entry.length = 0;
        if (!temporary_read(&replay->held, extent, buffer_extend(&replay->entry, length), length,
                            failure) ||
            !oplog_apply(replay->overlay, buffer_span(&replay->entry), replay->file, failure))
            return false;
    }
    return true;
}

/* One that is not open ended before the dump began, which thus has all of it. */
static bool end_transaction(struct oplog_replay *replay, struct span entry, bool commits,
                            struct failure *failure)
{
    struct open_transaction *transaction = find_transaction(replay, entry);
    if (!transaction)
        return true;
    bool ok = !commits || apply_held(replay, transaction, failure);
    forget(replay, transaction);
    return ok;
}

static bool has_field(struct span document, const char *name)
{
    return document_get(document, span_of(name)).type != TYPE_MISSING;
}

static bool take_entry(struct oplog_replay *replay, struct span entry, struct failure *failure)
{
    struct value time = document_get(entry, SPAN("ts"));
    if (time.type != BSON_TYPE_TIMESTAMP)
        return failure_input(failure, "this is no entry of an oplog, since it has no time");
    replay->moment = value_load64(time.bytes.data);

    struct span command = oplog_command_of(entry);
    if (has_field(command, "commitTransaction") || has_field(command, "abortTransaction"))
        return end_transaction(replay, entry, has_field(command, "commitTransaction"), failure);
    if (has_field(command, "applyOps") && has_field(entry, "txnNumber")) {
        if (has_field(command, "partialTxn") || has_field(command, "prepare"))
            return hold(replay, entry, failure);
        if (!end_transaction(replay, entry, true, failure))
            return false;
    }
    return oplog_apply(replay->overlay, entry, replay->file, failure);
}

/* ---- Reading */

static bool take_batch(struct oplog_replay *replay, struct batch *batch, struct outline *outline,
                       struct failure *failure)
{
    struct document entry;
    enum step step;
    while ((step = batch_next(batch, &entry, outline, failure)) == STEP_OK) {
        if (!take_entry(replay, entry.bson, failure)) {
            failure_within(failure, "the oplog cannot be applied");
            return failure_locate(failure, entry.place);
        }
    }
    return step == STEP_END;
}

static bool take_entries(struct oplog_replay *replay, struct reader *reader,
                         struct failure *failure)
{
    struct batch batch = {0};
    struct outline outline = {0};
    enum step step = STEP_OK;
    while (step == STEP_OK) {
        step = reader_next(reader, &batch, failure);
        if (step != STEP_END && !take_batch(replay, &batch, &outline, failure))
            step = STEP_FAILED;
    }
    outline_free(&outline);
    batch_free(&batch);
    return step == STEP_END;
}

static bool read_oplog(struct oplog_replay *replay, struct source *dump, size_t oplog,
                       struct failure *failure)
{
    bool *wanted = xcalloc(listing_count(&dump->listing), sizeof *wanted);
    wanted[oplog] = true;
    part_array parts = {0};
    struct reader *reader = source_plan(dump, wanted, 1, &parts, failure)
                                ? source_read(dump, parts.items, failure)
                                : NULL;
    bool ok = reader && take_entries(replay, reader, failure);
    reader_close(reader);
    array_free(&parts);
    free(wanted);
    return ok;
}

/* Gives its number in the listing, or NO_NAME. */
static bool find_oplog(const struct listing *listing, size_t *oplog, struct failure *failure)
{
    *oplog = NO_NAME;
    for (size_t i = 0; i < listing_count(listing); i++) {
        if (!listing_at(listing, i)->is_oplog)
            continue;
        if (*oplog != NO_NAME)
            return failure_input(failure, "%s and %s are the oplogs of two dumps; name one dump",
                                 listing_at(listing, *oplog)->file, listing_at(listing, i)->file);
        *oplog = i;
    }
    return true;
}

/* An archive has its oplog at its end, so it is read twice. */
static bool prepare(struct source *dump, size_t *oplog, struct failure *failure)
{
    if (!source_list(dump, failure) || !find_oplog(&dump->listing, oplog, failure))
        return false;
    return *oplog == NO_NAME || !dump->pipe || dump_copy_pipe((struct dump *)dump, failure);
}

struct source *oplog_replay(struct source *dump, struct failure *failure)
{
    size_t oplog;
    if (!prepare(dump, &oplog, failure)) {
        source_close(dump);
        return NULL;
    }
    if (oplog == NO_NAME)
        return dump;

    struct oplog_replay replay = {.file = listing_at(&dump->listing, oplog)->file,
                                  .held = TEMPORARY_INIT};
    replay.overlay = overlay_new(dump, failure);
    bool ok = replay.overlay && read_oplog(&replay, dump, oplog, failure);
    while (replay.transactions.count > 0) /* these never committed */
        forget(&replay, replay.transactions.items);
    array_free(&replay.transactions);
    temporary_close(&replay.held);
    buffer_free(&replay.identity);
    buffer_free(&replay.entry);
    if (!ok) {
        overlay_free(replay.overlay);
        return NULL;
    }
    dump->moment = replay.moment;
    return overlay_finish(replay.overlay, failure);
}
