#include "document/id_key.h"

#include "document/builder.h"
#include "document/id_form.h"

static bool is_usual_string(struct value value)
{
    if (value.type != BSON_TYPE_UTF8 || value_text(value).length != OBJECTID_HEX_LENGTH)
        return false;
    /* Of the hex digits, only the capitals lack this bit. */
    const uint64_t bits = UINT64_C(0x2020202020202020);
    const char *text = value_text(value).data;
    return (value_load64(text) & value_load64(text + 8) & value_load64(text + 16) & bits) == bits;
}

/* `bytes` holds the key, if that is not a short one. The spelling goes after it. */
static void spell(struct id_key *key, struct value value)
{
    size_t start = key->bytes.length;
    buffer_add_byte(&key->bytes, SPELLING_OTHER);
    size_t length_at = build_begin(&key->bytes);
    key_append(&key->bytes, value);
    build_set_length(&key->bytes, length_at, key->bytes.length - length_at - LENGTH_SIZE);
    key->spelling = buffer_since(&key->bytes, start);
    if (start > 0)
        key->key = (struct span){key->bytes.data, start};
}

void id_key_set_other(struct id_key *key, struct value value)
{
    if (value.type == BSON_TYPE_SYMBOL) /* which equals its string */
        value.type = BSON_TYPE_UTF8;
    key->bytes.length = key->plain.length = 0;
    objectid_t id;
    if (value_is_hex_string(&id, value) || id_form_of(&id, value) != ID_NONE) {
        id_key_set_id(key, &id);
        key->spelling = SPAN("\1");
        if (!is_usual_string(value))
            spell(key, value);
        return;
    }

    struct value plain = value;
    if (value_is_container(value)) {
        id_form_append_plain(&key->plain, value);
        plain.bytes = buffer_span(&key->plain);
    }
    key_append(&key->bytes, plain);
    key->key = buffer_span(&key->bytes);
    key->spelling = SPAN("\0");
    if (!span_equal(plain.bytes, value.bytes))
        spell(key, value);
}

void id_key_free(struct id_key *key)
{
    buffer_free(&key->plain);
    buffer_free(&key->bytes);
}
