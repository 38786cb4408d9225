/* Numbers to and from decimal text, exactly. */
#ifndef DOCUMENT_TEXT_NUMBER_H
#define DOCUMENT_TEXT_NUMBER_H

#include "base/span.h"

#include <stdint.h>

/* Digits, perhaps after a minus. False if there is anything else, or if it does not fit. */
bool number_parse_integer(int64_t *number, struct span text);

/* A decimal number, NaN, Infinity or -Infinity. False if there is anything else, or if it is beyond
 * the range of doubles. The byte after the text must not be one that could continue it. */
bool number_parse_double(double *number, struct span text);

/* Any number of this many digits fits in 64 bits without a sign. */
#define NUMBER_MAX_DIGITS 19

/* Gives the double nearest to digits / 10^decimals, for up to NUMBER_MAX_DIGITS decimals. It
 * returns false if this machine has no quick way to be exact. */
bool number_from_decimal(double *number, uint64_t digits, size_t decimals);

/* A magnitude as 0.DIGITS times 10^exponent, with no zero at either end of the digits. */
struct scientific {
    struct span digits;
    long long exponent;
};

/* Takes a finite decimal number as a C string, and leaves its digits at the string's start. */
struct scientific number_to_scientific(char *text);

#define DOUBLE_TEXT_SIZE 32

/* The shortest text that reads back the same and cannot be taken for an integer, with no
 * terminator. Returns its length. */
size_t number_format_double(char text[DOUBLE_TEXT_SIZE], double number);
size_t number_format_integer(char text[DOUBLE_TEXT_SIZE], int64_t number);

#endif
