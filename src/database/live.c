#include "database/live.h"

bool live_init(struct live_source *live, void (*disconnect)(void *connection),
               struct failure *failure)
{
    live->disconnect = disconnect;
    return pthread_mutex_init(&live->lock, NULL) == 0 || failure_memory(failure);
}

void live_free(struct live_source *live)
{
    for (void *connection; (connection = live_take_connection(live));)
        live->disconnect(connection);
    buffer_free(&live->idle);
    names_free(&live->labels);
    pthread_mutex_destroy(&live->lock);
}

void *live_take_connection(struct live_source *live)
{
    void *connection = NULL;
    pthread_mutex_lock(&live->lock);
    if (live->idle.length > 0) {
        live->idle.length -= sizeof connection;
        connection = BUFFER_ITEMS(live->idle, void *)[BUFFER_COUNT(live->idle, void *)];
    }
    pthread_mutex_unlock(&live->lock);
    return connection;
}

void live_keep_connection(struct live_source *live, void *connection)
{
    pthread_mutex_lock(&live->lock);
    void **slot = buffer_extend(&live->idle, sizeof connection);
    if (slot)
        *slot = connection;
    pthread_mutex_unlock(&live->lock);
    if (!slot)
        live->disconnect(connection);
}

const char *live_label(struct live_source *live, struct collection_name name,
                       struct failure *failure)
{
    struct buffer text = {0};
    buffer_format(&text, "%s.%s", name.database, name.name);

    pthread_mutex_lock(&live->lock);
    size_t number = text.failed ? NO_NAME : names_add(&live->labels, 0, buffer_span(&text));
    const char *label = number == NO_NAME ? NULL : names_at(&live->labels, number)->text.data;
    pthread_mutex_unlock(&live->lock);

    buffer_free(&text);
    if (!label)
        (void)failure_memory(failure);
    return label;
}
