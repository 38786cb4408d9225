/* The usual ways to write one key. An ObjectId, a UUID and an integer each have a type of their
 * own, and a text. */
#ifndef DOCUMENT_KEY_FORMS_H
#define DOCUMENT_KEY_FORMS_H

#include "base/uuid_text.h"
#include "document/value.h"

/* The values point into it. For any other key, both are missing. */
struct key_forms {
    struct value native;
    struct value text;
    char native_bytes[LENGTH_SIZE + 1 + OBJECTID_UUID_SIZE];
    char text_bytes[LENGTH_SIZE + UUID_TEXT_LENGTH + 1];
};

/* The key may be in either form, or in an unusual one, such as hex in capitals. */
void key_forms_find(struct key_forms *forms, struct value key);

#endif
