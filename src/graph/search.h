/* The search for references, for a job that has a pass and a grouping of its own to share with it.
 *
 * In the pass, each _id becomes a holder's record and each id value a use's, under the key that the
 * id has in any form. A group then shows which collections hold each value. Those sets are counted
 * for each path, and the rules choose the path's targets from the counts. */
#ifndef GRAPH_SEARCH_H
#define GRAPH_SEARCH_H

#include "document/path_tree.h"
#include "exec/grouping.h"
#include "graph/graph.h"

struct refs_search;

/* The part of the job's workspace that its grouping may have. */
struct workspace refs_search_workspace(const struct job *job, const struct refs_options *options);

/* All that it is given must outlive it. NULL on failure. */
struct refs_search *refs_search_new(const struct job *job, const struct refs_options *options,
                                    struct path_tree *paths, struct grouping *grouping,
                                    struct failure *failure);
void refs_search_free(struct refs_search *search);

/* Whether the pass must read this collection. */
bool refs_search_wants(const struct refs_search *search, size_t collection);

/* Does all for a batch that the job has no use for itself. It suits struct scan_spec. */
bool refs_search_take_batch(void *search, struct task *task, struct failure *failure);

/* For any other batch, the job calls the first once, and the second for each document whose nodes
 * it has numbered. It adds the holders itself. Each starts as record_add_build_side has it, and the
 * rest is the job's own. */
bool refs_search_start_batch(struct refs_search *search, const struct task *task,
                             struct failure *failure);
bool refs_search_take_document(struct refs_search *search, struct task *task,
                               const struct outline *outline, struct failure *failure);

/* Does all for a group. It suits grouping_visit. */
group_visitor refs_search_take_group;

/* A job that reads groups itself passes each record on, and then ends the group. */
bool refs_search_take_record(struct refs_search *search, size_t worker, struct span key,
                             struct span record, struct failure *failure);
bool refs_search_end_group(struct refs_search *search, size_t worker, struct span key,
                           struct failure *failure);

/* Fills in all but the skips. It may visit the grouping again. */
bool refs_search_finish(struct refs_search *search, struct graph *refs, struct failure *failure);

#endif
