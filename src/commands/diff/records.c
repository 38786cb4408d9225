#include "commands/diff/run.h"
#include "document/key.h"

bool diff_set_key(const struct diff_run *run, struct diff_scratch *scratch, size_t row,
                  struct value id, struct failure *failure)
{
    struct buffer *key = &scratch->key;
    key->length = 0;
    record_add_number(key, row, RECORD_COLLECTION_SIZE);
    if (id.type == BSON_TYPE_OID) {
        buffer_add_byte(key, KEY_OBJECTID);
        buffer_add(key, id.bytes.data, OBJECTID_SIZE);
    } else if (id.type != TYPE_MISSING) {
        /* Equal numbers have one key in any case. */
        unsigned ignored = run->options->ignored & ~(unsigned)COMPARE_IGNORE_NUMBER_TYPE;
        key_append(key, compare_normalise(&scratch->comparer, id, ignored));
    }
    return buffer_check(key, failure);
}

bool diff_set_value(const struct diff_run *run, struct diff_scratch *scratch, struct span document,
                    struct span tail, struct failure *failure)
{
    struct value normal =
        compare_normalise(&scratch->comparer, document_value(document), run->options->ignored);
    struct digest digest = digest_of(normal.bytes, run->secret);
    scratch->value.length = 0;
    buffer_add(&scratch->value, &digest, sizeof digest);
    buffer_add_span(&scratch->value, tail);
    return buffer_check(&scratch->value, failure);
}

void diff_scratch_free(struct diff_scratch *scratch)
{
    compare_free(&scratch->comparer);
    buffer_free(&scratch->key);
    buffer_free(&scratch->value);
}

bool diff_queues_new(const struct diff_run *run, struct diff_queue queues[DIFF_SIDES],
                     struct failure *failure)
{
    (void)failure;
    for (size_t side = 0; side < DIFF_SIDES; side++) {
        queues[side].sorter = sorter_new(run->job->workspace.memory / 5);
        if (!queues[side].sorter)
            return false;
    }
    return true;
}

void diff_queues_free(struct diff_queue queues[DIFF_SIDES])
{
    for (size_t side = 0; side < DIFF_SIDES; side++) {
        if (queues[side].sorter)
            sorter_free(queues[side].sorter);
        queues[side] = (struct diff_queue){0};
    }
}

bool diff_queue_advance(struct diff_queue *queue, struct failure *failure)
{
    enum step step = sorter_next(queue->sorter, &queue->key, &queue->value, failure);
    queue->has_ended = step != STEP_OK;
    return step != STEP_FAILED;
}

bool diff_queues_advance(struct diff_queue queues[DIFF_SIDES], struct failure *failure)
{
    return diff_queue_advance(&queues[DIFF_A], failure) &&
           diff_queue_advance(&queues[DIFF_B], failure);
}

int diff_queues_order(const struct diff_queue queues[DIFF_SIDES])
{
    if (queues[DIFF_A].has_ended || queues[DIFF_B].has_ended)
        return queues[DIFF_A].has_ended - queues[DIFF_B].has_ended;
    return span_compare(queues[DIFF_A].key, queues[DIFF_B].key);
}
