/* UTF-8, and users' text made safe to show on a terminal. */
#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include "base/span.h"

#include <stdint.h>

#define UTF8_BOM "\xef\xbb\xbf"
#define UTF8_MAX_LENGTH 4

/* What to say of a NUL in text. Nothing guesses at encodings. */
#define NUL_ADVICE                                                                                 \
    "a NUL byte, so this is not UTF-8 text; for UTF-16, use: iconv -f UTF-16 -t UTF-8"

/* The length of the character at the start of `text`, or 0 if it is not valid UTF-8. */
size_t utf8_decode(uint32_t *code_point, struct span text);
size_t utf8_encode(char text[UTF8_MAX_LENGTH], uint32_t code_point);
bool utf8_is_valid(struct span text);

/* Whether a terminal would act on the character, or reorder a line for it. */
bool utf8_is_control(uint32_t code_point);

/* Copies `text` as a C string with control characters and bad bytes as \xNN. What does not fit in
 * `size` bytes, which must be at least 8, becomes "...". */
void utf8_make_printable(char *printable, size_t size, struct span text);

/* The start of a text, for use within one expression: printf("'%s'", utf8_excerpt(line).text). */
struct excerpt {
    char text[84];
};
struct excerpt utf8_excerpt(struct span text);

#endif
