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
    splice->open[splice->depth++].length_at =
        splice->out->length + container->value - splice->copied;
}

/* Copies all before the node, and its type. */
static const struct node *reach(struct splice *splice, uint32_t number)
{
    const struct node *node = outline_at(splice->outline, number);
    if (splice->copied > node->field)
        return node;
    while (splice->depth > 0 &&
           outline_at(splice->outline, splice->open[splice->depth - 1].node)->after <= number)
        splice->depth--;
    open_container(splice, node->parent);
    copy_up_to(splice, node->field + 1);
    splice->type_at = splice->out->length - 1;
    return node;
}

static void replace(struct splice *splice, size_t old_length, struct span bytes)
{
    struct buffer *out = splice->out;
    buffer_add_span(out, bytes);
    splice->copied += (uint32_t)old_length;
    for (size_t i = 0; i < splice->depth && !out->failed; i++) {
        size_t at = splice->open[i].length_at;
        build_set_length(out, at, value_load32(out->data + at) + bytes.length - old_length);
    }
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

struct span splice_finish(struct splice *splice)
{
    copy_up_to(splice, splice->outline->document.length);
    build_set_length(splice->out, splice->start, splice->out->length - splice->start);
    return buffer_since(splice->out, splice->start);
}
