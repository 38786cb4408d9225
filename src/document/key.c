#include "document/key.h"

#include "document/text/number.h"

#include <math.h>

/* The byte after KEY_NUMBER. */
enum { NOT_A_NUMBER, MINUS_INFINITY, NEGATIVE, ZERO, POSITIVE, PLUS_INFINITY };

#define MAX_DOUBLE_DIGITS 767 /* in the exact decimal form of any double */
#define EXPONENT_BIAS 0x8000

enum key_class key_class_of(bson_type_t type)
{
    static const uint8_t classes[256] = {
        [BSON_TYPE_MINKEY] = KEY_MIN,
        [BSON_TYPE_UNDEFINED] = KEY_UNDEFINED,
        [TYPE_MISSING] = KEY_NULL,
        [BSON_TYPE_NULL] = KEY_NULL,
        [BSON_TYPE_INT32] = KEY_NUMBER,
        [BSON_TYPE_INT64] = KEY_NUMBER,
        [BSON_TYPE_DOUBLE] = KEY_NUMBER,
        [BSON_TYPE_DECIMAL128] = KEY_NUMBER,
        [BSON_TYPE_UTF8] = KEY_STRING,
        [BSON_TYPE_SYMBOL] = KEY_STRING,
        [BSON_TYPE_DOCUMENT] = KEY_OBJECT,
        [BSON_TYPE_ARRAY] = KEY_ARRAY,
        [BSON_TYPE_BINARY] = KEY_BINARY,
        [BSON_TYPE_OID] = KEY_OBJECTID,
        [BSON_TYPE_BOOL] = KEY_BOOL,
        [BSON_TYPE_DATE_TIME] = KEY_DATE,
        [BSON_TYPE_TIMESTAMP] = KEY_TIMESTAMP,
        [BSON_TYPE_REGEX] = KEY_REGEX,
        [BSON_TYPE_DBPOINTER] = KEY_DBPOINTER,
        [BSON_TYPE_CODE] = KEY_CODE,
        [BSON_TYPE_CODEWSCOPE] = KEY_CODE_WITH_SCOPE,
        [BSON_TYPE_MAXKEY] = KEY_MAX,
    };
    return (enum key_class)classes[(uint8_t)type];
}

static void put_big_endian(struct buffer *out, uint64_t value, size_t size)
{
    while (size-- > 0)
        buffer_add_byte(out, (uint8_t)(value >> 8 * size));
}

/* Every number has an exact decimal form, so that is where the four types meet. */
static void exact_text(char *text, size_t size, struct value number)
{
    if (number.type == BSON_TYPE_DECIMAL128) {
        value_decimal_text(text, number);
    } else if (value_is_integer(number)) {
        text[number_format_integer(text, value_integer(number))] = '\0';
    } else {
        double real = value_double(number);
        if (fabs(real) < 0x1p63 && real == (double)(int64_t)real)
            text[number_format_integer(text, (int64_t)real)] = '\0';
        else
            snprintf(text, size, "%.*E", MAX_DOUBLE_DIGITS - 1, real);
    }
}

static void put_number(struct buffer *out, struct value number)
{
    char text[MAX_DOUBLE_DIGITS + sizeof "-.E-308"];
    exact_text(text, sizeof text, number);
    bool negative = text[0] == '-';
    if (!ascii_is_digit(text[negative])) {
        int infinity = negative ? MINUS_INFINITY : PLUS_INFINITY;
        buffer_add_byte(out, text[negative] == 'N' ? NOT_A_NUMBER : infinity);
        return;
    }

    struct scientific exact = number_to_scientific(text);
    size_t count = exact.digits.length;
    buffer_add_byte(out, count == 0 ? ZERO : negative ? NEGATIVE : POSITIVE);
    if (count == 0)
        return;

    /* Inverted, a greater magnitude sorts first. Digits go in pairs plus one, so 0 can end them. */
    int flip = negative ? 0xff : 0;
    put_big_endian(out, (uint64_t)(exact.exponent + EXPONENT_BIAS) ^ (negative ? 0xffff : 0), 2);
    text[count] = '0';
    for (size_t i = 0; i < count; i += 2)
        buffer_add_byte(out, ((text[i] - '0') * 10 + (text[i + 1] - '0') + 1) ^ flip);
    buffer_add_byte(out, flip);
}

/* A NUL ends the text, so one inside it is followed by 0xff, which is above every class. */
static void put_text(struct buffer *out, struct span text)
{
    for (const char *nul; (nul = memchr(text.data, '\0', text.length));) {
        buffer_add_span(out, span_between(text.data, nul + 1));
        buffer_add_byte(out, 0xff);
        text = span_between(nul + 1, span_end(text));
    }
    buffer_add_span(out, text);
    buffer_add_byte(out, 0);
}

static void put_body(struct buffer *out, struct value value);

static void put_members(struct buffer *out, struct value container)
{
    struct cursor field;
    for (cursor_start(&field, container.bytes); cursor_next(&field);) {
        buffer_add_byte(out, (int)key_class_of(field.value.type));
        if (container.type == BSON_TYPE_DOCUMENT)
            put_text(out, field.name);
        put_body(out, field.value);
    }
    buffer_add_byte(out, KEY_END);
}

static void put_body(struct buffer *out, struct value value)
{
    switch (key_class_of(value.type)) {
    case KEY_NUMBER:
        put_number(out, value);
        break;
    case KEY_STRING:
    case KEY_CODE:
        put_text(out, value_text(value));
        break;
    case KEY_CODE_WITH_SCOPE:
        put_text(out, value_text(value));
        put_members(out, document_value(value_scope(value)));
        break;
    case KEY_OBJECT:
    case KEY_ARRAY:
        put_members(out, value);
        break;
    case KEY_BINARY:
    case KEY_DBPOINTER: /* both go by length first */
        put_big_endian(out, value_load32(value.bytes.data), LENGTH_SIZE);
        buffer_add_span(out, span_after(value.bytes, LENGTH_SIZE));
        break;
    case KEY_DATE:
        put_big_endian(out, value_load64(value.bytes.data) ^ (UINT64_C(1) << 63), 8);
        break;
    case KEY_TIMESTAMP:
        put_big_endian(out, value_load64(value.bytes.data), 8);
        break;
    default: /* the bytes of the rest already sort */
        buffer_add_span(out, value.bytes);
    }
}

void key_append(struct buffer *out, struct value value)
{
    buffer_add_byte(out, (int)key_class_of(value.type));
    put_body(out, value);
}
