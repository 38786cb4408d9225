/* The forms in which an ObjectId turns up in a document, by design or by accident. */
#ifndef DOCUMENT_ID_FORM_H
#define DOCUMENT_ID_FORM_H

#include "base/buffer.h"
#include "document/value.h"

enum id_form {
    ID_NONE,
    ID_OBJECTID,
    ID_STRING, /* 24 hex digits, perhaps within the ObjectId(...) that a CSV import leaves */
    ID_OBJECT  /* a real subdocument {$oid: ...}, or a copy of a JavaScript ObjectId's fields */
};

enum id_form id_form_of_other(objectid_t *id, struct value value);

/* The value's form, and unless that is ID_NONE, the id that it stands for. */
ALWAYS_INLINE enum id_form id_form_of(objectid_t *id, struct value value)
{
    if (value.type != BSON_TYPE_OID)
        return id_form_of_other(id, value);
    *id = value_id(value);
    return ID_OBJECTID;
}

/* Whether a field's name is 24 hex digits, as in a map keyed by ids, and if so the id. */
static inline bool id_form_is_key(objectid_t *id, struct span name)
{
    return name.length == OBJECTID_HEX_LENGTH &&
           objectid_parse(id, name.data, name.length, NULL) == OBJECTID_OK;
}

/* Appends the bytes that the value would have if every id in it were an ObjectId, and returns the
 * type that it would have. Two _ids that differ, but agree in this, are twins. */
bson_type_t id_form_append_plain(struct buffer *out, struct value value);

/* The same, but each other value that is no container is appended by `append`. */
typedef bson_type_t scalar_appender(struct buffer *out, struct value value);
bson_type_t id_form_append_plain_by(struct buffer *out, struct value value,
                                    scalar_appender *append);

#endif
