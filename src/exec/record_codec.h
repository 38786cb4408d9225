/* Writes and reads the parts of a record. Numbers are big-endian, so that they sort. */
#ifndef EXEC_RECORD_CODEC_H
#define EXEC_RECORD_CODEC_H

#include "base/buffer.h"
#include "document/value.h"

#define RECORD_COLLECTION_SIZE 3
#define RECORD_POSITION_SIZE 7

ALWAYS_INLINE void record_add_number(struct buffer *record, uint64_t number, size_t size)
{
    uint64_t bytes = BSON_UINT64_TO_BE(number << 8 * (sizeof number - size));
    buffer_add(record, &bytes, size);
}

ALWAYS_INLINE uint64_t record_take_number(struct span *record, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | (uint8_t)record->data[i];
    *record = span_after(*record, size);
    return number;
}

static inline struct span record_take_bytes(struct span *record, size_t size)
{
    struct span bytes = {record->data, size};
    *record = span_after(*record, size);
    return bytes;
}

/* This and the next function copy what is usual without a call. */
ALWAYS_INLINE void record_add_spelling(struct buffer *record, struct span spelling)
{
    if (spelling.length == 1)
        buffer_add_byte(record, *spelling.data);
    else
        buffer_add_span(record, spelling);
}

/* A missing value is kept too. */
ALWAYS_INLINE void record_add_value(struct buffer *record, struct value value)
{
    buffer_add_byte(record, (int)value.type);
    if (value.type == BSON_TYPE_OID)
        buffer_add(record, value.bytes.data, OBJECTID_SIZE);
    else
        buffer_add_span(record, value.bytes);
}

static inline struct value record_take_value(struct span *record)
{
    bson_type_t type = (bson_type_t)record_take_number(record, 1);
    return (struct value){type, record_take_bytes(record, value_size(type, record->data))};
}

#endif
