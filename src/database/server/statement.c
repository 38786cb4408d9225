#include "database/server/statement.h"

#include "database/server/server.h"
#include "database/server/simulation.h"
#include "document/builder.h"
#include "document/path.h"

/* A document or an array with more changed fields than this is set as a whole. */
#define MAX_CHANGED_FIELDS 100
/* The server follows a path for each guarded number, so their count and length are bounded. */
#define MAX_NUMBER_GUARDS_SIZE ((size_t)32 << 10)
/* A command may nest 200 levels, and the expression for a document's types takes four for each. */
#define MAX_TYPES_DEPTH 40

static void build_operator(struct buffer *out, struct span name, struct span operator_name,
                           struct value operand)
{
    size_t start = build_begin_field(out, BSON_TYPE_DOCUMENT, name);
    build_field(out, operator_name, operand);
    build_end_document(out, start);
}

static void build_address(struct buffer *out, struct span document, struct span shard_key)
{
    build_operator(out, SPAN("_id"), SPAN("$eq"), simulation_id_of(document));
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

/* A server deletes a list of _ids twice as fast as it deletes them one by one. */
static void build_delete_by_ids(struct buffer *out, struct span documents)
{
    size_t start = build_begin(out);
    build_name(out, BSON_TYPE_DOCUMENT, SPAN("q"));
    struct in_filter filter = build_begin_in_filter(out, SPAN("_id"));
    for (size_t i = 0; documents.length > 0; i++)
        build_element(out, i, simulation_id_of(document_take(&documents)));
    build_end_in_filter(out, filter);
    build_integer_field(out, SPAN("limit"), 0);
    build_end_document(out, start);
}

void statement_delete(struct buffer *out, struct span documents, struct span shard_key)
{
    if (documents.length > 0 && shard_key.length == 0)
        build_delete_by_ids(out, documents);
    while (documents.length > 0 && shard_key.length > 0) {
        size_t start = build_begin(out);
        build_filter(out, document_take(&documents), shard_key);
        build_integer_field(out, SPAN("limit"), 1);
        build_end_document(out, start);
    }
}

/* ---- Paths */

struct update_path {
    const struct update_path *parent;
    struct span name;
};

static void append_path(struct buffer *out, const struct update_path *step)
{
    if (step->parent) {
        append_path(out, step->parent);
        buffer_add_byte(out, '.');
    }
    buffer_add_span(out, step->name);
}

static void build_path(struct buffer *out, bson_type_t type, const struct update_path *step)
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

/* Whether the two have the same names in the same order, and a path names each value
 * that differs. */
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

static void build_changed_fields(struct buffer *out, const struct update_path *parent,
                                 struct span before, struct span after)
{
    struct cursor old;
    struct cursor new;
    cursor_start(&old, before);
    for (cursor_start(&new, after); cursor_next(&new) && cursor_next(&old);) {
        if (value_identical(old.value, new.value))
            continue;
        struct update_path step = {parent, new.name};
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

/* To a server, 1, Long(1) and 1.0 are equal. Returns false if some number gets no guard, since no
 * path names it or the buffer is as long as `limit`. */
static bool build_number_guards(struct buffer *out, const struct update_path *parent,
                                struct span container, size_t limit)
{
    struct cursor field;
    cursor_start(&field, container);
    for (size_t i = 0; cursor_next(&field); i++) {
        if (!value_is_container(field.value) && !is_number(field.value))
            continue;
        if (i >= MAX_CHANGED_FIELDS || out->length >= limit || !has_path(container, &field))
            return false;
        struct update_path step = {parent, field.name};
        if (is_number(field.value)) {
            build_path(out, BSON_TYPE_DOCUMENT, &step);
            size_t guard = build_begin(out);
            build_integer_field(out, SPAN("$type"), field.value.type);
            build_end_document(out, guard);
        } else if (!build_number_guards(out, &step, field.value.bytes, limit)) {
            return false;
        }
    }
    return true;
}

static size_t depth_of(struct span container)
{
    size_t deepest = 0;
    struct cursor field;
    for (cursor_start(&field, container); cursor_next(&field);) {
        size_t depth = value_is_container(field.value) ? depth_of(field.value.bytes) : 0;
        deepest = depth > deepest ? depth : deepest;
    }
    return deepest + 1;
}

/* An expression that turns $$this into nested arrays of the names of its types. The caller destroys
 * it. */
static bson_t *new_types_expression(size_t depth)
{
    bson_t *type = BCON_NEW("$type", "$$this");
    if (depth == 0)
        return type;
    bson_t *inner = new_types_expression(depth - 1);
    bson_t *values =
        BCON_NEW("$cond", "[", "{", "$isArray", "$$this", "}", "$$this", "{", "$map", "{", "input",
                 "{", "$objectToArray", "$$this", "}", "in", "$$this.v", "}", "}", "]");
    bson_t *types =
        BCON_NEW("$cond", "[", "{", "$in", "[", BCON_DOCUMENT(type), "[", "object", "array", "]",
                 "]", "}", "{", "$map", "{", "input", BCON_DOCUMENT(values), "in",
                 BCON_DOCUMENT(inner), "}", "}", BCON_DOCUMENT(type), "]");
    bson_destroy(values);
    bson_destroy(inner);
    bson_destroy(type);
    return types;
}

/* An array of the stored document and this one. */
static void build_pair(struct buffer *out, struct span name, struct span document)
{
    size_t pair = build_begin_field(out, BSON_TYPE_ARRAY, name);
    build_string_field(out, SPAN("0"), SPAN("$$ROOT"));
    build_operator(out, SPAN("1"), SPAN("$literal"), document_value(document));
    build_end_document(out, pair);
}

/* Appends to an array the condition that the expression gives the same for both of $$pair. It
 * takes the expression over. */
static void build_comparison(struct buffer *out, size_t index, bson_t *expression)
{
    bson_t *comparison =
        BCON_NEW("$let", "{", "vars", "{", "sides", "{", "$map", "{", "input", "$$pair", "in",
                 BCON_DOCUMENT(expression), "}", "}", "}", "in", "{", "$eq", "[", "{", "$first",
                 "$$sides", "}", "{", "$last", "$$sides", "}", "]", "}", "}");
    build_element(out, index, document_value(server_span_of(comparison)));
    bson_destroy(comparison);
    bson_destroy(expression);
}

/* The document is sent once, however many ways it is compared with the one that is stored. */
static void build_comparisons(struct buffer *out, struct span document, bool compares_hashes,
                              bool compares_types)
{
    size_t let = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("$let"));
    size_t variables = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("vars"));
    build_pair(out, SPAN("pair"), document);
    build_end_document(out, variables);

    size_t body = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("in"));
    size_t list = build_begin_field(out, BSON_TYPE_ARRAY, SPAN("$and"));
    size_t count = 0;
    build_comparison(out, count++, BCON_NEW("whole", "$$this"));
    if (compares_hashes)
        build_comparison(out, count++, BCON_NEW("$toHashedIndexKey", "$$this"));
    if (compares_types) {
        size_t depth = depth_of(document);
        build_comparison(out, count++,
                         new_types_expression(depth < MAX_TYPES_DEPTH ? depth : MAX_TYPES_DEPTH));
    }
    build_end_document(out, list);
    build_end_document(out, body);
    build_end_document(out, let);
}

