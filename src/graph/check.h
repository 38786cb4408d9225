/* Judges a graph's references as an edit would leave them.
 *
 *     graph_check_start        once
 *     graph_check_document     in a scan, for every document of every collection that takes part
 *     graph_check_end_batch    after each batch
 *     graph_check_finish       once
 *     graph_check_free
 *
 * The references stay those of the graph: nothing is inferred from edited documents. */
#ifndef GRAPH_CHECK_H
#define GRAPH_CHECK_H

#include "graph/links.h"

struct ref_damage {
    uint64_t count;
    struct examples examples; /* each as ref_fault_take reads it, with its document's old _id */
};

struct row_outcome {
    uint64_t matched_after;
    struct ref_damage broken;   /* values that match now, and would not */
    struct ref_damage orphaned; /* values that are of the wrong type now, and would dangle */
};

struct graph_outcome {
    ARRAY(struct row_outcome) rows; /* for each row of the graph */
    uint64_t *new_duplicates; /* for each entry of the catalog: how many more _ids would repeat */
};

struct graph_check;

/* The job and the links must outlive the check, and the job's memory is the check's alone. */
struct graph_check *graph_check_start(const struct job *job, struct links *links);
void graph_check_free(struct graph_check *check);

/* A reader of links for one worker of the scan. A document that it has read, once, and that is kept
 * need not be read again for the check. */
struct link_reader graph_check_reader(struct graph_check *check, size_t worker);

/* `after` is what becomes of the task's document, which may be skimmed: the same span if it is
 * kept, no bytes if it goes, or else its replacement. */
bool graph_check_document(struct graph_check *check, struct task *task, struct span after,
                          struct failure *failure);
bool graph_check_end_batch(struct graph_check *check, const struct task *task,
                           struct failure *failure);

/* The caller frees the outcome, also after a failure. */
bool graph_check_finish(struct graph_check *check, struct graph_outcome *outcome,
                        struct failure *failure);
void graph_outcome_free(struct graph_outcome *outcome);

#endif
