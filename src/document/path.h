/* Dotted paths, such as address.lines.0. */
#ifndef DOCUMENT_PATH_H
#define DOCUMENT_PATH_H

#include "base/span.h"

#include <stdint.h>

/* A path's first part and the rest. After the last part, `rest.data` is NULL. */
struct path_step {
    struct span part;
    struct span rest;
};

static inline struct path_step path_step(struct span path)
{
    const char *dot = memchr(path.data, '.', path.length);
    if (!dot)
        return (struct path_step){path, {NULL, 0}};
    return (struct path_step){span_between(path.data, dot), span_between(dot + 1, span_end(path))};
}

#define NO_INDEX SIZE_MAX

/* The part as an array's index, or NO_INDEX. Any index past every array gives some large one. */
static inline size_t path_index(struct span part)
{
    if (part.length == 0 || span_run(part, ascii_is_digit) < part.length ||
        (part.length > 1 && *part.data == '0'))
        return NO_INDEX;
    size_t index = 0;
    for (size_t i = 0; i < part.length && index < INT32_MAX / 10; i++)
        index = index * 10 + (size_t)(part.data[i] - '0');
    return index;
}

#endif
