/* Narrows a database down to the documents that a search along references may meet. It keeps their
 * records within a memory budget, and goes over them until no more are reached. A document is
 * reached if the filter has one of its keys, so the result errs only towards more.
 *
 *     sweep_start
 *     sweep_add       from any number of threads at once
 *     sweep_spread    once or more
 *     sweep_visit
 *     sweep_free
 */
#ifndef GRAPH_SWEEP_H
#define GRAPH_SWEEP_H

#include "exec/bloom.h"
#include "exec/join.h"
#include "exec/scan.h"
#include "exec/spool.h"

/* A document is one record of the caller's own, then its keys, of which it has at least one, and
 * then its values. Two bits of a label tell which. */
#define SWEEP_DOCUMENT (UINT32_C(1) << 31)
#define SWEEP_KEY (UINT32_C(1) << 30)

struct sweep {
    const struct job *job;
    struct bloom *filter;
    struct spool spool;
    pthread_mutex_t lock; /* guards the collections while they grow */
    struct sweep_collection *collections;
    struct sweep_worker *workers;
};

/* The job and the filter must outlive the sweep. The keys in the filter are where it starts. */
void sweep_start(struct sweep *sweep, const struct job *job, struct bloom *filter, size_t memory);

/* The sweep may be all zeros, and is so afterwards. */
void sweep_free(struct sweep *sweep);

/* Copies a block of whole documents. */
bool sweep_add(struct sweep *sweep, size_t collection, struct join_block block,
               struct failure *failure);

struct sweep_directions {
    const bool *leads_down; /* for each tag: its values lead from their target to their document */
    const bool *has_leads_down; /* for each collection */
    bool goes_up;               /* all values lead from their document to their targets */
    /* Flags each collection that a search may go on to from this one. */
    void (*flag_next)(const void *context, size_t collection, bool *flags);
    const void *context;
};

bool sweep_spread(struct sweep *sweep, struct sweep_directions directions, struct failure *failure);

/* Several threads call it at once. `reached` has the index at which each such document starts. */
typedef bool sweep_visitor(void *context, size_t worker, size_t collection,
                           const struct join_block *block, const uint32_array *reached,
                           struct failure *failure);

bool sweep_visit(struct sweep *sweep, sweep_visitor *visit, void *context, struct failure *failure);

/* The index that follows the last record of the document that starts at this one. */
static inline size_t sweep_document_end(const struct join_block *block, size_t start)
{
    size_t end = start + 1;
    while (end < block->count && !(block->records[end].label & SWEEP_DOCUMENT))
        end++;
    return end;
}

#endif
