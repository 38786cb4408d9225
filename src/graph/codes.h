/* References by numbers and codes. Those meet by chance, so values alone are seldom enough. */
#ifndef GRAPH_CODES_H
#define GRAPH_CODES_H

#include "graph/evidence.h"

/* Gives the path its target, or a suggestion, or neither. */
void codes_infer(struct evidence *evidence);

#endif