/* Paths check types much faster than an expression does, which is kept for what they cannot. */
static void build_guard(struct buffer *out, struct span document, bool is_collated)
{
    size_t filter = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("q"));
    build_address(out, document, SPAN(""));

    size_t list = build_begin_field(out, BSON_TYPE_ARRAY, SPAN("$and"));
    size_t numbers = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("0"));
    bool has_room = document.length < MAX_DOCUMENT_SIZE - MAX_NUMBER_GUARDS_SIZE;
    bool has_all_numbers = build_number_guards(
        out, NULL, document, out->length + (has_room ? MAX_NUMBER_GUARDS_SIZE : 0));
    build_end_document(out, numbers);
    build_end_document(out, list);

    size_t expression = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("$expr"));
    if (is_collated || !has_all_numbers)
        build_comparisons(out, document, is_collated, !has_all_numbers);
    else
        build_pair(out, SPAN("$eq"), document);
    build_end_document(out, expression);
    build_end_document(out, filter);
}

/* The index of a collection with a collation finds text only under that collation. There the guard
 * keeps it, and also compares hashes, which are made from the text's bytes. */
static void build_guard_and_collation(struct buffer *out, struct span document, bool has_collation)
{
    bson_type_t id_type = document_get(document, SPAN("_id")).type;
    bool is_collated = has_collation && (id_type == BSON_TYPE_UTF8 || id_type == BSON_TYPE_SYMBOL ||
                                         id_type == BSON_TYPE_DOCUMENT);
    build_guard(out, document, is_collated);
    if (has_collation && !is_collated) {
        size_t collation = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("collation"));
        build_string_field(out, SPAN("locale"), SPAN("simple"));
        build_end_document(out, collation);
    }
}

bool statement_guarded_update(struct buffer *out, struct span before, struct span after,
                              bool has_collation)
{
    size_t start = build_begin(out);
    build_guard_and_collation(out, before, has_collation);
    bool replaces = build_change(out, before, after);
    build_end_document(out, start);
    return replaces;
}

void statement_guarded_delete(struct buffer *out, struct span document, bool has_collation)
{
    size_t start = build_begin(out);
    build_guard_and_collation(out, document, has_collation);
    build_integer_field(out, SPAN("limit"), 1);
    build_end_document(out, start);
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
