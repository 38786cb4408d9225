/* Opens a store file, hands out its connections, and tells what it holds. */
#include "database/store/store.h"

#include "database/live_source.h"
#include "io/input.h"

struct store {
    struct live_source live;
    const char *path;
    atomic_bool has_file; /* it was there at the start, or we have made it since */
    atomic_bool has_made_connection;
    char database[];
};

static void disconnect(void *file)
{
    store_file_close(file);
    free(file);
}

static struct store_file *new_file(struct store *store)
{
    struct store_file *file = calloc(1, sizeof *file);
    if (!file)
        return NULL;
    file->path = store->path;
    /* A large cache pays where _ids came in no order, but one for each thread would add up. */
    file->has_large_cache = !atomic_exchange(&store->has_made_connection, true);
    return file;
}

static struct store_file *take_file(struct store *store, struct failure *failure)
{
    struct store_file *file = live_take_connection(&store->live);
    if (!file)
        file = new_file(store);
    if (!file) {
        (void)failure_memory(failure);
        return NULL;
    }
    if (!file->connection && store->has_file && !store_file_connect(file, failure)) {
        disconnect(file);
        return NULL;
    }
    return file;
}

struct store_file *store_begin(struct source *source, enum store_access access,
                               struct failure *failure)
{
    struct store *store = (struct store *)source;
    struct store_file *file = take_file(store, failure);
    if (!file)
        return NULL;
    if (!store_file_begin(file, access, failure)) {
        disconnect(file);
        return NULL;
    }
    if (file->connection)
        store->has_file = true;
    return file;
}

bool store_end(struct source *source, struct store_file *file, bool ok, struct failure *failure)
{
    ok = store_file_end(file, ok, failure);
    live_keep_connection((struct live_source *)source, file);
    return ok;
}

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
            return failure_memory(failure);
        if (!is_text || strlen(name) != (size_t)sqlite3_column_bytes(statement, 0)) {
            failure_set(failure, FAILURE_INPUT, "a collection's name is damaged");
            return store_file_blame(file->path, failure);
        }
        struct collection collection = {.name = {source->database, name}};
        if (!listing_add(&source->listing, collection, failure))
            return false;
    }
    return step == STEP_END;
}

static bool store_list(struct source *source, struct failure *failure)
{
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
    return buffer_check(out, failure);
}

static void store_close(struct source *source)
{
    live_free((struct live_source *)source);
    free(source);
}

struct source *store_open(const char *path, struct failure *failure)
{
    static const struct source_methods methods = {
        .list = store_list,
        .check = store_check,
        .plan = store_plan_parts,
        .read = store_reader,
        .close = store_close,
    };
    static const struct live_methods live_methods = {
        .query = store_query,
        .count = store_count,
        .find_absence = store_find_absence,
        .insert = store_insert,
        .change = store_change,
        .exchange = store_exchange,
        .drop_if_empty = store_drop_if_empty,
        .append_identity = store_append_identity,
    };
    bool exists;
    if (!store_file_inspect(path, &exists, failure))
        return NULL;

    struct span database = input_file_stem(path);
    struct store *store = xcalloc(1, sizeof *store + database.length + 1);
    live_init(&store->live, &live_methods, disconnect);
    store->path = path;
    store->has_file = exists;
    memcpy(store->database, database.data, database.length);
    store->live.source = (struct source){.methods = &methods,
                                         .kind = SOURCE_STORE,
                                         .database = store->database,
                                         .is_missing = !exists};
    return &store->live.source;
}
