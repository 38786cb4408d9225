#include "commands/export/numeral.h"

#include "document/text/number.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define MAX_PLAIN_EXPONENT 40
#define MAX_DOUBLE_DIGITS 767 /* in the exact decimal form of any double */

struct numeral {
    char text[BSON_DECIMAL128_STRING + MAX_PLAIN_EXPONENT];
};

static bool is_whole(double real)
{
    return real >= -0x1p63 && real < 0x1p63 && real == (double)(int64_t)real;
}

static struct numeral usual_text(struct value number)
{
    struct numeral usual = {{0}};
    if (number.type == BSON_TYPE_DECIMAL128)
        value_decimal_text(usual.text, number);
    else if (value_is_integer(number))
        number_format_integer(usual.text, value_integer(number));
    else if (is_whole(value_double(number)))
        number_format_integer(usual.text, (int64_t)value_double(number));
    else
        number_format_double(usual.text, value_double(number));
    return usual;
}

bool numeral_is_finite(struct value number)
{
    if (number.type != BSON_TYPE_DECIMAL128)
        return value_is_integer(number) || isfinite(value_double(number));
    struct numeral usual = usual_text(number);
    return ascii_is_digit(usual.text[*usual.text == '-']);
}

static struct numeral shortest_text(struct value number)
{
    static const char zeros[MAX_PLAIN_EXPONENT + 1] = "0000000000000000000000000000000000000000";
    struct numeral usual = usual_text(number);
    if (value_is_integer(number))
        return usual;
    const char *sign = *usual.text == '-' ? "-" : "";
    struct scientific exact = number_to_scientific(usual.text);
    const char *digits = exact.digits.data;
    int count = (int)exact.digits.length;
    int point = (int)exact.exponent;

    struct numeral result = {"0"};
    char *text = result.text;
    if (count == 0)
        return result;
    if (abs(point) > MAX_PLAIN_EXPONENT)
        snprintf(text, sizeof result.text, "%s%.*sE%d", sign, count, digits, point - count);
    else if (point <= 0)
        snprintf(text, sizeof result.text, "%s0.%.*s%.*s", sign, -point, zeros, count, digits);
    else if (point >= count)
        snprintf(text, sizeof result.text, "%s%.*s%.*s", sign, count, digits, point - count, zeros);
    else
        snprintf(text, sizeof result.text, "%s%.*s.%.*s", sign, point, digits, count - point,
                 digits + point);
    return result;
}

bool numeral_as_integer(int64_t *integer, struct value number)
{
    if (!value_is_integer(number))
        return numeral_is_finite(number) &&
               number_parse_integer(integer, span_of(shortest_text(number).text));
    *integer = value_integer(number);
    return true;
}

static bool decimal_as_double(double *real, struct value decimal)
{
    struct numeral usual = usual_text(decimal);
    if (!numeral_is_finite(decimal) || !number_parse_double(real, span_of(usual.text)))
        return false;
    char text[MAX_DOUBLE_DIGITS + sizeof "-.E-308"];
    snprintf(text, sizeof text, "%.*E", MAX_DOUBLE_DIGITS - 1, *real);
    struct scientific wanted = number_to_scientific(usual.text);
    struct scientific got = number_to_scientific(text);
    return span_equal(wanted.digits, got.digits) &&
           (got.digits.length == 0 || wanted.exponent == got.exponent);
}

bool numeral_as_double(double *real, struct value number)
{
    if (number.type == BSON_TYPE_DECIMAL128)
        return decimal_as_double(real, number);
    if (number.type == BSON_TYPE_DOUBLE) {
        *real = value_double(number);
        return isfinite(*real);
    }
    *real = (double)value_integer(number);
    return is_whole(*real) && (int64_t)*real == value_integer(number);
}

void numeral_append_decimal(struct buffer *out, struct value number)
{
    buffer_add_string(out, shortest_text(number).text);
}

void numeral_append_double(struct buffer *out, struct value number)
{
    double real = 0;
    numeral_as_double(&real, number);
    /* SQLite may misread the shortest text by one bit. Adding 0 takes the sign off a zero. */
    buffer_format(out, "%.*g", DBL_DECIMAL_DIG, real + 0.0);
}
