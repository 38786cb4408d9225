#include "document/path.h"

struct value path_get(struct span document, struct span path)
{
    struct value value = document_value(document);
    for (struct path_step step = {.rest = path}; step.rest.data;) {
        if (value.type != BSON_TYPE_DOCUMENT)
            return MISSING_VALUE;
        step = path_step(step.rest);
        value = document_get(value.bytes, step.part);
    }
    return value;
}

static bool needs_escape(struct span name, size_t at)
{
    return name.data[at] == '.' || name.data[at] == '\\' ||
           (at == 0 && (span_is(name, PATH_ANY_ID) || span_is(name, PATH_KEY)));
}

void path_append_name(struct buffer *out, struct span name)
{
    for (size_t i = 0; i < name.length; i++) {
        if (needs_escape(name, i))
            buffer_add_byte(out, '\\');
        buffer_add_byte(out, name.data[i]);
    }
}

void path_append_of_value(struct buffer *out, const struct outline *outline,
                          const struct node *node, enum path_writing writing)
{
    if (node->parent != OUTLINE_TOP) {
        path_append_of_value(out, outline, outline_at(outline, node->parent), writing);
        if (node->is_element)
            return;
        buffer_add_byte(out, '.');
    }
    if (node->has_id_key)
        buffer_add_string(out, PATH_ANY_ID);
    else if (writing == PATH_ESCAPED)
        path_append_name(out, outline_name(outline, node));
    else
        buffer_add_span(out, outline_name(outline, node));
}

void path_append_of_key(struct buffer *out, const struct outline *outline, const struct node *node)
{
    if (node->parent != OUTLINE_TOP) {
        path_append_of_value(out, outline, outline_at(outline, node->parent), PATH_ESCAPED);
        buffer_add_byte(out, '.');
    }
    buffer_add_string(out, PATH_KEY);
}

enum path_part path_take_name(struct span *path, struct buffer *name)
{
    struct span written = {path->data, 0};
    for (; written.length < path->length && path->data[written.length] != '.'; written.length++) {
        written.length += path->data[written.length] == '\\' && written.length + 1 < path->length;
        buffer_add_byte(name, path->data[written.length]);
    }
    *path = written.length < path->length ? span_after(*path, written.length + 1)
                                          : (struct span){NULL, 0};
    return span_is(written, PATH_ANY_ID) ? PART_ANY_ID
           : span_is(written, PATH_KEY)  ? PART_KEY
                                         : PART_NAME;
}

/* A path is matched from its end, since a node is linked to its parent. Most fail at once. */

enum reading { AS_WRITTEN, WITH_ESCAPES };

static bool ends_in_escape(struct span path)
{
    size_t count = 0;
    while (count < path.length && path.data[path.length - 1 - count] == '\\')
        count++;
    return count % 2 == 1;
}

static bool drop_name(struct span *path, struct span name, enum reading reading)
{
    struct span rest = *path;
    for (size_t i = name.length; i-- > 0;) {
        if (rest.length == 0 || rest.data[--rest.length] != name.data[i])
            return false;
        if (reading == WITH_ESCAPES && ends_in_escape(rest))
            rest.length--;
    }
    *path = rest;
    return true;
}

static bool drop_dot(struct span *path, enum reading reading)
{
    return span_drop_suffix(path, ".") && (reading == AS_WRITTEN || !ends_in_escape(*path));
}

static bool leads_to(struct span path, const struct outline *outline, const struct node *node,
                     enum reading reading)
{
    for (;; node = outline_at(outline, node->parent)) {
        if (node->is_element)
            continue;
        if (!drop_name(&path, outline_name(outline, node), reading) &&
            !(node->has_id_key && span_drop_suffix(&path, PATH_ANY_ID)))
            return false;
        if (node->parent == OUTLINE_TOP)
            return path.length == 0;
        if (!drop_dot(&path, reading))
            return false;
    }
}

bool path_has_value(struct span path, const struct outline *outline, const struct node *node)
{
    return leads_to(path, outline, node, AS_WRITTEN) ||
           (span_has(path, '\\') && leads_to(path, outline, node, WITH_ESCAPES));
}

bool path_has_key(struct span path, const struct outline *outline, const struct node *node)
{
    if (!node->has_id_key || !span_drop_suffix(&path, PATH_KEY))
        return false;
    if (node->parent == OUTLINE_TOP)
        return path.length == 0;
    return drop_dot(&path, WITH_ESCAPES) &&
           path_has_value(path, outline, outline_at(outline, node->parent));
}
