/* The four kinds of BSON number as keys in SQL, where equal numbers must get one text. */
#ifndef COMMANDS_EXPORT_NUMERAL_H
#define COMMANDS_EXPORT_NUMERAL_H

#include "base/buffer.h"
#include "document/value.h"

bool numeral_is_finite(struct value number);

/* These two are false unless the number is finite, and the result is exactly equal to it. */
bool numeral_as_integer(int64_t *integer, struct value number);
bool numeral_as_double(double *real, struct value number);

/* Appends a finite number with no needless zero, and with an exponent only if it is extreme. */
void numeral_append_decimal(struct buffer *out, struct value number);

/* Appends a number that numeral_as_double takes. */
void numeral_append_double(struct buffer *out, struct value number);

#endif
