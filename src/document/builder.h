/* Writes BSON into a buffer. Unlike libbson's appenders, this can write a value before its type is
 * known, as a parser must. */
#ifndef DOCUMENT_BUILDER_H
#define DOCUMENT_BUILDER_H

#include "base/buffer.h"
#include "document/value.h"

static inline void build_le32(struct buffer *out, uint32_t value)
{
    value = BSON_UINT32_TO_LE(value);
    buffer_add(out, &value, sizeof value);
}

static inline void build_le64(struct buffer *out, uint64_t value)
{
    value = BSON_UINT64_TO_LE(value);
    buffer_add(out, &value, sizeof value);
}

static inline void build_double(struct buffer *out, double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    build_le64(out, bits);
}

/* Leaves room for a length, and returns its place for one of the three calls below. */
static inline size_t build_begin(struct buffer *out)
{
    size_t start = out->length;
    build_le32(out, 0);
    return start;
}

static inline void build_set_length(struct buffer *out, size_t start, size_t length)
{
    uint32_t value = BSON_UINT32_TO_LE((uint32_t)length);
    memcpy(out->data + start, &value, sizeof value);
}

static inline void build_end_document(struct buffer *out, size_t start)
{
    buffer_add_byte(out, 0);
    build_set_length(out, start, out->length - start);
}

static inline void build_end_string(struct buffer *out, size_t start)
{
    buffer_add_byte(out, 0);
    build_set_length(out, start, out->length - start - LENGTH_SIZE);
}

static inline void build_string(struct buffer *out, struct span text)
{
    size_t start = build_begin(out);
    buffer_add_span(out, text);
    build_end_string(out, start);
}

static inline void build_binary(struct buffer *out, uint8_t subtype, struct span bytes)
{
    bool has_second_length = subtype == BSON_SUBTYPE_BINARY_DEPRECATED;
    build_le32(out, (uint32_t)(bytes.length + (has_second_length ? LENGTH_SIZE : 0)));
    buffer_add_byte(out, subtype);
    if (has_second_length)
        build_le32(out, (uint32_t)bytes.length);
    buffer_add_span(out, bytes);
}

/* The options of a regular expression, in the order that BSON prescribes. */
static inline void build_sorted_letters(struct buffer *out, struct span letters)
{
    for (int letter = 'A'; letter <= 'z'; letter++) {
        if (span_has(letters, (char)letter))
            buffer_add_byte(out, letter);
    }
}

/* Starts a field, whose value comes next. Returns its place for set_type. */
static inline size_t build_name(struct buffer *out, bson_type_t type, struct span name)
{
    size_t start = out->length;
    buffer_add_byte(out, (int)type);
    buffer_add_span(out, name);
    buffer_add_byte(out, 0);
    return start;
}

static inline size_t build_index(struct buffer *out, bson_type_t type, size_t index)
{
    char digits[sizeof "18446744073709551615"];
    char *start = digits + sizeof digits;
    do
        *--start = (char)('0' + index % 10);
    while (index /= 10);
    return build_name(out, type, span_between(start, digits + sizeof digits));
}

static inline void build_set_type(struct buffer *out, size_t field, bson_type_t type)
{
    out->data[field] = (char)type;
}

static inline void build_field(struct buffer *out, struct span name, struct value value)
{
    build_name(out, value.type, name);
    buffer_add_span(out, value.bytes);
}

static inline void build_element(struct buffer *out, size_t index, struct value value)
{
    build_index(out, value.type, index);
    buffer_add_span(out, value.bytes);
}

static inline void build_string_field(struct buffer *out, struct span name, struct span text)
{
    build_name(out, BSON_TYPE_UTF8, name);
    build_string(out, text);
}

/* As an int if it fits, and otherwise as a long. Returns which. */
static inline bson_type_t build_integer(struct buffer *out, int64_t number)
{
    if (number != (int32_t)number) {
        build_le64(out, (uint64_t)number);
        return BSON_TYPE_INT64;
    }
    build_le32(out, (uint32_t)number);
    return BSON_TYPE_INT32;
}

static inline void build_integer_field(struct buffer *out, struct span name, int64_t number)
{
    size_t field = build_name(out, TYPE_MISSING, name);
    build_set_type(out, field, build_integer(out, number));
}

/* Appends a copy of the document in which the field has this value, or is gone if that is missing.
 * Neither may lie in `out`. */
static inline void build_with_field(struct buffer *out, struct span document, struct span name,
                                    struct value value)
{
    size_t start = build_begin(out);
    struct cursor field;
    for (cursor_start(&field, document); cursor_next(&field);) {
        if (!span_equal(field.name, name))
            build_field(out, field.name, field.value);
        else if (value.type != TYPE_MISSING)
            build_field(out, name, value);
    }
    if (value.type != TYPE_MISSING && document_get(document, name).type == TYPE_MISSING)
        build_field(out, name, value);
    build_end_document(out, start);
}

/* Starts a field that is a document or an array. Returns its place for end_document. */
static inline size_t build_begin_field(struct buffer *out, bson_type_t type, struct span name)
{
    build_name(out, type, name);
    return build_begin(out);
}

/* These two go around the elements of the filter {PATH: {$in: [...]}}. */
struct in_filter {
    size_t start;
    size_t condition;
    size_t list;
};

static inline struct in_filter build_begin_in_filter(struct buffer *out, struct span path)
{
    size_t start = build_begin(out);
    size_t condition = build_begin_field(out, BSON_TYPE_DOCUMENT, path);
    return (struct in_filter){start, condition,
                              build_begin_field(out, BSON_TYPE_ARRAY, SPAN("$in"))};
}

static inline void build_end_in_filter(struct buffer *out, struct in_filter filter)
{
    build_end_document(out, filter.list);
    build_end_document(out, filter.condition);
    build_end_document(out, filter.start);
}

#endif
