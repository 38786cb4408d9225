/* Exchanges in a store file. Each call is one transaction. */
#include "database/store/store.h"
#include "document/key.h"

struct exchanger {
    struct store_file *file;
    struct buffer key;
};

/* What lies under the _id of a document. */
enum finding { FOUND_NOTHING, FOUND_IT, FOUND_ANOTHER };

static bool set_key(struct exchanger *exchanger, struct span document, struct failure *failure)
{
    exchanger->key.length = 0;
    key_append(&exchanger->key, document_get(document, SPAN("_id")));
    return buffer_check(&exchanger->key, failure);
}

/* Runs a statement on the document's row. */
static enum step run(struct exchanger *exchanger, enum store_statement which, int64_t collection,
                     struct span document, struct failure *failure)
{
    sqlite3_stmt *statement = store_file_statement(exchanger->file, which, failure);
    if (!statement || !set_key(exchanger, document, failure))
        return STEP_FAILED;
    sqlite3_bind_int64(statement, 1, collection);
    store_bind_span(statement, 2, buffer_span(&exchanger->key));
    if (which != STORE_DELETE_DOCUMENT)
        store_bind_span(statement, 3, document);
    return store_file_step(exchanger->file, statement, failure);
}

static bool look_for(struct exchanger *exchanger, int64_t collection, struct span document,
                     enum finding *finding, struct failure *failure)
{
    *finding = FOUND_NOTHING;
    if (document.length == 0 || collection == STORE_NO_COLLECTION)
        return true;
    enum step step = run(exchanger, STORE_COMPARE_DOCUMENT, collection, document, failure);
    sqlite3_stmt *statement = exchanger->file->statements[STORE_COMPARE_DOCUMENT];
    if (step == STEP_OK)
        *finding = sqlite3_column_int(statement, 0) ? FOUND_IT : FOUND_ANOTHER;
    sqlite3_reset(statement);
    return step != STEP_FAILED;
}

static bool judge(struct exchanger *exchanger, const struct exchange *exchange,
                  enum swap_outcome *outcome, struct failure *failure)
{
    bool is_as_before = true;
    bool is_as_after = true;
    bool is_blocked = false;
    for (size_t i = 0; i < exchange->swap_count; i++) {
        const struct swap *swap = &exchange->swaps[i];
        int64_t collection;
        enum finding before;
        enum finding after;
        if (!store_file_find_collection(exchanger->file, swap->name.name, &collection, failure) ||
            !look_for(exchanger, collection, swap->before, &before, failure) ||
            !look_for(exchanger, collection, swap->after, &after, failure))
            return false;
        bool keeps_id = swap_keeps_id(swap);
        is_as_before &= swap->before.length == 0 || before == FOUND_IT;
        is_as_after &= swap->after.length == 0 || after == FOUND_IT;
        is_as_after &= keeps_id || before == FOUND_NOTHING;
        is_blocked |= !keeps_id && after != FOUND_NOTHING;
    }
    if (is_as_after)
        *outcome = SWAP_WAS_DONE;
    else if (!is_as_before)
        *outcome = SWAP_STALE;
    else
        *outcome = is_blocked ? SWAP_BLOCKED : SWAP_DONE;
    return true;
}

static bool write_swap(struct exchanger *exchanger, const struct swap *swap,
                       struct failure *failure)
{
    struct store_file *file = exchanger->file;
    if (swap->before.length == 0 &&
        store_file_step_with_name(file, STORE_ADD_COLLECTION, swap->name.name, failure) != STEP_END)
        return false;
    int64_t collection;
    if (!store_file_find_collection(file, swap->name.name, &collection, failure))
        return false;
    if (swap_keeps_id(swap))
        return run(exchanger, STORE_UPDATE_DOCUMENT, collection, swap->after, failure) == STEP_END;
    if (swap->before.length > 0 &&
        run(exchanger, STORE_DELETE_DOCUMENT, collection, swap->before, failure) != STEP_END)
        return false;
    if (swap->after.length == 0)
        return true;
    if (run(exchanger, STORE_INSERT_DOCUMENT, collection, swap->after, failure) != STEP_END)
        return false;
    if (sqlite3_changes(file->connection) == 0)
        return failure_request(failure, "two swaps of one exchange take the same _id");
    return true;
}

static bool settle(struct exchanger *exchanger, struct exchange *exchange, struct failure *failure)
{
    if (!judge(exchanger, exchange, &exchange->outcome, failure))
        return false;
    for (size_t i = 0; exchange->outcome == SWAP_DONE && i < exchange->swap_count; i++) {
        if (!write_swap(exchanger, &exchange->swaps[i], failure))
            return false;
    }
    return true;
}

bool store_exchange(struct source *source, struct exchange *exchanges, size_t count,
                    struct failure *failure)
{
    struct exchanger exchanger = {.file = store_begin(source, STORE_TO_CREATE, failure)};
    bool ok = exchanger.file != NULL;
    for (size_t i = 0; ok && i < count; i++)
        ok = settle(&exchanger, &exchanges[i], failure);
    if (exchanger.file)
        ok = store_end(source, exchanger.file, ok, failure);
    for (size_t i = 0; !ok && i < count; i++)
        exchanges[i].outcome = SWAP_PENDING;
    buffer_free(&exchanger.key);
    return ok;
}

bool store_drop_if_empty(struct source *source, struct collection_name name,
                         struct failure *failure)
{
    struct store_file *file = store_begin(source, STORE_TO_WRITE, failure);
    if (!file)
        return false;
    bool ok = !file->has_tables || store_file_step_with_name(file, STORE_DROP_EMPTY_COLLECTION,
                                                             name.name, failure) == STEP_END;
    return store_end(source, file, ok, failure);
}
