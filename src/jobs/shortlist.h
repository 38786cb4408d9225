/* Stands before a sorter of which only the first records are wanted, and drops most of the others,
 * so that they never reach the disk. It is for one thread; several may share the sorter. */
#ifndef JOBS_SHORTLIST_H
#define JOBS_SHORTLIST_H

#include "base/buffer.h"
#include "grouping/sorter.h"

/* Fill in the first part and zero the rest. */
struct shortlist {
    struct sorter *sorter;
    uint64_t wanted; /* 0 for all */
    size_t memory;   /* what it holds beyond about this, it passes on */

    struct buffer bytes; /* each record's key, and then its value */
    struct buffer records;
    struct buffer spare;
};

/* No two keys may be equal. */
bool shortlist_add(struct shortlist *shortlist, struct span key, struct span value,
                   struct failure *failure);

/* Passes on to the sorter what it holds. */
bool shortlist_flush(struct shortlist *shortlist, struct failure *failure);

void shortlist_free(struct shortlist *shortlist);

#endif
