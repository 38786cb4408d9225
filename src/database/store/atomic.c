/* Atomic groups in a store file. Each call is one transaction. */
#include "database/key_guards.h"
#include "database/store/search.h"
#include "database/store/store.h"
#include "document/key.h"

struct store_applier {
    struct store_file *file;
    struct buffer key;
};

/* What lies under the _id of a document. */
enum store_finding { FOUND_NOTHING, FOUND_IT, FOUND_ANOTHER };

static void set_key(struct store_applier *applier, struct span document)
{
    applier->key.length = 0;
    key_append(&applier->key, document_get(document, SPAN("_id")));
}

/* Runs a statement on the document's row. */
static enum step run(struct store_applier *applier, enum store_statement which, int64_t collection,
                     struct span document, struct failure *failure)
{
    sqlite3_stmt *statement = store_file_statement(applier->file, which, failure);
    if (!statement)
        return STEP_FAILED;
    set_key(applier, document);
    sqlite3_bind_int64(statement, 1, collection);
    store_bind_span(statement, 2, buffer_span(&applier->key));
    if (which != STORE_DELETE_DOCUMENT)
        store_bind_span(statement, 3, document);
    return store_file_step(applier->file, statement, failure);
}

static bool look_for(struct store_applier *applier, int64_t collection, struct span document,
                     enum store_finding *finding, struct failure *failure)
{
    *finding = FOUND_NOTHING;
    if (document.length == 0 || collection == STORE_NO_COLLECTION)
        return true;
    enum step step = run(applier, STORE_COMPARE_DOCUMENT, collection, document, failure);
    sqlite3_stmt *statement = applier->file->statements[STORE_COMPARE_DOCUMENT];
    if (step == STEP_OK)
        *finding = sqlite3_column_int(statement, 0) ? FOUND_IT : FOUND_ANOTHER;
    sqlite3_reset(statement);
    return step != STEP_FAILED;
}

static bool find(void *file, struct collection_name name, struct span filter,
                 struct buffer *documents, struct failure *failure)
{
    struct store_search search;
    struct batch batch = {0};
    bool ok = store_search_start(&search, name.name, query_for(filter, 0), failure);
    while (ok && !store_search_is_done(&search)) {
        ok = store_search_read(&search, file, &batch, failure);
        buffer_add_span(documents, buffer_span(&batch.bytes));
    }
    batch_free(&batch);
    store_search_free(&search);
    return ok;
}

static bool check_guard(struct store_applier *applier, const struct atomic_guard *guard,
                        bool *holds, struct failure *failure)
{
    if (guard->kind == GUARD_KEY_IS_ABSENT) {
        *holds = !guard->is_found;
        return true;
    }
    int64_t collection;
    if (!store_file_find_collection(applier->file, guard->name.name, &collection, failure))
        return false;
    *holds = guard->kind == GUARD_IS_ABSENT;
    if (collection == STORE_NO_COLLECTION)
        return true;
    enum step step = run(applier, STORE_COMPARE_DOCUMENT, collection, guard->document, failure);
    sqlite3_stmt *statement = applier->file->statements[STORE_COMPARE_DOCUMENT];
    if (step == STEP_OK) {
        struct span found = {sqlite3_column_blob(statement, 1), 0};
        found.length = (size_t)sqlite3_column_bytes(statement, 1);
        *holds = guard->kind == GUARD_IS_THERE ||
                 (guard->kind == GUARD_IS_UNCHANGED && atomic_hash(found) == guard->hash);
    }
    sqlite3_reset(statement);
    return step != STEP_FAILED;
}

static bool judge(struct store_applier *applier, const struct atomic_group *group,
                  enum atomic_outcome *outcome, struct failure *failure)
{
    bool is_as_before = true;
    bool is_as_after = true;
    bool is_blocked = false;
    for (size_t i = 0; i < group->change_count; i++) {
        const struct document_change *change = &group->changes[i];
        int64_t collection;
        enum store_finding before;
        enum store_finding after;
        if (!store_file_find_collection(applier->file, change->name.name, &collection, failure) ||
            !look_for(applier, collection, change->before, &before, failure) ||
            !look_for(applier, collection, change->after, &after, failure))
            return false;
        bool keeps_id = change_keeps_id(change);
        is_as_before &= change->before.length == 0 || before == FOUND_IT;
        is_as_after &= change->after.length == 0 || after == FOUND_IT;
        is_as_after &= keeps_id || before == FOUND_NOTHING;
        is_blocked |= !keeps_id && after != FOUND_NOTHING;
    }
    for (size_t i = 0; i < group->guard_count; i++) {
        bool holds;
        if (!check_guard(applier, &group->guards[i], &holds, failure))
            return false;
        is_as_before &= holds;
    }
    if (is_as_after)
        *outcome = ATOMIC_WAS_DONE;
    else if (!is_as_before)
        *outcome = ATOMIC_STALE;
    else
        *outcome = is_blocked ? ATOMIC_BLOCKED : ATOMIC_DONE;
    return true;
}

static bool write_change(struct store_applier *applier, const struct document_change *change,
                         struct failure *failure)
{
    struct store_file *file = applier->file;
    if (change->before.length == 0 &&
        store_file_step_with_name(file, STORE_ADD_COLLECTION, change->name.name, failure) !=
            STEP_END)
        return false;
    int64_t collection;
    if (!store_file_find_collection(file, change->name.name, &collection, failure))
        return false;
    if (change_keeps_id(change))
        return run(applier, STORE_UPDATE_DOCUMENT, collection, change->after, failure) == STEP_END;
    if (change->before.length > 0 &&
        run(applier, STORE_DELETE_DOCUMENT, collection, change->before, failure) != STEP_END)
        return false;
    if (change->after.length == 0)
        return true;
    if (run(applier, STORE_INSERT_DOCUMENT, collection, change->after, failure) != STEP_END)
        return false;
    if (sqlite3_changes(file->connection) == 0)
        return failure_request(failure, "two changes of one group take the same _id");
    return true;
}

static bool settle(struct store_applier *applier, struct atomic_group *group,
                   struct failure *failure)
{
    if (!judge(applier, group, &group->outcome, failure))
        return false;
    for (size_t i = 0; group->outcome == ATOMIC_DONE && i < group->change_count; i++) {
        if (!write_change(applier, &group->changes[i], failure))
            return false;
    }
    return true;
}

bool store_apply(struct source *source, struct atomic_group *groups, size_t count,
                 struct failure *failure)
{
    struct store_applier applier = {.file = store_begin(source, STORE_TO_CREATE, failure)};
    bool ok = applier.file && key_guards_seek(groups, count, find, applier.file, failure);
    for (size_t i = 0; ok && i < count; i++)
        ok = settle(&applier, &groups[i], failure);
    if (applier.file)
        ok = store_end(source, applier.file, ok, failure);
    for (size_t i = 0; !ok && i < count; i++)
        groups[i].outcome = ATOMIC_PENDING;
    buffer_free(&applier.key);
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
