/* What the back ends of a store file and a server share: their scans may start on any thread, and
 * each thread needs a connection to itself. Any thread may call all but live_init and live_free. */
#ifndef DATABASE_LIVE_H
#define DATABASE_LIVE_H

#include "database/back_end.h"

#include <pthread.h>

/* The back end's own struct starts with this one. */
struct live_source {
    struct source source;
    void (*disconnect)(void *connection);
    pthread_mutex_t lock;
    struct buffer idle; /* pointers to the connections that nobody uses */
    struct names labels;
};

/* The struct starts as all zeros. */
bool live_init(struct live_source *live, void (*disconnect)(void *connection),
               struct failure *failure);

/* Ends the idle connections, which must be all of them. */
void live_free(struct live_source *live);

/* Takes the connection that was used last, or returns NULL if none is idle. */
void *live_take_connection(struct live_source *live);
void live_keep_connection(struct live_source *live, void *connection);

/* Returns "DATABASE.NAME", which lasts as long as the source, or NULL on failure. */
const char *live_label(struct live_source *live, struct collection_name name,
                       struct failure *failure);

#endif
