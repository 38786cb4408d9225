/* References by ObjectIds, UUIDs and other random keys, of which one in common is evidence. */
#ifndef GRAPH_RANDOM_KEYS_H
#define GRAPH_RANDOM_KEYS_H

#include "graph/evidence.h"

/* Gives the path its targets, if it has any. */
void random_keys_infer(struct evidence *evidence);

#endif
