/* Gives a number to each path that leads to an id, so that a job can count by path.
 *
 * Documents that use data as field names have no end of paths, so each collection has a limit. The
 * paths that it then holds are those that come first in its documents, whatever the threads do. The
 * numbers themselves vary from run to run. */
#ifndef JOBS_PATH_TABLE_H
#define JOBS_PATH_TABLE_H

#include "base/names_cache.h"
#include "jobs/pass.h"

#include <pthread.h>

#define PATH_LIMIT 50000
#define PATH_BYTES_LIMIT ((size_t)4 << 20)

#define NO_PATH UINT32_MAX

struct path_table {
    pthread_mutex_t lock;
    struct names tree;
    struct buffer paths;
    struct path_quota *quotas; /* for each collection */
};

/* A worker's way into the table. Start it as all zeros. */
struct path_finder {
    struct buffer numbers; /* of the nodes of the latest outline */
    struct names_cache *cache;
};

bool path_table_start(struct path_table *table, size_t collection_count, struct failure *failure);
void path_table_free(struct path_table *table);

/* Where the paths of one document are sought. */
struct path_search {
    struct path_table *table;
    struct path_finder *finder;
    const struct task *task;
    size_t collection;
};

/* Numbers the path of each node, but of none within an id. It may wait for the task's turn. */
bool path_number_nodes(const struct path_search *search, const struct outline *outline,
                       struct failure *failure);

/* After that: gives the number of the path at which the node's name is an id, which ends in $key.
 */
bool path_number_key(const struct path_search *search, const struct node *node, uint32_t *path,
                     struct failure *failure);

void path_finder_free(struct path_finder *finder);

/* NO_PATH if the node's path is past the limit. */
static inline uint32_t path_of_node(const struct path_finder *finder, uint32_t node)
{
    return BUFFER_ITEMS(finder->numbers, uint32_t)[node];
}

/* The calls below are for when the pass is over. */

uint32_t path_table_count(const struct path_table *table);
size_t path_table_collection(const struct path_table *table, uint32_t path);
bool path_table_is_cut_short(const struct path_table *table, size_t collection);

enum path_writing { PATH_BARE, PATH_ESCAPED };
void path_table_append(const struct path_table *table, uint32_t path, enum path_writing writing,
                       struct buffer *out);

#endif
