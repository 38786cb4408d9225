#include "document/text/number.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* An integer of up to DBL_DIG digits and these powers are exact as doubles. One division of them is
 * therefore correctly rounded, which makes short decimals such as prices quick in both directions.
 */
static const double powers_of_ten[DBL_DIG + 1] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
#define SHORT_DECIMALS_ARE_EXACT (FLT_EVAL_METHOD == 0)

bool parse_integer(int64_t *number, struct span text)
{
    bool negative = span_drop_prefix(&text, "-");
    uint64_t magnitude = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (!ascii_is_digit(text.data[i]) || magnitude > (uint64_t)INT64_MAX / 10)
            return false;
        magnitude = magnitude * 10 + (uint64_t)(text.data[i] - '0');
    }
    if (text.length == 0 || magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *number = (int64_t)(negative ? 0 - magnitude : magnitude);
    return true;
}

static bool parse_short_decimal(double *number, struct span text)
{
    if (!SHORT_DECIMALS_ARE_EXACT || text.length > DBL_DIG)
        return false;
    int64_t digits = 0;
    size_t point = text.length;
    for (size_t i = 0; i < text.length; i++) {
        if (ascii_is_digit(text.data[i]))
            digits = digits * 10 + (text.data[i] - '0');
        else if (text.data[i] == '.' && point == text.length && text.length > 1)
            point = i;
        else
            return false;
    }
    *number = (double)digits / powers_of_ten[point < text.length ? text.length - point - 1 : 0];
    return true;
}

static bool parse_magnitude(double *number, struct span text)
{
    if (span_is(text, "Infinity") || span_is(text, "NaN")) {
        *number = text.data[0] == 'I' ? INFINITY : NAN;
        return true;
    }
    /* strtod would also take blanks, signs, hex and other words. */
    if (text.length == 0 || !(ascii_is_digit(text.data[0]) || text.data[0] == '.'))
        return false;
    if (parse_short_decimal(number, text))
        return true;
    if (span_has(text, 'x') || span_has(text, 'X'))
        return false;

    char *end;
    errno = 0;
    *number = strtod(text.data, &end);
    return end == span_end(text) && !(errno == ERANGE && (*number == 0 || isinf(*number)));
}

bool parse_double(double *number, struct span text)
{
    bool negative = span_drop_prefix(&text, "-");
    if (!parse_magnitude(number, text))
        return false;
    *number = negative ? -*number : *number;
    return true;
}

struct scientific to_scientific(char *text)
{
    struct scientific result = {{text, 0}, 0};
    size_t count = 0;
    bool past_point = false;
    const char *at = text;
    for (; *at && (*at | 0x20) != 'e'; at++) {
        past_point |= *at == '.';
        if (*at == '0' && count == 0) {
            result.exponent -= past_point;
        } else if (ascii_is_digit(*at)) {
            result.exponent += !past_point;
            text[count++] = *at;
            result.digits.length = text[count - 1] == '0' ? result.digits.length : count;
        }
    }
    /* One too large to add is far beyond every type already. */
    long long written = *at ? strtoll(at + 1, NULL, 10) : 0;
    if (__builtin_add_overflow(result.exponent, written, &result.exponent))
        result.exponent = written;
    return result;
}

/* Writes `digits` divided by 10^decimals. */
static size_t format_fixed(char *text, bool negative, uint64_t digits, size_t decimals)
{
    char reversed[DOUBLE_TEXT_SIZE];
    size_t count = 0;
    do
        reversed[count++] = (char)('0' + digits % 10);
    while ((digits /= 10) > 0 || count <= decimals);

    size_t length = 0;
    if (negative)
        text[length++] = '-';
    while (count > 0) {
        if (count == decimals)
            text[length++] = '.';
        text[length++] = reversed[--count];
    }
    return length;
}

size_t format_integer(char text[DOUBLE_TEXT_SIZE], int64_t number)
{
    return format_fixed(text, number < 0, number < 0 ? 0 - (uint64_t)number : (uint64_t)number, 0);
}

size_t format_double(char text[DOUBLE_TEXT_SIZE], double number)
{
    if (!isfinite(number)) {
        const char *infinity = number < 0 ? "-Infinity" : "Infinity";
        return (size_t)snprintf(text, DOUBLE_TEXT_SIZE, "%s", isnan(number) ? "NaN" : infinity);
    }

    const size_t most_decimals = SHORT_DECIMALS_ARE_EXACT ? 8 : 0;
    for (size_t decimals = 1; decimals <= most_decimals; decimals++) {
        double scaled = fabs(number) * powers_of_ten[decimals] + 0.5;
        if (scaled >= powers_of_ten[DBL_DIG])
            break;
        int64_t digits = (int64_t)scaled;
        if ((double)digits / powers_of_ten[decimals] == fabs(number))
            return format_fixed(text, signbit(number), (uint64_t)digits, decimals);
    }

    size_t length;
    int precision = DBL_DIG;
    do
        length = (size_t)snprintf(text, DOUBLE_TEXT_SIZE, "%.*G", precision, number);
    while (precision++ < DBL_DECIMAL_DIG && strtod(text, NULL) != number);
    if (!strpbrk(text, ".E"))
        length += (size_t)snprintf(text + length, DOUBLE_TEXT_SIZE - length, ".0");
    return length;
}
