#include "document/delta.h"

#include "base/names.h"
#include "base/utf8.h"
#include "document/builder.h"
#include "document/path.h"
#include "document/update.h"

/* On its way from a later form to the right one, a document may be larger than any that is kept. */
#define MAX_PASSING_SIZE (4 * MAX_DOCUMENT_SIZE)

/* Each is the letter that a diff has for it. */
enum delta_action {
    DELTA_REMOVE = 'd',
    DELTA_SET = 'u',
    DELTA_APPEND = 'i',
    DELTA_WITHIN = 's',
    DELTA_PATCH_BINARY = 'b'
};

struct delta_field {
    enum delta_action action;
    struct value value;
    bool is_written;
};

/* What one diff does to the fields of its document. The two are numbered alike. */
struct delta_fields {
    struct names names;
    ARRAY(struct delta_field) fields;
};

static bool refuse_part(struct span name, struct failure *failure)
{
    return failure_input(failure, "an update has the part '%s', which is not understood",
                         utf8_excerpt(name).text);
}

static bool check_size(const struct buffer *out, struct failure *failure)
{
    return out->length <= MAX_PASSING_SIZE || failure_limit(failure, "once updated, " TOO_LARGE);
}

static bool apply_diff(struct buffer *out, struct span diff, struct span container,
                       struct failure *failure);

static bool is_of_array(struct span diff)
{
    return document_get(diff, SPAN("a")).type != TYPE_MISSING;
}

/* Writes the value of a field whose name is written. A value of another type becomes null. */
static bool put_within(struct buffer *out, size_t field, struct span diff, struct value old,
                       struct failure *failure)
{
    bson_type_t type = is_of_array(diff) ? BSON_TYPE_ARRAY : BSON_TYPE_DOCUMENT;
    build_set_type(out, field, old.type == type ? type : BSON_TYPE_NULL);
    return old.type != type || apply_diff(out, diff, old.bytes, failure);
}

/* {o: offset, d: bytes} overwrites a column of a time series from there on. */
static bool put_patched(struct buffer *out, struct span name, struct value patch, struct value old,
                        struct failure *failure)
{
    if (patch.type != BSON_TYPE_DOCUMENT)
        return refuse_part(name, failure);
    struct value offset = document_get(patch.bytes, SPAN("o"));
    struct value data = document_get(patch.bytes, SPAN("d"));
    if (!value_is_integer(offset) || data.type != BSON_TYPE_BINARY)
        return refuse_part(name, failure);
    uint64_t start = (uint64_t)value_integer(offset);
    if (old.type != BSON_TYPE_BINARY || start > value_binary(old).length) {
        build_field(out, name, old);
        return true;
    }

    struct span column = value_binary(old);
    struct buffer patched = {0};
    buffer_add(&patched, column.data, (size_t)start);
    buffer_add_span(&patched, value_binary(data));
    if (patched.length < column.length)
        buffer_add_span(&patched, span_after(column, patched.length));
    build_name(out, BSON_TYPE_BINARY, name);
    build_binary(out, value_subtype(old), buffer_span(&patched));
    buffer_free(&patched);
    return true;
}

/* ---- A diff of a document */

static bool add_field(struct delta_fields *delta, enum delta_action action, struct span name,
                      struct value value, struct failure *failure)
{
    if (names_add(&delta->names, 0, name) < delta->fields.count)
        return failure_input(failure, "an update changes '%s' twice", utf8_excerpt(name).text);
    array_push(&delta->fields, (struct delta_field){.action = action, .value = value});
    return true;
}

static bool add_part(struct delta_fields *delta, const struct cursor *part, struct failure *failure)
{
    if (part->value.type != BSON_TYPE_DOCUMENT)
        return refuse_part(part->name, failure);
    char letter = *part->name.data;
    if (letter == DELTA_WITHIN)
        return add_field(delta, DELTA_WITHIN, span_after(part->name, 1), part->value, failure);
    if (part->name.length != 1 || !strchr("duib", letter))
        return refuse_part(part->name, failure);
    struct cursor field;
    for (cursor_start(&field, part->value.bytes); cursor_next(&field);) {
        if (!add_field(delta, (enum delta_action)letter, field.name, field.value, failure))
            return false;
    }
    return true;
}

static bool put_old_field(struct buffer *out, struct delta_fields *delta, const struct cursor *old,
                          struct failure *failure)
{
    size_t number = names_find(&delta->names, 0, old->name);
    if (number >= delta->fields.count) {
        build_field(out, old->name, old->value);
        return true;
    }
    struct delta_field *field = &delta->fields.items[number];
    switch (field->action) {
    case DELTA_REMOVE:
    case DELTA_APPEND:
        break;
    case DELTA_SET:
        build_field(out, old->name, field->value);
        field->is_written = true;
        break;
    case DELTA_WITHIN:
        return put_within(out, build_name(out, TYPE_MISSING, old->name), field->value.bytes,
                          old->value, failure);
    case DELTA_PATCH_BINARY:
        return put_patched(out, old->name, field->value, old->value, failure);
    }
    return true;
}

