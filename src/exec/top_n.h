/* Stands before a sorter of which only the first records are wanted, and drops most of the others,
 * so that they never reach the disk. It is for one thread; several may share the sorter. */
#ifndef EXEC_TOP_N_H
#define EXEC_TOP_N_H

#include "exec/record.h"
#include "exec/sorter.h"

/* Fill in the first part and zero the rest. */
struct top_n {
    struct sorter *sorter;
    uint64_t wanted; /* 0 for all */
    size_t memory;   /* what it holds beyond about this, it passes on */

    struct buffer bytes; /* each record's key, and then its value */
    ARRAY(struct record) records;
    struct buffer spare;
};

/* No two keys may be equal. */
bool top_n_add(struct top_n *top_n, struct span key, struct span value, struct failure *failure);

/* Passes on to the sorter what it holds. */
bool top_n_flush(struct top_n *top_n, struct failure *failure);

void top_n_free(struct top_n *top_n);

#endif
