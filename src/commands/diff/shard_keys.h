/* Compares shard keys. A server lists each collection with its key. A dump has the keys only if it
 * holds the cluster's config.collections, whose documents are the layouts. */
#ifndef COMMANDS_DIFF_SHARD_KEYS_H
#define COMMANDS_DIFF_SHARD_KEYS_H

#include "commands/diff/result.h"

#include <pthread.h>

struct shard_keys {
    const struct catalog *catalog;
    struct diff *diff;
    bool are_compared; /* both sides say what they are, and metadata is not ignored */

    pthread_mutex_t lock;    /* guards all below, and the diff's copies of the keys */
    struct names namespaces; /* of the layouts, scoped by side */
    ARRAY(struct span) keys; /* for each of those */
};

void shard_keys_start(struct shard_keys *keys, const struct catalog *catalog,
                      const struct diff_options *options, struct diff *diff);
void shard_keys_free(struct shard_keys *keys);

/* Whether each document of this entry must be added as a layout. Threads may add at once. */
bool shard_keys_need(const struct shard_keys *keys, size_t entry);
void shard_keys_add_layout(struct shard_keys *keys, size_t side, struct span layout);

/* After that: adds the differences to the diff. */
void shard_keys_compare(const struct shard_keys *keys);

#endif
