/* One pass over the documents of a catalog, on several threads. Each worker pulls a batch and hands
 * it to the job. Whatever the number of threads, a pass fails with the fault that one thread would
 * have met first. */
#ifndef JOBS_PASS_H
#define JOBS_PASS_H

#include "base/workspace.h"
#include "io/workers.h"
#include "jobs/catalog.h"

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
    struct pass_run *run;
};

struct pass {
    /* A flag for each entry of the catalog, or NULL for those that are selected. Views and skipped
     * collections are passed over, and a lost one is a failure. */
    const bool *wanted;
    /* Turns go through all collections in order. Otherwise each collection has its own. */
    bool is_one_series;
    bool skips_unwanted_sources;  /* as a later pass over the same catalog should */
    bool keeps_collections_whole; /* each is read by one scan */
    bool takes_raw;               /* a dump's oplog and buckets are not passed over */
    bool needs_documents;         /* to find none at all is a failure */
    /* Is called on several threads at once. It returns false, with the failure set, to stop. */
    bool (*work)(void *context, const struct task *task, struct failure *failure);
    void *context;
};

bool pass_run(const struct job *job, const struct pass *pass, struct failure *failure);

/* Waits until the work on every earlier batch of the series is done. The task then has the turn
 * until its work returns. False means that an earlier batch has failed: the work should return at
 * once, and what it returns is ignored. */
bool pass_wait_turn(const struct task *task);

/* Allocates a zeroed array with a struct for each of the job's threads, or gives NULL. The struct
 * starts with PASS_STATE, so that two threads write to no common cache line. */
#define PASS_STATE _Alignas(WORKERS_APART)
void *pass_states(const struct job *job, size_t size, struct failure *failure);

/* Where the document that was just taken stands among all, as bytes that sort. */
struct pass_order {
    char bytes[16];
};

static inline struct pass_order pass_order(const struct task *task)
{
    uint64_t words[] = {BSON_UINT64_TO_BE((uint64_t)task->part),
                        BSON_UINT64_TO_BE(task->batch->sequence << 28 | task->batch->taken)};
    struct pass_order order;
    memcpy(order.bytes, words, sizeof words);
    return order;
}

#endif
