/* Any bytes as a string of JSON or JavaScript. */
#ifndef BASE_QUOTE_H
#define BASE_QUOTE_H

#include "base/buffer.h"

/* Adds the text between two of `quote`, with control characters escaped. A byte that is not UTF-8
 * becomes U+FFFD. */
void quote_add(struct buffer *out, struct span text, char quote);

#endif