static bool put_fields(struct buffer *out, struct delta_fields *delta, struct span diff,
                       struct span document, struct failure *failure)
{
    struct cursor field;
    for (cursor_start(&field, diff); cursor_next(&field);) {
        if (!add_part(delta, &field, failure))
            return false;
    }
    for (cursor_start(&field, document); cursor_next(&field);) {
        if (!put_old_field(out, delta, &field, failure) || !check_size(out, failure))
            return false;
    }
    for (size_t i = 0; i < delta->fields.count; i++) {
        const struct delta_field *added = &delta->fields.items[i];
        if (added->action == DELTA_APPEND || (added->action == DELTA_SET && !added->is_written))
            build_field(out, names_at(&delta->names, i)->text, added->value);
    }
    return true;
}

/* ---- A diff of an array: {a: true, l: length, u3: value, s5: diff} */

struct delta_array {
    struct span rest; /* of the old elements, with the byte that ends them */
    size_t count;     /* of the new ones so far */
};

static struct value take_old_element(struct delta_array *array)
{
    struct cursor element = {.next = array->rest.data};
    if (!cursor_next(&element))
        return MISSING_VALUE;
    array->rest = span_between(element.next, span_end(array->rest));
    return element.value;
}

/* Past the old elements, it pads with null. */
static bool copy_elements(struct buffer *out, struct delta_array *array, size_t end,
                          struct failure *failure)
{
    while (array->count < end) {
        struct value old = take_old_element(array);
        build_element(out, array->count++, old.type == TYPE_MISSING ? NULL_VALUE : old);
        if (!check_size(out, failure))
            return false;
    }
    return true;
}

static bool put_element(struct buffer *out, struct delta_array *array, const struct cursor *part,
                        size_t end, struct failure *failure)
{
    char letter = *part->name.data;
    bool is_within = letter == DELTA_WITHIN && part->value.type == BSON_TYPE_DOCUMENT;
    size_t index =
        is_within || letter == DELTA_SET ? path_index(span_after(part->name, 1)) : NO_INDEX;
    if (index == NO_INDEX || index < array->count)
        return refuse_part(part->name, failure);
    if (index >= end)
        return true;
    if (!copy_elements(out, array, index, failure))
        return false;

    struct value old = take_old_element(array);
    if (is_within)
        return put_within(out, build_index(out, TYPE_MISSING, array->count++), part->value.bytes,
                          old, failure);
    build_element(out, array->count++, part->value);
    return true;
}

static bool put_elements(struct buffer *out, struct span diff, struct span old,
                         struct failure *failure)
{
    struct value length = document_get(diff, SPAN("l"));
    bool has_length = length.type != TYPE_MISSING;
    if (has_length && (length.type != BSON_TYPE_INT32 || value_integer(length) < 0))
        return refuse_part(SPAN("l"), failure);
    size_t end = has_length ? (size_t)value_integer(length) : SIZE_MAX;

    struct delta_array array = {.rest = span_after(old, LENGTH_SIZE)};
    struct cursor part;
    for (cursor_start(&part, diff); cursor_next(&part);) {
        bool is_header = span_is(part.name, "a") || span_is(part.name, "l");
        if (!is_header && !put_element(out, &array, &part, end, failure))
            return false;
    }
    return copy_elements(out, &array, has_length ? end : document_count(old), failure);
}

static bool apply_diff(struct buffer *out, struct span diff, struct span container,
                       struct failure *failure)
{
    size_t start = build_begin(out);
    struct delta_fields delta = {0};
    bool ok = is_of_array(diff) ? put_elements(out, diff, container, failure)
                                : put_fields(out, &delta, diff, container, failure);
    names_free(&delta.names);
    array_free(&delta.fields);
    build_end_document(out, start);
    return ok;
}

/* ---- $set and $unset */

static bool apply_operators(struct buffer *out, struct span recorded, struct span document,
                            struct failure *failure)
{
    struct buffer operators = {0};
    build_with_field(&operators, recorded, SPAN("$v"), MISSING_VALUE);
    struct update update = {0};
    bool ok = update_compile(&update, buffer_span(&operators), failure) &&
              update_apply(out, &update, document, failure);
    update_free(&update);
    buffer_free(&operators);
    if (!ok)
        failure->kind = FAILURE_INPUT; /* nobody asked for it, so it is no refusal */
    return ok;
}

bool delta_apply(struct buffer *out, struct span update, struct span document,
                 struct failure *failure)
{
    out->length = 0;
    struct value version = document_get(update, SPAN("$v"));
    if (version.type == TYPE_MISSING || (value_is_integer(version) && value_integer(version) == 1))
        return apply_operators(out, update, document, failure);
    if (!value_is_integer(version) || value_integer(version) != 2)
        return refuse_part(SPAN("$v"), failure);
    struct value diff = document_get(update, SPAN("diff"));
    if (diff.type != BSON_TYPE_DOCUMENT || is_of_array(diff.bytes))
        return refuse_part(SPAN("diff"), failure);
    return apply_diff(out, diff.bytes, document, failure) && check_size(out, failure);
}
