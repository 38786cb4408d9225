#include "document/text/number.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* These are exact as doubles too. */
static const uint64_t powers_of_ten[NUMBER_MAX_DIGITS + 1] = {1U,
                                                              10U,
                                                              100U,
                                                              1000U,
                                                              10000U,
                                                              100000U,
                                                              1000000U,
                                                              10000000U,
                                                              100000000U,
                                                              1000000000U,
                                                              10000000000U,
                                                              100000000000U,
                                                              1000000000000U,
                                                              10000000000000U,
                                                              100000000000000U,
                                                              1000000000000000U,
                                                              10000000000000000U,
                                                              100000000000000000U,
                                                              1000000000000000000U,
                                                              10000000000000000000U};

/* Where doubles are computed with extra bits, a result is rounded twice. */
#define ROUNDS_ONCE (FLT_EVAL_METHOD == 0)
#define MAX_EXACT_INTEGER (UINT64_C(1) << DBL_MANT_DIG)

#ifdef __SIZEOF_INT128__
__extension__ typedef unsigned __int128 wide_t;

static bool divide_wide(double *number, uint64_t dividend, uint64_t divisor)
{
    int dividend_shift = __builtin_clzll(dividend);
    int divisor_shift = __builtin_clzll(divisor);
    wide_t scaled = (wide_t)(dividend << dividend_shift) << 62;
    divisor <<= divisor_shift;
    uint64_t quotient = (uint64_t)(scaled / divisor);
    /* The quotient has nine bits or more to round away. A remainder in its last breaks a tie. */
    quotient |= (wide_t)quotient * divisor != scaled;
    *number = ldexp((double)quotient, divisor_shift - dividend_shift - 62);
    return true;
}

/* Rounds magnitude * 10^decimals to an integer as printf does. The magnitude is from 0.001 to
 * 10^15. */
static bool multiply_wide(uint64_t *digits, double magnitude, size_t decimals)
{
    int exponent;
    uint64_t mantissa = (uint64_t)(frexp(magnitude, &exponent) * (double)MAX_EXACT_INTEGER);
    int shift = DBL_MANT_DIG - exponent;
    wide_t product = (wide_t)mantissa * powers_of_ten[decimals];
    wide_t is_odd = product >> shift & 1;
    *digits = (uint64_t)((product + ((wide_t)1 << (shift - 1)) - 1 + is_odd) >> shift);
    return true;
}
#else
#define divide_wide(number, dividend, divisor) false
#define multiply_wide(digits, magnitude, decimals) false
#endif

bool number_from_decimal(double *number, uint64_t digits, size_t decimals)
{
    if (!ROUNDS_ONCE)
        return false;
    if (digits > MAX_EXACT_INTEGER)
        return divide_wide(number, digits, powers_of_ten[decimals]);
    /* Both are exact as doubles, so one division is correctly rounded. */
    *number = (double)digits / (double)powers_of_ten[decimals];
    return true;
}

bool number_parse_integer(int64_t *number, struct span text)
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
    if (text.length > NUMBER_MAX_DIGITS)
        return false;
    uint64_t digits = 0;
    size_t point = text.length;
    for (size_t i = 0; i < text.length; i++) {
        if (ascii_is_digit(text.data[i]))
            digits = digits * 10 + (uint64_t)(text.data[i] - '0');
        else if (text.data[i] == '.' && point == text.length && text.length > 1)
            point = i;
        else
            return false;
    }
    return number_from_decimal(number, digits, point < text.length ? text.length - point - 1 : 0);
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

bool number_parse_double(double *number, struct span text)
{
    bool negative = span_drop_prefix(&text, "-");
    if (!parse_magnitude(number, text))
        return false;
    *number = negative ? -*number : *number;
    return true;
}

struct scientific number_to_scientific(char *text)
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

size_t number_format_integer(char text[DOUBLE_TEXT_SIZE], int64_t number)
{
    return format_fixed(text, number < 0, number < 0 ? 0 - (uint64_t)number : (uint64_t)number, 0);
}

/* Finds the digits of a number such as a price. */
static bool find_few_decimals(uint64_t *digits, size_t *decimals, double magnitude)
{
    const size_t most_decimals = ROUNDS_ONCE ? 8 : 0;
    for (*decimals = 1; *decimals <= most_decimals; ++*decimals) {
        double scale = (double)powers_of_ten[*decimals];
        double scaled = magnitude * scale + 0.5;
        if (scaled >= (double)powers_of_ten[DBL_DIG])
            return false;
        *digits = (uint64_t)(int64_t)scaled;
        if ((double)*digits / scale == magnitude)
            return true;
    }
    return false;
}

/* Finds the digits that printf and strtod would agree on, for a number of middling size. */
static bool find_many_decimals(uint64_t *digits, size_t *decimals, double magnitude)
{
    if (magnitude < 0.001 || magnitude >= 1e14)
        return false;
    size_t fewest = DBL_DIG + (size_t)(magnitude < 0.1) + (size_t)(magnitude < 0.01);
    for (size_t i = 0; (double)powers_of_ten[i] <= magnitude; i++)
        fewest--;
    for (*decimals = fewest; *decimals <= fewest + DBL_DECIMAL_DIG - DBL_DIG; ++*decimals) {
        double again;
        if (!multiply_wide(digits, magnitude, *decimals) ||
            !number_from_decimal(&again, *digits, *decimals))
            return false;
        if (again != magnitude)
            continue;
        for (; *decimals > 1 && *digits % 10 == 0; --*decimals)
            *digits /= 10;
        return true;
    }
    return false;
}

size_t number_format_double(char text[DOUBLE_TEXT_SIZE], double number)
{
    if (!isfinite(number)) {
        const char *infinity = number < 0 ? "-Infinity" : "Infinity";
        return (size_t)snprintf(text, DOUBLE_TEXT_SIZE, "%s", isnan(number) ? "NaN" : infinity);
    }

    uint64_t digits;
    size_t decimals;
    if (find_few_decimals(&digits, &decimals, fabs(number)) ||
        find_many_decimals(&digits, &decimals, fabs(number)))
        return format_fixed(text, signbit(number), digits, decimals);

    size_t length;
    int precision = DBL_DIG;
    do
        length = (size_t)snprintf(text, DOUBLE_TEXT_SIZE, "%.*G", precision, number);
    while (precision++ < DBL_DECIMAL_DIG && strtod(text, NULL) != number);
    if (!strpbrk(text, ".E"))
        length += (size_t)snprintf(text + length, DOUBLE_TEXT_SIZE - length, ".0");
    return length;
}
