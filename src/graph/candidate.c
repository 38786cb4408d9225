#include "graph/candidate.h"

#include "exec/record_codec.h"

#define NUMBER_SIZE sizeof(uint32_t)

void candidate_writer_free(struct candidate_writer *writer)
{
    id_key_free(&writer->id_key);
    buffer_free(&writer->key);
    buffer_free(&writer->record);
}

/* The bytes by which the candidate sorts. They last until the writer's next use. */
static struct span candidate_key(struct candidate_writer *writer, enum candidate_order order,
                                 const struct fault_candidate *candidate)
{
    struct buffer *key = &writer->key;
    key->length = 0;
    record_add_number(key, candidate->row, NUMBER_SIZE);
    if (order == CANDIDATES_BY_TARGET)
        record_add_number(key, candidate->dbref, NUMBER_SIZE);
    if (order != CANDIDATES_BY_DOCUMENT) {
        id_key_set(&writer->id_key, candidate->fault.value);
        buffer_add_span(key, writer->id_key.key);
        buffer_add_span(key, writer->id_key.spelling);
        if (!id_key_tells_value(writer->id_key.key, writer->id_key.spelling))
            record_add_value(key, candidate->fault.value);
    }
    record_add_value(key, candidate->fault.id);
    buffer_add_span(key, candidate->fault.at);
    return buffer_span(key);
}

bool candidate_sort(struct candidate_writer *writer, struct sorter *sorter,
                    enum candidate_order order, const struct fault_candidate *candidate,
                    struct failure *failure)
{
    struct buffer *record = &writer->record;
    record->length = 0;
    record_add_number(record, candidate->row, NUMBER_SIZE);
    record_add_number(record, candidate->dbref, NUMBER_SIZE);
    record_add_number(record, candidate->prefix_length, sizeof candidate->prefix_length);
    buffer_add_byte(record, candidate->is_text_on_purpose);
    buffer_add_byte(record, candidate->is_kept);
    ref_fault_append(record, &candidate->fault);
    return sorter_add(sorter, candidate_key(writer, order, candidate), buffer_span(record),
                      failure);
}

struct fault_candidate candidate_take(struct span *bytes)
{
    struct fault_candidate candidate;
    candidate.row = (uint32_t)record_take_number(bytes, NUMBER_SIZE);
    candidate.dbref = (uint32_t)record_take_number(bytes, NUMBER_SIZE);
    candidate.prefix_length = (uint16_t)record_take_number(bytes, sizeof candidate.prefix_length);
    candidate.is_text_on_purpose = record_take_number(bytes, 1);
    candidate.is_kept = record_take_number(bytes, 1);
    candidate.fault = ref_fault_take(bytes);
    return candidate;
}

bool candidate_may_rank(struct candidate_writer *writer, const struct examples *examples,
                        uint32_t row, const struct join_key *id)
{
    writer->key.length = 0;
    record_add_number(&writer->key, row, NUMBER_SIZE);
    buffer_add_byte(&writer->key, KEY_OBJECTID);
    buffer_add(&writer->key, id, sizeof *id);
    return examples_wants(examples, REFS_EXAMPLES, buffer_span(&writer->key));
}

void candidate_offer(struct candidate_writer *writer, struct examples *examples,
                     const struct fault_candidate *candidate)
{
    struct span rank = candidate_key(writer, CANDIDATES_BY_VALUE, candidate);
    if (!examples_wants(examples, REFS_EXAMPLES, rank))
        return;
    writer->record.length = 0;
    ref_fault_append(&writer->record, &candidate->fault);
    examples_add(examples, REFS_EXAMPLES, rank, buffer_span(&writer->record));
}
