/* Looks many keys of 12 bytes up among many others, within a memory budget. The caller cannot tell
 * whether they went through a temporary file.
 *
 *     join_new                            once
 *     join_add_keys, join_add_probes      in any order, from any number of threads at once
 *     join_visit                          once or more, after the last record
 *     join_free
 *
 * Probes come in blocks, and each block comes back as it was, with the set of tags that each
 * probe's key was added with. So a block can keep the context of its probes, in passengers and a
 * payload.
 *
 * Memory stays within the budget and a few megabytes for each thread. */
#ifndef EXEC_JOIN_H
#define EXEC_JOIN_H

#include "base/workspace.h"
#include "exec/key_table.h"

struct join;

struct join_block {
    const struct join_record *records;
    size_t count;
    struct span payload;
    const uint32_t *sets; /* in a visit: one for each record */
};

/* `key_count` is what the caller expects, or 0. It only decides how the memory is shared. */
struct join *join_new(struct workspace workspace, uint64_t key_count);
void join_free(struct join *join);

/* Both copy what they are given. */
bool join_add_keys(struct join *join, const struct join_record *keys, size_t count,
                   struct failure *failure);
bool join_add_probes(struct join *join, struct join_block block, struct failure *failure);

/* Is called on several threads at once. `worker` is below the workspace's count of threads. */
typedef bool join_visitor(void *context, size_t worker, const struct join_block *block,
                          struct failure *failure);

/* Calls `visit` for each block, in no particular order. */
bool join_visit(struct join *join, join_visitor *visit, void *context, struct failure *failure);

/* They are whole from the first call of a visitor. A lazy key is in them if a probe seeks it, and
 * may be otherwise. */
const struct tag_sets *join_sets(const struct join *join);

#endif
