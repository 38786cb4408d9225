#include "commands/diff/records.h"

#include "document/key.h"

struct span diff_encode_key(const struct comparison *comparison, struct diff_encoder *encoder,
                            size_t row, struct value id)
{
    struct buffer *key = &encoder->key;
    key->length = 0;
    record_add_number(key, row, RECORD_COLLECTION_SIZE);
    if (id.type == BSON_TYPE_OID) {
        buffer_add_byte(key, KEY_OBJECTID);
        buffer_add(key, id.bytes.data, OBJECTID_SIZE);
    } else if (id.type != TYPE_MISSING) {
        /* Equal numbers have one key in any case. */
        unsigned ignored = comparison->options->ignored & ~(unsigned)COMPARE_IGNORE_NUMBER_TYPE;
        key_append(key, compare_normalise(&encoder->comparer, id, ignored));
    }
    return buffer_span(key);
}

struct span diff_encode_value(const struct comparison *comparison, struct diff_encoder *encoder,
                              struct span document, struct span tail)
{
    struct value normal = compare_normalise(&encoder->comparer, document_value(document),
                                            comparison->options->ignored);
    struct digest digest = digest_of(normal.bytes, comparison->secret);
    encoder->value.length = 0;
    buffer_add(&encoder->value, &digest, sizeof digest);
    buffer_add_span(&encoder->value, tail);
    return buffer_span(&encoder->value);
}

void diff_encoder_free(struct diff_encoder *encoder)
{
    compare_free(&encoder->comparer);
    buffer_free(&encoder->key);
    buffer_free(&encoder->value);
}

void diff_queues_start(const struct comparison *comparison, struct diff_queue queues[DIFF_SIDES])
{
    size_t memory = comparison->job->workspace.memory / 5;
    for (size_t side = 0; side < DIFF_SIDES; side++)
        queues[side] = (struct diff_queue){.sorter = sorter_new(memory)};
}

void diff_queues_free(struct diff_queue queues[DIFF_SIDES])
{
    for (size_t side = 0; side < DIFF_SIDES; side++) {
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
