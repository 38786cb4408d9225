#include "database/server/statement.h"

#include "document/builder.h"
#include "document/path.h"

/* A document or an array with more changed fields than this is set as a whole. */
#define MAX_CHANGED_FIELDS 100
/* The server follows a path for each guarded number, so their count and length are bounded. */
#define MAX_NUMBER_GUARDS_SIZE ((size_t)32 << 10)

static void build_operator(struct buffer *out, struct span name, struct span operator_name,
                           struct value operand)
{
    size_t start = build_begin_field(out, BSON_TYPE_DOCUMENT, name);
    build_field(out, operator_name, operand);
    build_end_document(out, start);
}

static void build_address(struct buffer *out, struct span document, struct span shard_key)
{
    struct value id = document_get(document, SPAN("_id"));
    build_operator(out, SPAN("_id"), SPAN("$eq"), id.type ? id : NULL_VALUE);
    if (shard_key.length == 0)
        return;
    struct cursor field;
    for (cursor_start(&field, shard_key); cursor_next(&field);) {
        struct value value = path_get(document, field.name);
        if (!span_is(field.name, "_id"))
            build_operator(out, field.name, SPAN("$eq"), value.type ? value : NULL_VALUE);
    }
}

static void build_filter(struct buffer *out, struct span document, struct span shard_key)
{
    size_t filter = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("q"));
    build_address(out, document, shard_key);
    build_end_document(out, filter);
}

void statement_delete(struct buffer *out, struct span document, struct span shard_key)
{
    size_t start = build_begin(out);
    build_filter(out, document, shard_key);
    build_integer_field(out, SPAN("limit"), 1);
    build_end_document(out, start);
}

/* ---- Paths */

struct field_path {
    const struct field_path *parent;
    struct span name;
};

static void append_path(struct buffer *out, const struct field_path *step)
{
    if (step->parent) {
        append_path(out, step->parent);
        buffer_add_byte(out, '.');
    }
    buffer_add_span(out, step->name);
}

static void build_path(struct buffer *out, bson_type_t type, const struct field_path *step)
{
    buffer_add_byte(out, (int)type);
    append_path(out, step);
    buffer_add_byte(out, 0);
}

/* Of fields with one name, a path finds the first. */
static bool has_path(struct span container, const struct cursor *field)
{
    if (field->name.length == 0 || field->name.data[0] == '$' || span_has(field->name, '.'))
        return false;
    return document_get(container, field->name).bytes.data == field->value.bytes.data;
}

/* ---- The change */

/* Whether the two have the same names in the same order, and a path names each value that differs.
 */
static bool can_set_fields(struct span before, struct span after)
{
    struct cursor old;
    struct cursor new;
    size_t changed = 0;
    cursor_start(&old, before);
    for (cursor_start(&new, after); cursor_next(&new);) {
        if (!cursor_next(&old) || !span_equal(old.name, new.name))
            return false;
        if (value_identical(old.value, new.value))
            continue;
        if (++changed > MAX_CHANGED_FIELDS || !has_path(before, &old))
            return false;
    }
    return !cursor_next(&old);
}

static void build_changed_fields(struct buffer *out, const struct field_path *parent,
                                 struct span before, struct span after)
{
    struct cursor old;
    struct cursor new;
    cursor_start(&old, before);
    for (cursor_start(&new, after); cursor_next(&new) && cursor_next(&old);) {
        if (value_identical(old.value, new.value))
            continue;
        struct field_path step = {parent, new.name};
        if (value_is_container(new.value) && old.value.type == new.value.type &&
            can_set_fields(old.value.bytes, new.value.bytes)) {
            build_changed_fields(out, &step, old.value.bytes, new.value.bytes);
        } else {
            build_path(out, new.value.type, &step);
            buffer_add_span(out, new.value.bytes);
        }
    }
}

static bool has_dollar_name(struct span document)
{
    struct cursor field;
    for (cursor_start(&field, document); cursor_next(&field);) {
        if (span_starts_with(field.name, "$"))
            return true;
    }
    return false;
}

/* A plain replacement may have no name at its top that starts with $. */
static void build_replacement(struct buffer *out, struct span after)
{
    if (!has_dollar_name(after)) {
        build_field(out, SPAN("u"), document_value(after));
        return;
    }
    size_t pipeline = build_begin_field(out, BSON_TYPE_ARRAY, SPAN("u"));
    size_t stage = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("0"));
    build_operator(out, SPAN("$replaceWith"), SPAN("$literal"), document_value(after));
    build_end_document(out, stage);
    build_end_document(out, pipeline);
}

