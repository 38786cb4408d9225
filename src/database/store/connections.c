/* Hands out the connections to a store file, each for one transaction. */
#include "database/store/store.h"

void store_disconnect(void *file)
{
    store_file_close(file);
    free(file);
}

static struct store_file *take_file(struct store *store, struct failure *failure)
{
    struct store_file *file = live_take_connection(&store->live);
    if (!file) {
        file = xcalloc(1, sizeof *file);
        file->path = store->path;
        /* A large cache pays where _ids came in no order, but one for each thread would add up. */
        file->has_large_cache = !atomic_exchange(&store->has_made_connection, true);
    }
    if (!file->connection && store->has_file && !store_file_connect(file, failure)) {
        store_disconnect(file);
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
        store_disconnect(file);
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
