#include "cli/documents/key_argument.h"

#include "base/utf8.h"
#include "base/uuid_text.h"
#include "cli/ids/forms.h"
#include "document/builder.h"
#include "document/text/parser.h"

/* A run of hex digits that is off by this many or fewer is taken for a damaged id. */
#define ID_LENGTH_SLACK 2

static bool is_in_number(char byte)
{
    return ascii_is_digit(byte) || byte == '.';
}

/* A zero in front makes a code, as in 007. */
static bool is_number(struct span text)
{
    span_drop_prefix(&text, "-");
    size_t digits = span_run(text, ascii_is_digit);
    bool is_integer = digits == text.length;
    bool has_fraction = digits + 1 < text.length && span_run(text, is_in_number) == text.length &&
                        !span_has(span_after(text, digits + 1), '.');
    return digits > 0 && digits <= 19 && (digits == 1 || *text.data != '0') &&
           (is_integer || has_fraction);
}

static bool is_literal(struct span text)
{
    size_t name = span_run(text, ascii_is_alnum);
    bool is_call = name > 0 && name < text.length && text.data[name] == '(';
    return is_call || strchr("\"'{[", *text.data) || is_number(text);
}

static bool resembles_ids(struct span text)
{
    for (size_t run; text.length > 0; text = span_after(text, run > 0 ? run : 1)) {
        run = span_run(text, ascii_is_hex);
        if (run >= OBJECTID_HEX_LENGTH - ID_LENGTH_SLACK &&
            run <= OBJECTID_HEX_LENGTH + ID_LENGTH_SLACK)
            return true;
    }
    return false;
}

static bool parse_literal(struct value *key, struct buffer *room, struct span text,
                          struct failure *failure)
{
    struct parser parser = {0};
    buffer_add_span(room, text);
    buffer_add_zeros(room, PARSER_LOOKAHEAD);
    text.data = room->data;
    bool ok = parser_read_value(&parser, key, text, ANY_DIALECT, failure) &&
              (parser.at == span_end(text) ||
               failure_input(failure, "there is more after the key; put a text in quotes")) &&
              (key->type != BSON_TYPE_ARRAY || failure_input(failure, "an array is no key"));
    room->length = 0;
    if (ok)
        buffer_add_span(room, key->bytes);
    parser_free(&parser);
    return ok;
}

bool key_argument_parse(struct value *key, struct buffer *room, struct span text,
                        struct failure *failure)
{
    objectid_t id;
    uint8_t uuid[OBJECTID_UUID_SIZE];
    text = span_trim(text);
    room->length = 0;
    if (uuid_parse(uuid, text)) {
        key->type = BSON_TYPE_BINARY;
        build_le32(room, sizeof uuid);
        buffer_add_byte(room, BSON_SUBTYPE_UUID);
        buffer_add(room, uuid, sizeof uuid);
    } else if (parse_form(&id, text, FORM_HEX, failure)) {
        key->type = BSON_TYPE_OID;
        buffer_add(room, &id, sizeof id);
    } else if (text.length == 0 || span_has(text, '\0') || !utf8_is_valid(text)) {
        return false;
    } else if (is_literal(text)) {
        if (!parse_literal(key, room, text, failure))
            return false;
    } else {
        if (resembles_ids(text))
            return false;
        key->type = BSON_TYPE_UTF8;
        build_string(room, text);
    }
    key->bytes = buffer_span(room);
    return true;
}
