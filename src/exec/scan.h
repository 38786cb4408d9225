/* Reads the documents of a catalog, on several threads. Each worker pulls a batch, checks and
 * outlines its documents, and hands them to the caller. Whatever the number of threads, a scan
 * fails with the fault that one thread would have met first. */
#ifndef EXEC_SCAN_H
#define EXEC_SCAN_H

#include "base/workspace.h"
#include "database/catalog.h"
#include "document/path_tree.h"
#include "io/workers.h"

/* Is told how far a job is, on one thread at a time. `share` is from 0 to 1, or below 0 if that is
 * unknown. The call may be NULL. */
struct progress_hook {
    void (*call)(void *context, uint64_t documents, double share);
    void *context;
};

/* What every job is given. */
struct job {
    const struct catalog *catalog;
    struct workspace workspace;
    struct progress_hook on_progress;
};

/* A batch in the hands of a worker. */
struct task {
    struct batch *batch;
    size_t collection; /* its number in the catalog */
    size_t worker;     /* below the workspace's count of threads */
    /* With the batch's sequence, and then a document's index, this orders all documents as one
     * thread would meet them. The numbers themselves vary with the count of threads. */
    size_t part;
    void *state; /* the worker's own */

    /* The document in hand. */
    struct document document;
    struct outline outline;
    struct path_labeller labeller;

    struct scan_run *run;
};

/* Is called on several threads at once. It returns false, with the failure set, to stop. */
typedef bool scan_handler(void *context, struct task *task, struct failure *failure);

struct scan_spec {
    /* A flag for each entry of the catalog, or NULL for those that are selected. Views and skipped
     * collections are passed over, and a lost one is a failure. */
    const bool *wanted;
    /* Turns go through all collections in order. Otherwise each collection has its own. */
    bool is_one_series;
    bool skips_unwanted_sources;  /* as a later pass over the same catalog should */
    bool keeps_collections_whole; /* each is read by one scan */
    bool takes_raw;               /* a dump's buckets are not passed over */
    bool needs_documents;         /* to find none at all is a failure */
    bool has_all_fields;          /* outlines have a node for every field, and not only for ids */
    bool skims;                   /* outlines have only the _id, until scan_outline is called */
    struct path_tree *paths;      /* unless it is NULL, nodes are labelled, under their namesake */

    /* Any may be NULL. With no on_document, on_batch takes the documents itself, by
     * scan_next_document. Otherwise on_batch comes after them. */
    scan_handler *on_document;
    scan_handler *on_batch;

    /* Each worker gets a zeroed state of this size. When all have stopped, also after a failure,
     * `finish` is called for each state on the calling thread, to merge and free what it holds. */
    size_t state_size;
    void (*finish)(void *context, void *state);
    void *context;
};

bool scan_documents(const struct job *job, const struct scan_spec *spec, struct failure *failure);

/* Puts the batch's next document into the task. */
enum step scan_next_document(struct task *task, struct failure *failure);

/* Checks, outlines and labels the task's document anew. */
bool scan_outline(struct task *task, struct failure *failure);

/* For a skimmed document that has been found not to be sound. It returns false. */
bool scan_report_damage(struct task *task, struct failure *failure);

/* Waits until the work on every earlier batch of the series is done. The task then has the turn
 * until its work returns. False means that an earlier batch has failed: the work should return at
 * once, and what it returns is ignored. */
bool scan_wait_turn(const struct task *task);

/* For state that must outlive a scan: a zeroed array with a struct for each of the job's threads.
 * The struct starts with WORKER_STATE, so that two threads write to no common cache line. */
#define WORKER_STATE _Alignas(WORKERS_APART)
void *worker_states(const struct job *job, size_t size);

/* Where the document that was just taken stands among all, as bytes that sort. */
struct scan_order {
    char bytes[16];
};

static inline struct scan_order scan_order(const struct task *task)
{
    uint64_t words[] = {BSON_UINT64_TO_BE((uint64_t)task->part),
                        BSON_UINT64_TO_BE(task->batch->sequence << 28 | task->batch->taken)};
    struct scan_order order;
    memcpy(order.bytes, words, sizeof words);
    return order;
}

#endif
