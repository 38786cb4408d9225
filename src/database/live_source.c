#include "database/live_source.h"

void live_init(struct live_source *live, const struct live_methods *methods,
               void (*disconnect)(void *connection))
{
    live->methods = methods;
    live->disconnect = disconnect;
    live->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

void live_free(struct live_source *live)
{
    FOR_EACH (connection, &live->idle)
        live->disconnect(*connection);
    array_free(&live->idle);
    names_free(&live->labels);
    pthread_mutex_destroy(&live->lock);
}

void *live_take_connection(struct live_source *live)
{
    pthread_mutex_lock(&live->lock);
    void *connection = live->idle.count > 0 ? live->idle.items[--live->idle.count] : NULL;
    pthread_mutex_unlock(&live->lock);
    return connection;
}

void live_keep_connection(struct live_source *live, void *connection)
{
    pthread_mutex_lock(&live->lock);
    array_push(&live->idle, connection);
    pthread_mutex_unlock(&live->lock);
}

const char *live_label(struct live_source *live, struct collection_name name)
{
    struct buffer text = {0};
    buffer_format(&text, "%s.%s", name.database, name.name);
    pthread_mutex_lock(&live->lock);
    size_t number = names_add(&live->labels, 0, buffer_span(&text));
    const char *label = names_at(&live->labels, number)->text.data;
    pthread_mutex_unlock(&live->lock);
    buffer_free(&text);
    return label;
}

bool live_fail_as_written(const char *what, struct failure *failure)
{
    return failure_input(failure,
                         "%s changed during the reading, so a copy would be of no single moment; "
                         "stop the writes, or use a replica set or a dump",
                         what);
}
