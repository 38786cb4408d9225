/* Goes over the values again, once their targets are known, and picks out every fault. */
#ifndef GRAPH_FAULTS_H
#define GRAPH_FAULTS_H

#include "exec/bloom.h"
#include "graph/baseline.h"
#include "graph/judge.h"

/* Is told of each fault on one thread, by row and then by value. The row's counts are not final
 * yet. */
struct fault_listener {
    void (*call)(void *context, const struct ref_row *row, const struct ref_fault *fault);
    void *context;
    struct baseline *baseline; /* may be NULL; it is not told of the faults that this has */
    bool wants_details;
    struct bloom *dangling; /* may be NULL; it gets the key of each value that dangles */
};

/* Gives the rows their counts of excluded values, and perhaps their details. In a live source it
 * looks each fault up again, and corrects the rows' counts. The listener's call may be NULL.
 * `memory` is for sorting. */
bool faults_find(const struct judge *judge, row_array *rows, struct fault_listener listener,
                 size_t memory, struct failure *failure);

#endif
