#include "document/id_form.h"

#include "document/builder.h"

static bool read_string(objectid_t *id, struct value value)
{
    if (value.type != BSON_TYPE_UTF8)
        return false;
    struct span text = value_text(value);
    if (text.length > OBJECTID_HEX_LENGTH && span_drop_suffix(&text, ")")) {
        if (!span_drop_prefix(&text, "ObjectId(") && !span_drop_prefix(&text, "ObjectID("))
            return false;
        text = span_unquote(text);
    }
    return id_form_is_key(id, text);
}

/* An array of 12 numbers, or the object {0: ..., 1: ...} that a Buffer is copied to. */
static bool read_numbers(objectid_t *id, struct span list)
{
    size_t count = 0;
    struct cursor item;
    for (cursor_start(&item, list); cursor_next(&item); count++) {
        if (count == OBJECTID_SIZE || !value_is_integer(item.value) ||
            (uint64_t)value_integer(item.value) > UINT8_MAX)
            return false;
        id->bytes[count] = (uint8_t)value_integer(item.value);
    }
    return count == OBJECTID_SIZE;
}

/* A JavaScript Buffer, as a driver or JSON.stringify leaves it. */
static bool read_buffer(objectid_t *id, struct value buffer)
{
    if (buffer.type == BSON_TYPE_BINARY && value_binary(buffer).length == OBJECTID_SIZE) {
        *id = value_id(buffer);
        return true;
    }
    if (!value_is_container(buffer))
        return false;
    struct value data = document_get(buffer.bytes, SPAN("data"));
    bool is_json = data.type == BSON_TYPE_ARRAY && document_count(buffer.bytes) == 2 &&
                   document_get(buffer.bytes, SPAN("type")).type == BSON_TYPE_UTF8;
    return read_numbers(id, is_json ? data.bytes : buffer.bytes);
}

static bool is_class_mark(struct value value)
{
    return value.type == BSON_TYPE_UTF8 && span_is_any_case(value_text(value), "objectid");
}

/* Any other field would be lost in a conversion, so with one the object is no id. */
static bool read_object(objectid_t *id, struct span object)
{
    bool is_marked = false;
    bool needs_mark = false;
    size_t id_fields = 0;
    struct cursor field;
    for (cursor_start(&field, object); cursor_next(&field);) {
        if (span_is(field.name, "_bsontype") && is_class_mark(field.value)) {
            is_marked = true;
        } else if ((span_is(field.name, "$oid") && read_string(id, field.value)) ||
                   (span_is(field.name, "buffer") && read_buffer(id, field.value))) {
            id_fields++; /* the buffer is from version 5 of npm's bson, whose mark is not copied */
        } else if (span_is(field.name, "id") &&
                   (read_buffer(id, field.value) || read_string(id, field.value))) {
            id_fields++;
            needs_mark = true;
        } else if (!span_is(field.name, "__id") || !is_marked) { /* its cache of the digits */
            return false;
        }
    }
    return id_fields == 1 && (is_marked || !needs_mark);
}

enum id_form id_form_of_other(objectid_t *id, struct value value)
{
    if (value.type == BSON_TYPE_DOCUMENT)
        return read_object(id, value.bytes) ? ID_OBJECT : ID_NONE;
    return read_string(id, value) ? ID_STRING : ID_NONE;
}

static bson_type_t append_as_it_is(struct buffer *out, struct value value)
{
    buffer_add_span(out, value.bytes);
    return value.type;
}

bson_type_t id_form_append_plain(struct buffer *out, struct value value)
{
    return id_form_append_plain_by(out, value, append_as_it_is);
}

bson_type_t id_form_append_plain_by(struct buffer *out, struct value value, scalar_appender *append)
{
    objectid_t id;
    if (id_form_of(&id, value) != ID_NONE)
        return append_as_it_is(out, value_of_id(&id));
    if (!value_is_container(value))
        return append(out, value);
    size_t start = build_begin(out);
    struct cursor field;
    for (cursor_start(&field, value.bytes); cursor_next(&field);) {
        size_t place = build_name(out, TYPE_MISSING, field.name);
        build_set_type(out, place, id_form_append_plain_by(out, field.value, append));
    }
    build_end_document(out, start);
    return value.type;
}
