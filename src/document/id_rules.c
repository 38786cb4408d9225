#include "document/id_rules.h"

#include "base/utf8.h"
#include "document/builder.h"
#include "document/codes.h"
#include "document/text/printer.h"

/* A DBRef is $ref, $id and perhaps $db, in that order. */
static bool is_part_of_dbref(const struct cursor *field, struct span previous)
{
    struct cursor next = *field;
    bool is_string = field->value.type == BSON_TYPE_UTF8;
    if (span_is(field->name, "$ref"))
        return is_string && cursor_next(&next) && span_is(next.name, "$id");
    return (span_is(field->name, "$id") && span_is(previous, "$ref")) ||
           (span_is(field->name, "$db") && span_is(previous, "$id") && is_string);
}

static bool check_names_within(struct value value, struct failure *failure)
{
    if (!value_is_container(value))
        return true;
    struct span previous = SPAN("");
    struct cursor field;
    for (cursor_start(&field, value.bytes); cursor_next(&field); previous = field.name) {
        if (*field.name.data == '$' && !is_part_of_dbref(&field, previous))
            return failure_refusal(failure, CODE_DOLLAR_PREFIXED_FIELD_NAME,
                                   "a field within _id cannot start with $, as '%s' does",
                                   utf8_excerpt(field.name).text);
        if (!check_names_within(field.value, failure))
            return false;
    }
    return true;
}

bool id_rules_check(struct span document, struct failure *failure)
{
    bool seen = false;
    struct cursor field;
    for (cursor_start(&field, document); cursor_next(&field);) {
        if (!span_is(field.name, "_id"))
            continue;
        bson_type_t type = field.value.type;
        if (seen)
            return failure_refusal(failure, CODE_BAD_VALUE,
                                   "a document cannot have two _id fields");
        if (type == BSON_TYPE_ARRAY || type == BSON_TYPE_REGEX || type == BSON_TYPE_UNDEFINED)
            return failure_refusal(failure, CODE_INVALID_ID_FIELD, "_id cannot be of type %s",
                                   value_type_alias(type));
        if (!check_names_within(field.value, failure))
            return false;
        seen = true;
    }
    return true;
}

void id_rules_build_with_id(struct buffer *out, struct span document, struct value id)
{
    /* The fields are the stretches before and after the document's own _id, with its last byte. */
    struct span before = span_after(document, LENGTH_SIZE);
    struct span after = SPAN("");
    struct value own = document_get(document, SPAN("_id"));
    if (own.type) {
        before = span_between(before.data, own.bytes.data - sizeof "T_id");
        after = span_between(span_end(own.bytes), span_end(document));
    }
    size_t start = build_begin(out);
    build_field(out, SPAN("_id"), id);
    buffer_add_span(out, before);
    buffer_add_span(out, after);
    build_set_length(out, start, out->length - start);
}

static bool is_comparison(struct span name)
{
    static const char *const names[] = {"$eq", "$in", "$gt", "$gte", "$lt", "$lte"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (span_is(name, names[i]))
            return true;
    }
    return false;
}

static bool put_swapped(struct buffer *out, struct span name, struct value value)
{
    objectid_t id;
    if (value_is_hex_string(&id, value)) {
        build_field(out, name, value_of_id(&id));
        return true;
    }
    if (value.type == BSON_TYPE_OID) {
        char digits[OBJECTID_HEX_LENGTH + 1];
        id = value_id(value);
        objectid_format(&id, digits);
        build_string_field(out, name, span_of(digits));
        return true;
    }
    if (!value_is_container(value)) {
        build_field(out, name, value);
        return false;
    }

    bool swapped = false;
    size_t start = build_begin_field(out, value.type, name);
    struct cursor field;
    for (cursor_start(&field, value.bytes); cursor_next(&field);) {
        if (value.type == BSON_TYPE_ARRAY || is_comparison(field.name))
            swapped |= put_swapped(out, field.name, field.value);
        else
            build_field(out, field.name, field.value);
    }
    build_end_document(out, start);
    return swapped;
}

bool id_rules_swap_filter(struct buffer *out, struct span filter)
{
    bool swapped = false;
    size_t start = build_begin(out);
    struct cursor field;
    for (cursor_start(&field, filter); cursor_next(&field);) {
        if (span_is(field.name, "_id"))
            swapped = put_swapped(out, field.name, field.value);
        else
            build_field(out, field.name, field.value);
    }
    build_end_document(out, start);
    return swapped;
}
