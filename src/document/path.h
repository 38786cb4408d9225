/* Dotted paths. A filter's or an update's path may hold array positions, as address.lines.0 does.
 * The path of an id leaves them out, and writes a name of 24 hex digits as a star. Such a name is
 * itself an id, at $key. A backslash makes the next character an ordinary part of a name. */
#ifndef DOCUMENT_PATH_H
#define DOCUMENT_PATH_H

#include "document/outline.h"

#define PATH_ANY_ID "*"
#define PATH_KEY "$key"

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

/* Whether the path is the outer one, or goes on from that. */
static inline bool path_lies_within(struct span path, struct span outer)
{
    return path.length >= outer.length && memcmp(path.data, outer.data, outer.length) == 0 &&
           (path.length == outer.length || path.data[outer.length] == '.');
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

/* The value that a path through subdocuments leads to, or MISSING_VALUE. */
struct value path_get(struct span document, struct span path);

/* Appends a name as one part of an id's path, with the backslashes that it needs. */
void path_append_name(struct buffer *out, struct span name);

enum path_writing { PATH_BARE, PATH_ESCAPED };

/* These append the path of a node's value, and that of its name, which is an id. */
void path_append_of_value(struct buffer *out, const struct outline *outline,
                          const struct node *node, enum path_writing writing);
void path_append_of_key(struct buffer *out, const struct outline *outline, const struct node *node);

enum path_part { PART_NAME, PART_ANY_ID, PART_KEY };

/* Takes the first part off an id's path, and appends it without its backslashes. After the last
 * part, `path->data` is NULL. */
enum path_part path_take_name(struct span *path, struct buffer *name);

typedef bool path_test(struct span path, const struct outline *outline, const struct node *node);

/* Whether the node's value is at this path. For a key that holds dots, the backslashes may be left
 * out. */
bool path_has_value(struct span path, const struct outline *outline, const struct node *node);

/* Whether the node's name is an id at this path, which then ends in $key. */
bool path_has_key(struct span path, const struct outline *outline, const struct node *node);

#endif
