/* Finds the name that a misspelt one most likely stands for. */
#ifndef BASE_NEAREST_H
#define BASE_NEAREST_H

#include "base/failure.h"
#include "base/span.h"

#define NEAREST_MAX_LENGTH 255

/* Start it as all zeros. */
struct nearest {
    char name[NEAREST_MAX_LENGTH + 1]; /* "" while none is near */
    size_t distance;
};

/* Keeps the name if it is near to `wanted`, and nearer than any so far. The result does not depend
 * on the order of the calls. */
void nearest_consider(struct nearest *nearest, struct span wanted, struct span name);

/* Adds "; did you mean ...?" to the message, if a name is near. */
void nearest_suggest(const struct nearest *nearest, struct failure *failure);

#endif
