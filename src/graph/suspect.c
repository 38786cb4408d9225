#include "graph/suspect.h"

#include "exec/record_codec.h"

#define NUMBER_SIZE sizeof(uint32_t)

bool suspect_sort(struct sorter *sorter, enum suspect_order order, const struct suspect *suspect,
                  struct buffer *scratch, struct failure *failure)
{
    scratch->length = 0;
    record_add_number(scratch, suspect->row, NUMBER_SIZE);
    if (order == SUSPECTS_BY_PIN)
        record_add_number(scratch, suspect->pin, NUMBER_SIZE);
    if (order == SUSPECTS_BY_DOCUMENT)
        record_add_value(scratch, suspect->fault.id);
    else
        buffer_add_span(scratch, suspect->rank);
    size_t key_length = scratch->length;

    record_add_number(scratch, suspect->row, NUMBER_SIZE);
    record_add_number(scratch, suspect->pin, NUMBER_SIZE);
    buffer_add_byte(scratch, suspect->is_key);
    record_add_number(scratch, suspect->rank.length, NUMBER_SIZE);
    buffer_add_span(scratch, suspect->rank);
    rows_append_fault(scratch, &suspect->fault);
    if (!buffer_check(scratch, failure))
        return false;
    return sorter_add(sorter, (struct span){scratch->data, key_length},
                      buffer_since(scratch, key_length), failure);
}

struct suspect suspect_take(struct span *bytes)
{
    struct suspect suspect;
    suspect.row = (uint32_t)record_take_number(bytes, NUMBER_SIZE);
    suspect.pin = (uint32_t)record_take_number(bytes, NUMBER_SIZE);
    suspect.is_key = record_take_number(bytes, 1);
    size_t rank_length = record_take_number(bytes, NUMBER_SIZE);
    suspect.rank = record_take_bytes(bytes, rank_length);
    suspect.fault = rows_take_fault(bytes);
    return suspect;
}
