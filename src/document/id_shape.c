#include "document/id_shape.h"

#include "base/base64.h"
#include "base/uuid_text.h"
#include "document/id_form.h"

static objectid_uuid_mapping_t mapping_of(enum id_shape shape)
{
    return (objectid_uuid_mapping_t)(shape - SHAPE_UUID);
}

static struct misfit misfit_unless(bool fits, const char *cause)
{
    return (struct misfit){fits ? NULL : cause, CURE_NONE};
}

static struct misfit read_uuid(objectid_t *id, const uint8_t *uuid, enum id_shape from)
{
    bool is_found = false;
    for (enum id_shape shape = SHAPE_UUID; id_shape_is_uuid(shape); shape++) {
        objectid_t candidate;
        if ((from != SHAPE_ANY && from != shape) ||
            objectid_from_uuid(&candidate, uuid, mapping_of(shape)) != OBJECTID_OK)
            continue;
        if (is_found && !objectid_equal(id, &candidate))
            return (struct misfit){"two UUID mappings give it", CURE_CHOOSE_MAPPING};
        *id = candidate;
        is_found = true;
    }
    return misfit_unless(is_found, objectid_status_message(OBJECTID_ERROR_UUID));
}

static bool read_base64(objectid_t *id, struct span text)
{
    size_t size;
    return text.length == BASE64_LENGTH(OBJECTID_SIZE) && base64_decode(id->bytes, &size, text) &&
           size == OBJECTID_SIZE;
}

static struct misfit read_string(objectid_t *id, struct value value, enum id_shape from)
{
    uint8_t uuid[OBJECTID_UUID_SIZE];
    if (from == SHAPE_BASE64)
        return misfit_unless(read_base64(id, value_text(value)), "it is not 16 base64 characters");
    if (from != SHAPE_HEX && uuid_parse(uuid, value_text(value)))
        return read_uuid(id, uuid, from);
    if (id_shape_is_uuid(from))
        return misfit_unless(false, "it is not a UUID");
    return misfit_unless(id_form_of(id, value), "it is not 24 hex digits");
}

struct misfit id_shape_read(objectid_t *id, struct value value, enum id_shape from)
{
    if (value.type == BSON_TYPE_UTF8)
        return read_string(id, value, from);
    if (value_is_uuid(value))
        return read_uuid(id, (const uint8_t *)value_binary(value).data, from);
    return misfit_unless(id_form_of(id, value), "it is no ObjectId, string or UUID");
}

/* The text leaves room before it for a string's length. */
struct span id_shape_text(struct shaped_id *room, objectid_t id, enum id_shape shape)
{
    char *text = room->bytes + LENGTH_SIZE;
    if (shape == SHAPE_BASE64) {
        base64_encode(text, id.bytes, OBJECTID_SIZE, BASE64_URL_SAFE);
        return (struct span){text, BASE64_LENGTH(OBJECTID_SIZE)};
    }
    if (id_shape_is_uuid(shape)) {
        uint8_t uuid[OBJECTID_UUID_SIZE];
        objectid_to_uuid(uuid, &id, mapping_of(shape));
        uuid_format(text, uuid);
        return (struct span){text, UUID_TEXT_LENGTH};
    }
    objectid_format(&id, text);
    return (struct span){text, OBJECTID_HEX_LENGTH};
}

struct value id_shape_value(struct shaped_id *room, objectid_t id, enum id_shape shape)
{
    *room = (struct shaped_id){{0}};
    if (shape == SHAPE_OBJECTID)
        return (struct value){BSON_TYPE_OID, {memcpy(room->bytes, &id, sizeof id), sizeof id}};
    if (id_shape_is_uuid(shape)) {
        room->bytes[0] = OBJECTID_UUID_SIZE;
        room->bytes[LENGTH_SIZE] = BSON_SUBTYPE_UUID;
        objectid_to_uuid((uint8_t *)room->bytes + LENGTH_SIZE + 1, &id, mapping_of(shape));
        return (struct value){BSON_TYPE_BINARY,
                              {room->bytes, LENGTH_SIZE + 1 + OBJECTID_UUID_SIZE}};
    }
    size_t size = id_shape_text(room, id, shape).length + 1;
    room->bytes[0] = (char)size;
    return (struct value){BSON_TYPE_UTF8, {room->bytes, LENGTH_SIZE + size}};
}

bool id_shape_read_foreign(objectid_t *id, struct value value, enum id_shape shape)
{
    struct shaped_id room;
    return id_shape_is_foreign(shape) && value.type != BSON_TYPE_OID &&
           !id_shape_read(id, value, shape).cause &&
           value_identical(value, id_shape_value(&room, *id, shape));
}

bool id_shape_is_foreign_key(struct span name, enum id_shape shape)
{
    struct shaped_id room;
    objectid_t id;
    return id_shape_is_foreign(shape) && name.length <= UUID_TEXT_LENGTH &&
           !id_shape_read(&id, id_shape_string(&room, name), shape).cause;
}

struct value id_shape_string(struct shaped_id *room, struct span text)
{
    *room = (struct shaped_id){{(char)(text.length + 1)}};
    memcpy(room->bytes + LENGTH_SIZE, text.data, text.length);
    return (struct value){BSON_TYPE_UTF8, {room->bytes, LENGTH_SIZE + text.length + 1}};
}
