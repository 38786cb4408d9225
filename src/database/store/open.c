/* Opens a store file, and tells what it holds. */
#include "database/store/store.h"

#include "io/input.h"

static bool list_collections(struct source *source, struct store_file *file,
                             struct failure *failure)
{
    if (!file->has_tables)
        return true;
    sqlite3_stmt *statement = store_file_statement(file, STORE_LIST_COLLECTIONS, failure);
    if (!statement)
        return false;

    enum step step;
    while ((step = store_file_step(file, statement, failure)) == STEP_OK) {
        bool is_text = sqlite3_column_type(statement, 0) == SQLITE_TEXT;
        const char *name = (const char *)sqlite3_column_text(statement, 0);
        if (is_text && !name)
            memory_exhausted();
        if (!is_text || strlen(name) != (size_t)sqlite3_column_bytes(statement, 0)) {
            failure_set(failure, FAILURE_INPUT, "a collection's name is damaged");
            return store_file_blame(file->path, failure);
        }
        struct collection collection = {.name = {source->database, name}};
        source_add_part(source, 0, true);
        if (!listing_add(&source->listing, collection, failure))
            return false;
    }
    return step == STEP_END;
}

/* A file with no tables has the version 0. */
static bool read_version(struct store *store, int64_t *version, struct failure *failure)
{
    struct store_file *file = &store->watcher;
    *version = 0;
    if (!store_file_begin(file, STORE_TO_READ, failure))
        return false;
    sqlite3_stmt *statement =
        file->has_tables ? store_file_statement(file, STORE_DATA_VERSION, failure) : NULL;
    bool is_read = statement && store_file_step(file, statement, failure) == STEP_OK;
    if (is_read)
        *version = sqlite3_column_int64(statement, 0);
    return store_file_end(file, is_read || !file->has_tables, failure);
}

static bool store_check_unwritten(struct source *source, const bool *watched,
                                  struct failure *failure)
{
    (void)watched;
    struct store *store = (struct store *)source;
    int64_t version;
    return read_version(store, &version, failure) &&
           (version == store->listed_version || live_fail_as_written(store->path, failure));
}

static bool store_list(struct source *source, struct failure *failure)
{
    struct store *store = (struct store *)source;
    store->watcher.path = store->path;
    if (store->has_file && !store_file_connect(&store->watcher, failure))
        return false;
    if (!read_version(store, &store->listed_version, failure))
        return false;
    struct store_file *file = store_begin(source, STORE_TO_READ, failure);
    if (!file)
        return false;
    return store_end(source, file, list_collections(source, file, failure), failure);
}

static enum absence store_find_absence(struct source *source, struct collection_name name)
{
    struct failure ignored;
    struct store_file *file = store_begin(source, STORE_TO_READ, &ignored);
    if (!file)
        return ABSENT_NOTHING;
    int64_t collection;
    bool ok = store_file_find_collection(file, name.name, &collection, &ignored);
    if (!store_end(source, file, ok, &ignored) || collection != STORE_NO_COLLECTION)
        return ABSENT_NOTHING;
    return ((struct store *)source)->has_file ? ABSENT_COLLECTION : ABSENT_DATABASE;
}

static bool check_tables(struct store_file *file, struct failure *failure)
{
    if (!file->has_tables)
        return true;
    sqlite3_stmt *statement = store_file_statement(file, STORE_FIND_DAMAGE, failure);
    enum step step = statement ? store_file_step(file, statement, failure) : STEP_FAILED;
    if (step != STEP_OK)
        return step == STEP_END;
    failure_set(failure, FAILURE_INPUT,
                "the file is damaged, so documents may be missing; restore a backup, or "
                "try sqlite3's .recover on a copy");
    return store_file_blame(file->path, failure);
}

static bool store_check(struct source *source, struct failure *failure)
{
    struct store_file *file = store_begin(source, STORE_TO_READ, failure);
    if (!file)
        return false;
    return store_end(source, file, check_tables(file, failure), failure);
}

/* The format has no mark of its own, and the file may move to another folder or machine. */
static bool store_append_identity(struct source *source, struct buffer *out,
                                  struct failure *failure)
{
    const struct store *store = (struct store *)source;
    char *path = realpath(store->path, NULL);
    if (!path)
        return failure_errno(failure, store->path);
    buffer_format(out, "the store file %s", strrchr(path, '/') + 1);
    free(path);
    return true;
}

static void store_close(struct source *source)
{
    store_file_close(&((struct store *)source)->watcher);
    live_free((struct live_source *)source);
}

struct source *store_open(const char *path, struct failure *failure)
{
    static const struct source_methods methods = {
        .list = store_list,
        .check = store_check,
        .read = store_read,
        .close = store_close,
    };
    static const struct live_methods live_methods = {
        .query = store_query,
        .count = store_count,
        .find_absence = store_find_absence,
        .check_unwritten = store_check_unwritten,
        .insert = store_insert,
        .change = store_change,
        .apply = store_apply,
        .drop_if_empty = store_drop_if_empty,
        .append_identity = store_append_identity,
    };
    bool exists;
    if (!store_file_inspect(path, &exists, failure))
        return NULL;

    struct span database = input_file_stem(path);
    struct store *store = xcalloc(1, sizeof *store + database.length + 1);
    live_init(&store->live, &live_methods, store_disconnect);
    store->path = path;
    store->has_file = exists;
    memcpy(store->database, database.data, database.length);
    source_init(&store->live.source, &methods, SOURCE_STORE);
    store->live.source.database = store->database;
    store->live.source.is_missing = !exists;
    return &store->live.source;
}
