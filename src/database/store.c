#include "database/store.h"

#include "database/store/file.h"

static bool is_uri(const char *location)
{
    return strstr(location, "://") != NULL;
}

bool is_store(const char *location)
{
    return is_uri(location) || (strcmp(location, "-") != 0 && is_sqlite_file(location));
}

struct store *store_open(const char *location, const struct store_options *options,
                         struct failure *failure)
{
    if (!is_uri(location))
        return embedded_open(location, failure);
#ifdef HAVE_MONGOC
    return server_open(location, options, failure);
#else
    (void)options;
    failure_set(
        failure, FAILURE_INPUT,
        "this oid was built without MongoDB; install libmongoc (libmongoc-dev) and build it again");
    return NULL;
#endif
}

void store_close(struct store *store)
{
    if (store)
        store->methods->close(store);
}
