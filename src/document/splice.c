#include "document/splice.h"

#include "document/builder.h"

void splice_start(struct splice *splice, const struct outline *outline, struct buffer *out)
{
    splice->outline = outline;
    splice->out = out;
    splice->start = out->length;
    splice->copied = 0;
    splice->depth = 0;
}

static void copy_up_to(struct splice *splice, size_t end)
{
    buffer_add(splice->out, splice->outline->document.data + splice->copied, end - splice->copied);
    splice->copied = (uint32_t)end;
}

static void open_container(struct splice *splice, uint32_t number)
{
    if (number == OUTLINE_TOP ||
        (splice->depth > 0 && splice->open[splice->depth - 1].node == number))
        return;
    const struct node *container = outline_at(splice->outline, number);
    open_container(splice, container->parent);
    splice->open[splice->depth].node = number;
    splice->open[splice->depth].has_gaps = false;
    splice->open[splice->depth++].length_at =
        splice->out->length + container->value - splice->copied;
}

/* The copy's open containers follow a change of its length. */
static void adjust_lengths(struct splice *splice, size_t old_length, size_t new_length)
{
    for (size_t i = 0; i < splice->depth; i++) {
        size_t at = splice->open[i].length_at;
        build_set_length(splice->out, at,
                         value_load32(splice->out->data + at) + new_length - old_length);
    }
}

/* An outline may lack some elements, so an array with gaps is renumbered once it is whole. */
static void close_container(struct splice *splice)
{
    if (!splice->open[--splice->depth].has_gaps)
        return;
    const struct node *array = outline_at(splice->outline, splice->open[splice->depth].node);
    copy_up_to(splice, array->value + outline_value(splice->outline, array).bytes.length);
    struct buffer *out = splice->out;
    size_t at = splice->open[splice->depth].length_at;
    struct span old = buffer_since(out, at);
    char *elements = xmemdup(old.data, old.length);
    out->length = at;
    size_t start = build_begin(out);
    struct cursor element;
    cursor_start(&element, (struct span){elements, old.length});
    for (size_t i = 0; cursor_next(&element); i++)
        build_element(out, i, element.value);
    build_end_document(out, start);
    free(elements);
    adjust_lengths(splice, old.length, out->length - at);
}

/* Copies all before the node, and its type. */
static const struct node *reach(struct splice *splice, uint32_t number)
{
    const struct node *node = outline_at(splice->outline, number);
    if (splice->copied > node->field)
        return node;
    while (splice->depth > 0 &&
           outline_at(splice->outline, splice->open[splice->depth - 1].node)->after <= number)
        close_container(splice);
    open_container(splice, node->parent);
    copy_up_to(splice, node->field + 1);
    splice->type_at = splice->out->length - 1;
    return node;
}

static void replace(struct splice *splice, size_t old_length, struct span bytes)
{
    buffer_add_span(splice->out, bytes);
    splice->copied += (uint32_t)old_length;
    adjust_lengths(splice, old_length, bytes.length);
}

void splice_name(struct splice *splice, uint32_t node, struct span name)
{
    replace(splice, outline_name(splice->outline, reach(splice, node)).length, name);
}

void splice_value(struct splice *splice, uint32_t node, struct value value)
{
    const struct node *reached = reach(splice, node);
    build_set_type(splice->out, splice->type_at, value.type);
    copy_up_to(splice, reached->value);
    replace(splice, outline_value(splice->outline, reached).bytes.length, value.bytes);
}

void splice_remove(struct splice *splice, uint32_t node)
{
    const struct node *reached = reach(splice, node);
    size_t end = reached->value + outline_value(splice->outline, reached).bytes.length;
    splice->out->length--; /* its type */
    splice->copied = (uint32_t)end;
    adjust_lengths(splice, end - reached->field, 0);
    if (reached->is_element)
        splice->open[splice->depth - 1].has_gaps = true;
}

struct span splice_finish(struct splice *splice)
{
    while (splice->depth > 0)
        close_container(splice);
    copy_up_to(splice, splice->outline->document.length);
    build_set_length(splice->out, splice->start, splice->out->length - splice->start);
    return buffer_since(splice->out, splice->start);
}
