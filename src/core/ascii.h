/* Classes of ASCII characters. Unlike those of <ctype.h>, they ignore the locale. */
#ifndef OBJECTID_ASCII_H
#define OBJECTID_ASCII_H

#include <stdbool.h>

static inline bool ascii_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool ascii_is_letter(char c)
{
    return (unsigned)((c | 0x20) - 'a') < 26;
}

static inline bool ascii_is_alnum(char c)
{
    return ascii_is_digit(c) || ascii_is_letter(c);
}

static inline bool ascii_is_hex(char c)
{
    return ascii_is_digit(c) || (unsigned)((c | 0x20) - 'a') < 6;
}

static inline bool ascii_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* `c` must be a hex digit. */
static inline unsigned ascii_hex_value(char c)
{
    return ((unsigned)c & 0x0f) + ((c & 0x40) ? 9 : 0);
}

static inline char ascii_hex_digit(unsigned nibble)
{
    return "0123456789abcdef"[nibble & 0x0f];
}

#endif
