#include "document/key_forms.h"

#include "document/id_form.h"

#include <inttypes.h>

static void store_length(char *at, size_t length)
{
    uint32_t bytes = BSON_UINT32_TO_LE((uint32_t)length);
    memcpy(at, &bytes, sizeof bytes);
}

static bool read_uuid(uint8_t *uuid, struct value key)
{
    if (!value_is_uuid(key))
        return key.type == BSON_TYPE_UTF8 && uuid_parse(uuid, value_text(key));
    memcpy(uuid, value_binary(key).data, OBJECTID_UUID_SIZE);
    return true;
}

/* Only the way that a program prints an integer counts, so that 007 stays a text. */
static bool read_integer(int64_t *number, char *digits, struct value key)
{
    double real = key.type == BSON_TYPE_DOUBLE ? value_double(key) : 0.5;
    if (value_is_integer(key))
        *number = value_integer(key);
    else if (key.type == BSON_TYPE_UTF8)
        *number = strtoll(value_text(key).data, NULL, 10);
    else if (real >= -0x1p63 && real < 0x1p63 && real == (double)(int64_t)real)
        *number = (int64_t)real;
    else
        return false;
    snprintf(digits, UUID_TEXT_LENGTH, "%" PRId64, *number);
    return key.type != BSON_TYPE_UTF8 || span_is(value_text(key), digits);
}

void key_forms_find(struct key_forms *forms, struct value key)
{
    *forms = (struct key_forms){0};
    char *bytes = forms->native_bytes;
    char *text = forms->text_bytes + LENGTH_SIZE;
    uint8_t *uuid = (uint8_t *)bytes + LENGTH_SIZE + 1;
    objectid_t id;
    int64_t number;
    if (id_form_of(&id, key)) {
        memcpy(bytes, &id, sizeof id);
        objectid_format(&id, text);
        forms->native = (struct value){BSON_TYPE_OID, {bytes, sizeof id}};
    } else if (read_uuid(uuid, key)) {
        store_length(bytes, OBJECTID_UUID_SIZE);
        bytes[LENGTH_SIZE] = BSON_SUBTYPE_UUID;
        uuid_format(text, uuid);
        forms->native = (struct value){BSON_TYPE_BINARY, {bytes, sizeof forms->native_bytes}};
    } else if (read_integer(&number, text, key)) {
        uint64_t bits = BSON_UINT64_TO_LE((uint64_t)number);
        memcpy(bytes, &bits, sizeof bits);
        forms->native = (struct value){BSON_TYPE_INT64, {bytes, sizeof bits}};
    } else {
        return;
    }
    size_t size = strlen(text) + 1;
    store_length(forms->text_bytes, size);
    forms->text = (struct value){BSON_TYPE_UTF8, {forms->text_bytes, LENGTH_SIZE + size}};
}
