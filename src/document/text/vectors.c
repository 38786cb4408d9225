/* Binary data that is printed as a list of numbers: plain bytes, and BSON's vectors. */
#include "document/text/grammar.h"

#include <math.h>

#define SUBTYPE_VECTOR 9

/* A vector's first byte. Its second is the number of bits of padding. */
enum element_type { ELEMENT_INT8 = 0x03, ELEMENT_BIT = 0x10, ELEMENT_FLOAT32 = 0x27 };

static size_t begin_binary(struct buffer *out, uint8_t subtype)
{
    size_t start = build_begin(out);
    buffer_add_byte(out, subtype);
    return start;
}

static size_t begin_vector(struct buffer *out, enum element_type type, int padding)
{
    size_t start = begin_binary(out, SUBTYPE_VECTOR);
    buffer_add_byte(out, (int)type);
    buffer_add_byte(out, padding);
    return start;
}

static bson_type_t end_binary(struct buffer *out, size_t start)
{
    build_set_length(out, start, out->length - start - LENGTH_SIZE - 1);
    return BSON_TYPE_BINARY;
}

static bool put_bytes(struct parser *parser, struct span numbers, int least, int most)
{
    struct cursor element;
    for (cursor_start(&element, numbers); cursor_next(&element);) {
        struct value value = element.value;
        if (!value_is_integer(value) || value_integer(value) < least || value_integer(value) > most)
            return GRAMMAR_BAD_VALUE(parser, "each element must be an integer from %d to %d", least,
                                     most);
        buffer_add_byte(&parser->out, (uint8_t)value_integer(value));
    }
    return true;
}

bson_type_t vector_of_bytes(struct parser *parser, struct span numbers)
{
    size_t start = begin_binary(&parser->out, BSON_SUBTYPE_BINARY);
    if (!put_bytes(parser, numbers, 0, UINT8_MAX))
        return TYPE_MISSING;
    return end_binary(&parser->out, start);
}

bson_type_t vector_of_int8(struct parser *parser, struct span numbers)
{
    size_t start = begin_vector(&parser->out, ELEMENT_INT8, 0);
    if (!put_bytes(parser, numbers, INT8_MIN, INT8_MAX))
        return TYPE_MISSING;
    return end_binary(&parser->out, start);
}

bson_type_t vector_of_float32(struct parser *parser, struct span numbers)
{
    const double rounds_to_infinity = 0x1.ffffffp127;
    size_t start = begin_vector(&parser->out, ELEMENT_FLOAT32, 0);
    struct cursor element;
    for (cursor_start(&element, numbers); cursor_next(&element);) {
        struct value value = element.value;
        if (!value_is_integer(value) && value.type != BSON_TYPE_DOUBLE)
            return GRAMMAR_BAD_VALUE(parser, "each element must be a number");
        double number =
            value_is_integer(value) ? (double)value_integer(value) : value_double(value);
        if (isfinite(number) && fabs(number) >= rounds_to_infinity)
            return GRAMMAR_BAD_VALUE(parser, "%g is too large for a 32-bit float", number);
        float rounded = (float)number;
        uint32_t bits;
        memcpy(&bits, &rounded, sizeof bits);
        build_le32(&parser->out, bits);
    }
    return end_binary(&parser->out, start);
}

bson_type_t vector_of_bits(struct parser *parser, struct span bytes, int64_t padding)
{
    if (padding < 0 || padding > (bytes.length > 0 ? 7 : 0))
        return GRAMMAR_BAD_VALUE(parser, "the padding is from 0 to 7 bits of the last byte");
    size_t start = begin_vector(&parser->out, ELEMENT_BIT, (int)padding);
    buffer_add_span(&parser->out, bytes);
    return end_binary(&parser->out, start);
}