/* Returns whether it is a replacement. */
static bool build_change(struct buffer *out, struct span before, struct span after)
{
    if (span_equal(before, after) || !can_set_fields(before, after)) {
        build_replacement(out, after);
        return true;
    }
    size_t change = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("u"));
    size_t fields = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("$set"));
    build_changed_fields(out, NULL, before, after);
    build_end_document(out, fields);
    build_end_document(out, change);
    return false;
}

bool statement_update(struct buffer *out, struct span before, struct span after,
                      struct span shard_key)
{
    size_t start = build_begin(out);
    build_filter(out, before, shard_key);
    bool replaces = build_change(out, before, after);
    build_end_document(out, start);
    return replaces;
}

/* ---- The guard */

static bool is_number(struct value value)
{
    return value_is_integer(value) || value.type == BSON_TYPE_DOUBLE ||
           value.type == BSON_TYPE_DECIMAL128;
}

/* To a server, 1, Long(1) and 1.0 are equal. Stops once the buffer is as long as `limit`. */
static void build_number_guards(struct buffer *out, const struct field_path *parent,
                                struct span container, size_t limit)
{
    struct cursor field;
    cursor_start(&field, container);
    for (size_t i = 0; i < MAX_CHANGED_FIELDS && out->length < limit && cursor_next(&field); i++) {
        struct field_path step = {parent, field.name};
        if (value_is_container(field.value) && has_path(container, &field)) {
            build_number_guards(out, &step, field.value.bytes, limit);
        } else if (is_number(field.value) && has_path(container, &field)) {
            build_path(out, BSON_TYPE_DOCUMENT, &step);
            size_t guard = build_begin(out);
            build_integer_field(out, SPAN("$type"), field.value.type);
            build_end_document(out, guard);
        }
    }
}

/* Appends {$eq: [f($$ROOT), f(document)]} to an array, where f is the operator, or nothing. */
static void build_comparison(struct buffer *out, size_t index, struct span operator_name,
                             struct span document)
{
    build_index(out, BSON_TYPE_DOCUMENT, index);
    size_t comparison = build_begin(out);
    size_t sides = build_begin_field(out, BSON_TYPE_ARRAY, SPAN("$eq"));
    if (operator_name.length == 0) {
        build_string_field(out, SPAN("0"), SPAN("$$ROOT"));
        build_operator(out, SPAN("1"), SPAN("$literal"), document_value(document));
    } else {
        size_t side = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("0"));
        build_string_field(out, operator_name, SPAN("$$ROOT"));
        build_end_document(out, side);
        side = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("1"));
        build_operator(out, operator_name, SPAN("$literal"), document_value(document));
        build_end_document(out, side);
    }
    build_end_document(out, sides);
    build_end_document(out, comparison);
}

static void build_guard(struct buffer *out, struct span document, bool is_collated)
{
    size_t filter = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("q"));
    build_address(out, document, SPAN(""));

    size_t expression = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("$expr"));
    size_t list = build_begin_field(out, BSON_TYPE_ARRAY, SPAN("$and"));
    build_comparison(out, 0, SPAN(""), document);
    if (is_collated)
        build_comparison(out, 1, SPAN("$toHashedIndexKey"), document);
    build_end_document(out, list);
    build_end_document(out, expression);

    list = build_begin_field(out, BSON_TYPE_ARRAY, SPAN("$and"));
    size_t numbers = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("0"));
    if (document.length < MAX_DOCUMENT_SIZE - MAX_NUMBER_GUARDS_SIZE)
        build_number_guards(out, NULL, document, out->length + MAX_NUMBER_GUARDS_SIZE);
    build_end_document(out, numbers);
    build_end_document(out, list);
    build_end_document(out, filter);
}

/* The index of a collection with a collation finds text only under that collation. There the guard
 * keeps it, and also compares hashes, which are made from the text's bytes. */
bool statement_guarded_update(struct buffer *out, struct span before, struct span after,
                              bool has_collation)
{
    bson_type_t id_type = document_get(before, SPAN("_id")).type;
    bool is_collated = has_collation && (id_type == BSON_TYPE_UTF8 || id_type == BSON_TYPE_SYMBOL ||
                                         id_type == BSON_TYPE_DOCUMENT);
    size_t start = build_begin(out);
    build_guard(out, before, is_collated);
    bool replaces = build_change(out, before, after);
    if (has_collation && !is_collated) {
        size_t collation = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("collation"));
        build_string_field(out, SPAN("locale"), SPAN("simple"));
        build_end_document(out, collation);
    }
    build_end_document(out, start);
    return replaces;
}

bool statement_has_empty_timestamp(struct span document)
{
    struct cursor field;
    for (cursor_start(&field, document); cursor_next(&field);) {
        if (field.value.type == BSON_TYPE_TIMESTAMP && value_load64(field.value.bytes.data) == 0)
            return true;
    }
    return false;
}
