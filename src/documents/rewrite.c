#include "documents/rewrite.h"

#include "documents/builder.h"
#include "support/base64.h"
#include "support/uuid_text.h"

/* The named fields whose paths lead through the current place. They share the matched part. */
struct trail {
    uint64_t fields;
    size_t matched; /* bytes of their paths, with the last dot */
};

#define NO_FIELD SIZE_MAX

static bool is_uuid_shape(enum id_shape shape)
{
    return shape >= SHAPE_UUID && shape <= SHAPE_UUID_ZEROS_BEFORE;
}

static objectid_uuid_mapping_t mapping_of(enum id_shape shape)
{
    return (objectid_uuid_mapping_t)(shape - SHAPE_UUID);
}

/* Each of these returns NULL, or why the value holds no id. */
static const char *id_from_uuid(objectid_t *id, const uint8_t *uuid, enum id_shape from)
{
    bool found = false;
    for (enum id_shape shape = SHAPE_UUID; shape <= SHAPE_UUID_ZEROS_BEFORE; shape++) {
        objectid_t candidate;
        if ((from != SHAPE_ANY && from != shape) ||
            objectid_from_uuid(&candidate, uuid, mapping_of(shape)) != OBJECTID_OK)
            continue;
        if (found && !objectid_equal(id, &candidate))
            return "two UUID mappings give it; choose one with --from";
        *id = candidate;
        found = true;
    }
    return found ? NULL : objectid_status_message(OBJECTID_ERROR_UUID);
}

static const char *id_from_text(objectid_t *id, struct span text, enum id_shape from)
{
    uint8_t uuid[OBJECTID_UUID_SIZE];
    size_t size;
    if (from == SHAPE_BASE64)
        return text.length == BASE64_LENGTH(OBJECTID_SIZE) &&
                       base64_decode(id->bytes, &size, text) && size == OBJECTID_SIZE
                   ? NULL
                   : "it is not 16 base64 characters";
    if (from != SHAPE_HEX && uuid_parse(uuid, text))
        return id_from_uuid(id, uuid, from);
    if (is_uuid_shape(from))
        return "it is not a UUID";

    /* mongoimport leaves the ObjectId(...) of a CSV file as a string. */
    if (span_starts_with(text, "ObjectId(") && span_drop_suffix(&text, ")"))
        text = span_unquote(span_after(text, strlen("ObjectId(")));
    return objectid_parse(id, text.data, text.length, NULL) == OBJECTID_OK
               ? NULL
               : "it is not 24 hex digits";
}

static const char *id_from_value(objectid_t *id, struct value value, enum id_shape from)
{
    if (value.type == BSON_TYPE_OID) {
        *id = value_id(value);
        return NULL;
    }
    if (value.type == BSON_TYPE_UTF8)
        return id_from_text(id, value_text(value), from);
    if (is_uuid(value))
        return id_from_uuid(id, (const uint8_t *)value_binary(value).data, from);
    return "it is no ObjectId, string or UUID";
}

static void put_id(struct buffer *out, struct span name, objectid_t id, enum id_shape shape)
{
    char text[OBJECTID_HEX_LENGTH + 1];
    uint8_t uuid[OBJECTID_UUID_SIZE];
    if (shape == SHAPE_OBJECTID) {
        put_field(out, name, id_value(&id));
    } else if (shape == SHAPE_HEX) {
        objectid_format(&id, text);
        put_string_field(out, name, (struct span){text, OBJECTID_HEX_LENGTH});
    } else if (shape == SHAPE_BASE64) {
        base64_encode(text, id.bytes, OBJECTID_SIZE, BASE64_URL_SAFE);
        put_string_field(out, name, (struct span){text, BASE64_LENGTH(OBJECTID_SIZE)});
    } else {
        objectid_to_uuid(uuid, &id, mapping_of(shape));
        put_name(out, BSON_TYPE_BINARY, name);
        put_binary(out, BSON_SUBTYPE_UUID, (struct span){(const char *)uuid, sizeof uuid});
    }
}

/* A null refers to nothing, and a value of the wanted kind is done, so neither is a fault. */
static bool needs_no_change(const struct rewriter *rewriter, struct value value)
{
    objectid_t id;
    return value.type == BSON_TYPE_NULL ||
           (rewriter->to == SHAPE_HEX && is_hex_string(&id, value)) ||
           (is_uuid_shape(rewriter->to) && rewriter->from == SHAPE_ANY && is_uuid(value));
}

static void convert_named(struct rewriter *rewriter, size_t named, const struct cursor *field)
{
    if (!needs_no_change(rewriter, field->value)) {
        objectid_t id;
        const char *cause = id_from_value(&id, field->value, rewriter->from);
        if (!cause) {
            put_id(&rewriter->out, field->name, id, rewriter->to);
            return;
        }
        rewriter->on_left(rewriter->context, rewriter->fields[named], field->value, cause);
    }
    put_field(&rewriter->out, field->name, field->value);
}

/* Follows the trail into the field `name`. `*named` becomes the path that ends there, if any. */
static struct trail follow(struct rewriter *rewriter, struct trail trail, struct span name,
                           size_t *named)
{
    struct trail onward = {0, trail.matched + name.length + 1};
    *named = NO_FIELD;
    for (uint64_t left = trail.fields; left; left &= left - 1) {
        size_t i = (size_t)__builtin_ctzll(left);
        struct span rest = span_after(rewriter->fields[i], trail.matched);
        if (rest.length < name.length || memcmp(rest.data, name.data, name.length) != 0)
            continue;
        if (rest.length == name.length) {
            *named = i;
            rewriter->field_seen[i] = true;
        } else if (rest.data[name.length] == '.') {
            onward.fields |= UINT64_C(1) << i;
        }
    }
    return onward;
}

/* An array's elements are at the array's own place, so they inherit `trail` and `named`. */
static void rewrite_container(struct rewriter *rewriter, struct value container, struct trail trail,
                              size_t named)
{
    struct buffer *out = &rewriter->out;
    bool everywhere = rewriter->field_count == 0;
    size_t start = begin_sized(out);
    struct cursor field;
    for (cursor_start(&field, container.bytes); cursor_next(&field);) {
        struct value value = field.value;
        struct trail onward =
            container.type == BSON_TYPE_ARRAY ? trail : follow(rewriter, trail, field.name, &named);
        if (is_container(value) &&
            (everywhere || onward.fields || (named != NO_FIELD && value.type == BSON_TYPE_ARRAY))) {
            put_name(out, value.type, field.name);
            rewrite_container(rewriter, value, onward, named);
        } else if (named != NO_FIELD) {
            convert_named(rewriter, named, &field);
        } else if (everywhere && value.type == BSON_TYPE_OID) {
            put_id(out, field.name, value_id(value), rewriter->to);
        } else {
            buffer_add_span(out, span_between(field.name.data - 1, span_end(value.bytes)));
        }
    }
    end_document(out, start);
}

bool rewrite_document(struct rewriter *rewriter, struct span *result, struct span document,
                      struct failure *failure)
{
    size_t count = rewriter->field_count;
    struct trail all = {count ? UINT64_MAX >> (MAX_REWRITE_FIELDS - count) : 0, 0};
    rewriter->out.length = 0;
    rewrite_container(rewriter, document_value(document), all, NO_FIELD);
    *result = buffer_span(&rewriter->out);
    return buffer_check(&rewriter->out, failure) &&
           (result->length <= MAX_DOCUMENT_SIZE || fail(failure, "once converted, " TOO_LARGE));
}
