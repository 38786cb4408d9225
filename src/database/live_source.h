/* What the back ends of a store file and a server share: their readers may start on any thread, and
 * each thread needs a connection to itself. Any thread may call all but live_init and live_free. */
#ifndef DATABASE_LIVE_SOURCE_H
#define DATABASE_LIVE_SOURCE_H

#include "database/back_end.h"
#include "database/live.h"

#include <pthread.h>

/* Each has the contract of its namesake in live.h. Those that only a server needs may be NULL. */
struct live_methods {
    struct reader *(*query)(struct source *source, struct collection_name name,
                            const struct query *query, struct failure *failure);
    bool (*count)(struct source *source, struct collection_name name, const struct query *query,
                  uint64_t *count, struct failure *failure);
    struct reader *(*query_collated_ids)(struct source *source, struct collection_name name,
                                         struct failure *failure);
    enum absence (*find_absence)(struct source *source, struct collection_name name);
    void (*append_loose_shard_key)(struct source *source, struct collection_name name,
                                   struct buffer *out);
    bool (*check_unwritten)(struct source *source, const bool *watched, struct failure *failure);

    bool (*insert)(struct source *source, struct collection_name name, struct insertion *insertion,
                   bool ordered, struct failure *failure);
    bool (*change)(struct source *source, struct collection_name name, const struct change *change,
                   struct change_result *result, struct failure *failure);
    bool (*apply)(struct source *source, struct atomic_group *groups, size_t count,
                  struct failure *failure);
    bool (*await_writes)(struct source *source, struct failure *failure);
    bool (*drop_if_empty)(struct source *source, struct collection_name name,
                          struct failure *failure);
    bool (*has_transactions)(struct source *source, bool *has_them, struct failure *failure);
    bool (*append_identity)(struct source *source, struct buffer *out, struct failure *failure);
};

/* The back end's own struct starts with this one. */
struct live_source {
    struct source source;
    const struct live_methods *methods;
    void (*disconnect)(void *connection);
    pthread_mutex_t lock;
    ARRAY(void *) idle; /* the connections that nobody uses */
    struct names labels;
    atomic_bool has_written; /* since the source's moment was taken, or an earlier run may have */
};

/* The struct starts as all zeros. */
void live_init(struct live_source *live, const struct live_methods *methods,
               void (*disconnect)(void *connection));

/* Ends the idle connections, which must be all of them. */
void live_free(struct live_source *live);

/* Takes the connection that was used last, or returns NULL if none is idle. */
void *live_take_connection(struct live_source *live);
void live_keep_connection(struct live_source *live, void *connection);

/* Returns false. */
bool live_fail_as_written(const char *what, struct failure *failure);

/* Returns "DATABASE.NAME", which lasts as long as the source. */
const char *live_label(struct live_source *live, struct collection_name name);

#endif
