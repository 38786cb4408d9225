/* A stretch of someone else's bytes, with no terminator. */
#ifndef BASE_SPAN_H
#define BASE_SPAN_H

#include "core/ascii.h"

#include <stddef.h>
#include <string.h>

struct span {
    const char *data;
    size_t length;
};

#define SPAN(literal) ((struct span){"" literal, sizeof(literal) - 1})

static inline struct span span_of(const char *string)
{
    return (struct span){string, strlen(string)};
}

static inline struct span span_between(const char *start, const char *end)
{
    return (struct span){start, (size_t)(end - start)};
}

static inline const char *span_end(struct span span)
{
    return span.data + span.length;
}

static inline struct span span_after(struct span span, size_t count)
{
    return (struct span){span.data + count, span.length - count};
}

static inline bool span_equal(struct span a, struct span b)
{
    if (a.length != b.length)
        return false;
    /* Keys of ids and many names are of such a length, and too short to repay a call. */
    if (a.length >= 8 && a.length <= 16)
        return memcmp(a.data, b.data, 8) == 0 && memcmp(span_end(a) - 8, span_end(b) - 8, 8) == 0;
    return a.length == 0 ||
           (*a.data == *b.data && (a.length == 1 || memcmp(a.data, b.data, a.length) == 0));
}

static inline bool span_is(struct span span, const char *string)
{
    return span_equal(span, span_of(string));
}

/* `lower` is in lower case, and `span` may be in any. */
static inline bool span_is_any_case(struct span span, const char *lower)
{
    if (span.length != strlen(lower))
        return false;
    for (size_t i = 0; i < span.length; i++) {
        if ((ascii_is_letter(span.data[i]) ? span.data[i] | 0x20 : span.data[i]) != lower[i])
            return false;
    }
    return true;
}

/* By bytes, with a prefix first. */
static inline int span_compare(struct span a, struct span b)
{
    size_t shared = a.length < b.length ? a.length : b.length;
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

static inline bool span_has(struct span span, char byte)
{
    return span.length > 0 && memchr(span.data, byte, span.length);
}

static inline bool span_starts_with(struct span span, const char *prefix)
{
    size_t length = strlen(prefix);
    return span.length >= length && memcmp(span.data, prefix, length) == 0;
}

static inline bool span_ends_with(struct span span, const char *suffix)
{
    size_t length = strlen(suffix);
    return span.length >= length && memcmp(span_end(span) - length, suffix, length) == 0;
}

/* These two shorten the span, and return true, only if it matches. */
static inline bool span_drop_prefix(struct span *span, const char *prefix)
{
    if (!span_starts_with(*span, prefix))
        return false;
    *span = span_after(*span, strlen(prefix));
    return true;
}

static inline bool span_drop_suffix(struct span *span, const char *suffix)
{
    if (!span_ends_with(*span, suffix))
        return false;
    span->length -= strlen(suffix);
    return true;
}

static inline struct span span_trim(struct span span)
{
    while (span.length > 0 && ascii_is_space(span.data[0]))
        span = span_after(span, 1);
    while (span.length > 0 && ascii_is_space(span.data[span.length - 1]))
        span.length--;
    return span;
}

/* Removes one pair of matching quotes. */
static inline struct span span_unquote(struct span span)
{
    bool quoted = span.length >= 2 && (span.data[0] == '"' || span.data[0] == '\'') &&
                  span.data[span.length - 1] == span.data[0];
    return quoted ? (struct span){span.data + 1, span.length - 2} : span;
}

/* How many bytes at the start are in the class. */
static inline size_t span_run(struct span span, bool (*is_in_class)(char))
{
    size_t length = 0;
    while (length < span.length && is_in_class(span.data[length]))
        length++;
    return length;
}

#endif
