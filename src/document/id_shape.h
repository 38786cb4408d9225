/* The shapes that an id can be converted to, and from. */
#ifndef DOCUMENT_ID_SHAPE_H
#define DOCUMENT_ID_SHAPE_H

#include "document/value.h"

/* The three UUIDs are in the order of objectid_uuid_mapping_t. */
enum id_shape {
    SHAPE_OBJECTID,
    SHAPE_HEX,
    SHAPE_UUID,
    SHAPE_UUID_ZEROS_AFTER,
    SHAPE_UUID_ZEROS_BEFORE,
    SHAPE_BASE64,
    SHAPE_ANY /* to read from: any but base64, which too many plain words would pass for */
};

static inline bool id_shape_is_uuid(enum id_shape shape)
{
    return shape >= SHAPE_UUID && shape <= SHAPE_UUID_ZEROS_BEFORE;
}

/* Whether an id in this shape looks like any other key. */
static inline bool id_shape_is_foreign(enum id_shape shape)
{
    return shape != SHAPE_OBJECTID && shape != SHAPE_HEX;
}

/* Why a value holds no id. */
struct misfit {
    const char *cause; /* NULL if it does hold one */
    enum cure cure;
};

struct misfit id_shape_read(objectid_t *id, struct value value, enum id_shape from);

/* Room for an id in any shape. What the functions below return lies in it. */
struct shaped_id {
    char bytes[48];
};

struct value id_shape_value(struct shaped_id *room, objectid_t id, enum id_shape shape);

/* Whether the shape is foreign, and the value is just what id_shape_value gives for some id. */
bool id_shape_read_foreign(objectid_t *id, struct value value, enum id_shape shape);

/* The same for a field's name. */
bool id_shape_is_foreign_key(struct span name, enum id_shape shape);

/* For a field's name, which is always text. An ObjectId gives its digits. */
struct span id_shape_text(struct shaped_id *room, objectid_t id, enum id_shape shape);

/* Such a text, which lies elsewhere, as a string. */
struct value id_shape_string(struct shaped_id *room, struct span text);

#endif
