#include "document/rewrite.h"

#include "base/base64.h"
#include "base/uuid_text.h"
#include "document/builder.h"
#include "document/id_form.h"

/* A named field whose path leads through the current place, and what is left of that path. */
struct lead {
    size_t field;
    struct span rest;
};

/* A stretch of the stack of leads. */
struct trail {
    size_t start;
    size_t end;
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

static const char *id_from_text(objectid_t *id, struct value value, enum id_shape from)
{
    struct span text = value_text(value);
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
    return id_form_of(id, value) ? NULL : "it is not 24 hex digits";
}

static const char *id_from_value(objectid_t *id, struct value value, enum id_shape from)
{
    if (value.type == BSON_TYPE_UTF8)
        return id_from_text(id, value, from);
    if (id_form_of(id, value))
        return NULL;
    if (value_is_uuid(value))
        return id_from_uuid(id, (const uint8_t *)value_binary(value).data, from);
    return "it is no ObjectId, string or UUID";
}

static void put_id(struct buffer *out, struct span name, objectid_t id, enum id_shape shape)
{
    char text[OBJECTID_HEX_LENGTH + 1];
    uint8_t uuid[OBJECTID_UUID_SIZE];
    if (shape == SHAPE_OBJECTID) {
        build_field(out, name, value_of_id(&id));
    } else if (shape == SHAPE_HEX) {
        objectid_format(&id, text);
        build_string_field(out, name, (struct span){text, OBJECTID_HEX_LENGTH});
    } else if (shape == SHAPE_BASE64) {
        base64_encode(text, id.bytes, OBJECTID_SIZE, BASE64_URL_SAFE);
        build_string_field(out, name, (struct span){text, BASE64_LENGTH(OBJECTID_SIZE)});
    } else {
        objectid_to_uuid(uuid, &id, mapping_of(shape));
        build_name(out, BSON_TYPE_BINARY, name);
        build_binary(out, BSON_SUBTYPE_UUID, (struct span){(const char *)uuid, sizeof uuid});
    }
}

/* A null refers to nothing, and a value of the wanted kind is done, so neither is a fault. */
static bool needs_no_change(const struct rewriter *rewriter, struct value value)
{
    objectid_t id;
    return value.type == BSON_TYPE_NULL ||
           (rewriter->to == SHAPE_HEX && value_is_hex_string(&id, value)) ||
           (is_uuid_shape(rewriter->to) && rewriter->from == SHAPE_ANY && value_is_uuid(value));
}

static void convert_named(struct rewriter *rewriter, size_t named, const struct cursor *field)
{
    if (!needs_no_change(rewriter, field->value)) {
        objectid_t id;
        const char *cause = id_from_value(&id, field->value, rewriter->from);
        if (!cause) {
            put_id(&rewriter->out, field->name, id, rewriter->to);
            rewriter->converted +=
                field->value.type != BSON_TYPE_OID || rewriter->to != SHAPE_OBJECTID;
            return;
        }
        rewriter->on_left(rewriter->context, rewriter->fields[named].path, field->value, cause);
    }
    build_field(&rewriter->out, field->name, field->value);
}

static void follow_part(struct rewriter *rewriter, struct lead lead, struct span part,
                        size_t *named)
{
    if (lead.rest.length < part.length || memcmp(lead.rest.data, part.data, part.length) != 0)
        return;
    lead.rest = span_after(lead.rest, part.length);
    if (lead.rest.length == 0) {
        *named = lead.field;
        rewriter->fields[lead.field].seen = true;
    } else if (span_drop_prefix(&lead.rest, ".")) {
        buffer_add(&rewriter->leads, &lead, sizeof lead);
    }
}

/* Follows the trail into the field `name`. `*named` becomes the path that ends there, if any. */
static struct trail follow(struct rewriter *rewriter, struct trail trail, struct span name,
                           size_t *named)
{
    objectid_t id;
    bool is_id = id_form_is_key(&id, name);
    *named = NO_FIELD;
    rewriter->leads.length = trail.end * sizeof(struct lead);
    for (size_t i = trail.start; i < trail.end; i++) {
        struct lead lead = BUFFER_ITEMS(rewriter->leads, struct lead)[i];
        follow_part(rewriter, lead, name, named);
        if (is_id)
            follow_part(rewriter, lead, SPAN("*"), named);
    }
    return (struct trail){trail.end, BUFFER_COUNT(rewriter->leads, struct lead)};
}

/* An array's elements are at the array's own place, so they inherit `trail` and `named`. */
static void rewrite_container(struct rewriter *rewriter, struct value container, struct trail trail,
                              size_t named)
{
    struct buffer *out = &rewriter->out;
    bool everywhere = rewriter->field_count == 0;
    size_t start = build_begin(out);
    struct cursor field;
    for (cursor_start(&field, container.bytes); cursor_next(&field);) {
        struct value value = field.value;
        struct trail onward =
            container.type == BSON_TYPE_ARRAY ? trail : follow(rewriter, trail, field.name, &named);
        objectid_t id;
        bool is_whole = named != NO_FIELD && id_form_of(&id, value) == ID_OBJECT;
        if (value_is_container(value) && !is_whole &&
            (everywhere || onward.end > onward.start ||
             (named != NO_FIELD && value.type == BSON_TYPE_ARRAY))) {
            build_name(out, value.type, field.name);
            rewrite_container(rewriter, value, onward, named);
        } else if (named != NO_FIELD) {
            convert_named(rewriter, named, &field);
        } else if (everywhere && value.type == BSON_TYPE_OID) {
            put_id(out, field.name, value_id(value), rewriter->to);
            rewriter->converted++;
        } else {
            buffer_add_span(out, span_between(field.name.data - 1, span_end(value.bytes)));
        }
    }
    build_end_document(out, start);
}

bool rewrite_document(struct rewriter *rewriter, struct span *result, struct span document,
                      struct failure *failure)
{
    rewriter->out.length = rewriter->leads.length = 0;
    for (size_t i = 0; i < rewriter->field_count; i++)
        buffer_add(&rewriter->leads, &(struct lead){i, rewriter->fields[i].path},
                   sizeof(struct lead));
    struct trail all = {0, BUFFER_COUNT(rewriter->leads, struct lead)};
    rewrite_container(rewriter, document_value(document), all, NO_FIELD);
    *result = buffer_span(&rewriter->out);
    if (rewriter->out.failed || rewriter->leads.failed)
        return failure_memory(failure);
    /* A server holds documents of a little more than the limit, and those may pass. */
    return result->length <= MAX_DOCUMENT_SIZE || result->length <= document.length ||
           failure_input(failure, "once converted, " TOO_LARGE);
}

void rewriter_free(struct rewriter *rewriter)
{
    free(rewriter->fields);
    buffer_free(&rewriter->out);
    buffer_free(&rewriter->leads);
}
