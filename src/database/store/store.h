/* What the files of the store file's back end share. The store keeps documents in an SQLite table,
 * under the byte keys of their _ids. */
#ifndef DATABASE_STORE_STORE_H
#define DATABASE_STORE_STORE_H

#include "database/live_source.h"
#include "database/store/file.h"

struct store {
    struct live_source live;
    const char *path;
    atomic_bool has_file; /* it was there at the start, or we have made it since */
    atomic_bool has_made_connection;
    struct store_file watcher; /* a connection that never writes, and so sees every write */
    int64_t listed_version;    /* its data_version then */
    char database[];
};

void store_disconnect(void *file);

/* Starts a transaction on a connection that no other thread uses, or returns NULL on failure. */
struct store_file *store_begin(struct source *source, enum store_access access,
                               struct failure *failure);

/* Commits if `ok` and otherwise rolls back, gives up the connection, and tells if all went well. */
bool store_end(struct source *source, struct store_file *file, bool ok, struct failure *failure);

/* reads.c */
struct reader *store_read(struct source *source, const struct part *part, struct failure *failure);
struct reader *store_query(struct source *source, struct collection_name name,
                           const struct query *query, struct failure *failure);
bool store_count(struct source *source, struct collection_name name, const struct query *query,
                 uint64_t *count, struct failure *failure);

/* writes.c */
bool store_insert(struct source *source, struct collection_name name, struct insertion *insertion,
                  bool ordered, struct failure *failure);
bool store_change(struct source *source, struct collection_name name, const struct change *change,
                  struct change_result *result, struct failure *failure);

/* atomic.c */
bool store_apply(struct source *source, struct atomic_group *groups, size_t count,
                 struct failure *failure);
bool store_drop_if_empty(struct source *source, struct collection_name name,
                         struct failure *failure);

#endif
