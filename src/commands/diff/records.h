/* Documents as records to group and sort. A document's key is its row's number, and then the key of
 * its _id if it has one. Its value is its digest, and then whatever a step needs. */
#ifndef COMMANDS_DIFF_RECORDS_H
#define COMMANDS_DIFF_RECORDS_H

#include "commands/diff/digest.h"
#include "commands/diff/result.h"
#include "exec/record_codec.h"
#include "exec/scan.h"
#include "exec/sorter.h"

/* What each step on documents is given. */
struct comparison {
    const struct job *job;
    const struct diff_options *options;
    struct diff *diff;
    struct digest secret;
    bool may_have_cure; /* one is sought, and has not been ruled out */
};

/* What one thread needs to make records. Start it as all zeros. */
struct diff_encoder {
    struct comparer comparer;
    struct buffer key;
    struct buffer value;
};

/* Each result lasts until the same call is made again. */
struct span diff_encode_key(const struct comparison *comparison, struct diff_encoder *encoder,
                            size_t row, struct value id);
struct span diff_encode_value(const struct comparison *comparison, struct diff_encoder *encoder,
                              struct span document, struct span tail);
void diff_encoder_free(struct diff_encoder *encoder);

static inline size_t diff_row_in(struct span key)
{
    return (size_t)record_take_number(&key, RECORD_COLLECTION_SIZE);
}

static inline struct digest diff_take_digest(struct span *value)
{
    struct digest digest;
    memcpy(&digest, record_take_bytes(value, sizeof digest).data, sizeof digest);
    return digest;
}

/* One side's records, sorted by key. Up to four exist at a time. */
struct diff_queue {
    struct sorter *sorter;
    bool has_ended;
    struct span key; /* of the record at its head */
    struct span value;
};

void diff_queues_start(const struct comparison *comparison, struct diff_queue queues[DIFF_SIDES]);

/* It may be called again. */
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
