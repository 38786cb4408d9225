/* Chooses the targets of the paths that no rule declares. A false alarm costs more than a miss. */
#ifndef GRAPH_INFER_H
#define GRAPH_INFER_H

#include "graph/evidence.h"

typedef ARRAY(struct evidence) evidence_array;

/* The evidence is that of all paths that hold keys, declared or not, and lies together by
 * collection. */
void infer_targets(struct inference *inference, evidence_array *paths);

/* For each collection: the one whose documents its own share their _ids with, and belong to, or
 * NO_NAME. The caller frees the array. */
size_t *infer_owners(const struct inference *inference);

#endif
