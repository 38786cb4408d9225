#include "collection/id_rules.h"

#include "collection/codes.h"
#include "documents/builder.h"
#include "documents/text/printer.h"
#include "support/utf8.h"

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
    if (!is_container(value))
        return true;
    struct span previous = SPAN("");
    struct cursor field;
    for (cursor_start(&field, value.bytes); cursor_next(&field); previous = field.name) {
        if (*field.name.data == '$' && !is_part_of_dbref(&field, previous))
            return refuse(failure, CODE_DOLLAR_PREFIXED_FIELD_NAME,
                          "a field within _id cannot start with $, as '%s' does",
                          excerpt(field.name).text);
        if (!check_names_within(field.value, failure))
            return false;
    }
    return true;
}

bool check_id(struct span document, struct failure *failure)
{
    bool seen = false;
    struct cursor field;
    for (cursor_start(&field, document); cursor_next(&field);) {
        if (!span_is(field.name, "_id"))
            continue;
        bson_type_t type = field.value.type;
        if (seen)
            return refuse(failure, CODE_BAD_VALUE, "a document cannot have two _id fields");
        if (type == BSON_TYPE_ARRAY || type == BSON_TYPE_REGEX || type == BSON_TYPE_UNDEFINED)
            return refuse(failure, CODE_INVALID_ID_FIELD, "_id cannot be of type %s",
                          type_alias(type));
        if (!check_names_within(field.value, failure))
            return false;
        seen = true;
    }
    return true;
}

void put_with_id(struct buffer *out, struct span document, struct value id)
{
    /* The fields are the stretches before and after the document's own _id, with its last byte. */
    struct span before = span_after(document, LENGTH_SIZE);
    struct span after = SPAN("");
    struct value own = document_get(document, SPAN("_id"));
    if (own.type) {
        before = span_between(before.data, own.bytes.data - sizeof "T_id");
        after = span_between(span_end(own.bytes), span_end(document));
    }
    size_t start = begin_sized(out);
    put_field(out, SPAN("_id"), id);
    buffer_add_span(out, before);
    buffer_add_span(out, after);
    set_length(out, start, out->length - start);
}

void put_duplicate_message(struct buffer *out, struct collection_name name, struct value id)
{
    buffer_format(out, "E11000 duplicate key error collection: %s.%s index: _id_ dup key: { _id: ",
                  name.database, name.name);
    print_value(out, id, SYNTAX_SERVER);
    buffer_add(out, " }", sizeof " }");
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
    if (is_hex_string(&id, value)) {
        put_field(out, name, id_value(&id));
        return true;
    }
    if (value.type == BSON_TYPE_OID) {
        char digits[OBJECTID_HEX_LENGTH + 1];
        id = value_id(value);
        objectid_format(&id, digits);
        put_string_field(out, name, span_of(digits));
        return true;
    }
    if (!is_container(value)) {
        put_field(out, name, value);
        return false;
    }

    bool swapped = false;
    size_t start = begin_field(out, value.type, name);
    struct cursor field;
    for (cursor_start(&field, value.bytes); cursor_next(&field);) {
        if (value.type == BSON_TYPE_ARRAY || is_comparison(field.name))
            swapped |= put_swapped(out, field.name, field.value);
        else
            put_field(out, field.name, field.value);
    }
    end_document(out, start);
    return swapped;
}

bool put_swapped_filter(struct buffer *out, struct span filter)
{
    bool swapped = false;
    size_t start = begin_sized(out);
    struct cursor field;
    for (cursor_start(&field, filter); cursor_next(&field);) {
        if (span_is(field.name, "_id"))
            swapped = put_swapped(out, field.name, field.value);
        else
            put_field(out, field.name, field.value);
    }
    end_document(out, start);
    return swapped && !out->failed;
}
