/* What the steps of a comparison share. They come in this order:
 *
 *     rows.c      pairs the collections, and has settings.c compare their metadata
 *     sift.c      groups a digest of every document by _id, and fetches the suspects: the documents
 *                 of each _id whose digests differ, and a few more
 *     shard_keys.c compares the shard keys, which a dump has only among its documents
 *     recheck.c   looks the suspects up again where a side is live
 *     pairs.c     pairs the suspects, and so settles them
 *
 * A document's key is its row's number, and then the key of its _id if it has one. */
#ifndef COMMANDS_DIFF_RUN_H
#define COMMANDS_DIFF_RUN_H

#include "commands/diff/diff.h"
#include "commands/diff/digest.h"
#include "exec/record_codec.h"
#include "exec/sorter.h"

#include <pthread.h>

#define DIFF_NO_ROW SIZE_MAX

/* One side's documents, sorted by key. Up to four exist at a time. */
struct diff_queue {
    struct sorter *sorter;
    bool has_ended;
    struct span key; /* of the record at its head */
    struct span value;
};

struct diff_run {
    const struct job *job;
    const struct diff_options *options;
    struct diff *diff;
    struct digest secret;
    size_t *rows; /* for each entry of the catalog, its row or DIFF_NO_ROW */
    struct diff_queue suspects[DIFF_SIDES]; /* a value is a digest, and then the document */
    pthread_mutex_t layout_lock;
};

bool diff_make_rows(struct diff_run *run, struct failure *failure);
bool diff_compare_settings(struct diff *diff, const struct diff_row *row, struct failure *failure);
bool diff_sift(struct diff_run *run, struct failure *failure);
bool diff_compare_shard_keys(struct diff_run *run, struct failure *failure);
bool diff_recheck(struct diff_run *run, struct failure *failure);
bool diff_pair(struct diff_run *run, struct failure *failure);

/* Whether the entry is a dump's config.collections, each of whose documents is to be kept. */
bool diff_needs_layouts(const struct diff_run *run, size_t entry);
bool diff_keep_layout(struct diff_run *run, size_t side, struct span layout,
                      struct failure *failure);

static inline size_t diff_side_of(const struct diff_run *run, size_t entry)
{
    const struct catalog *catalog = run->job->catalog;
    return catalog_at(catalog, entry)->source == catalog_source(catalog, DIFF_A) ? DIFF_A : DIFF_B;
}

static inline size_t diff_row_in(struct span key)
{
    return (size_t)record_take_number(&key, RECORD_COLLECTION_SIZE);
}

/* ---- Records (records.c) */

/* What one thread needs to make records. Start it as all zeros. */
struct diff_scratch {
    struct comparer comparer;
    struct buffer key;
    struct buffer value;
};

/* These two fill the scratch's key, and its value: the digest, and then `tail`. */
bool diff_set_key(const struct diff_run *run, struct diff_scratch *scratch, size_t row,
                  struct value id, struct failure *failure);
bool diff_set_value(const struct diff_run *run, struct diff_scratch *scratch, struct span document,
                    struct span tail, struct failure *failure);
void diff_scratch_free(struct diff_scratch *scratch);

static inline struct digest diff_take_digest(struct span *value)
{
    struct digest digest;
    memcpy(&digest, record_take_bytes(value, sizeof digest).data, sizeof digest);
    return digest;
}

/* The queues start as all zeros, and need freeing even after a failure. */
bool diff_queues_new(const struct diff_run *run, struct diff_queue queues[DIFF_SIDES],
                     struct failure *failure);
void diff_queues_free(struct diff_queue queues[DIFF_SIDES]);

/* Brings the next record to the head, of one queue or of both. */
bool diff_queue_advance(struct diff_queue *queue, struct failure *failure);
bool diff_queues_advance(struct diff_queue queues[DIFF_SIDES], struct failure *failure);

/* Compares the keys at the two heads. A queue that has ended comes last. */
int diff_queues_order(const struct diff_queue queues[DIFF_SIDES]);

static inline bool diff_queues_have_ended(const struct diff_queue queues[DIFF_SIDES])
{
    return queues[DIFF_A].has_ended && queues[DIFF_B].has_ended;
}

#endif
