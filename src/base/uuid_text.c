#include "base/uuid_text.h"

static bool hyphen_precedes(size_t byte)
{
    return byte == 4 || byte == 6 || byte == 8 || byte == 10;
}

void uuid_format(char text[UUID_TEXT_LENGTH], const uint8_t uuid[OBJECTID_UUID_SIZE])
{
    for (size_t i = 0; i < OBJECTID_UUID_SIZE; i++) {
        if (hyphen_precedes(i))
            *text++ = '-';
        *text++ = ascii_hex_digit(uuid[i] >> 4);
        *text++ = ascii_hex_digit(uuid[i]);
    }
}

bool uuid_parse(uint8_t uuid[OBJECTID_UUID_SIZE], struct span text)
{
    bool hyphens = text.length == UUID_TEXT_LENGTH;
    if (!hyphens && text.length != (size_t)2 * OBJECTID_UUID_SIZE)
        return false;

    const char *at = text.data;
    for (size_t i = 0; i < OBJECTID_UUID_SIZE; i++, at += 2) {
        if (hyphens && hyphen_precedes(i) && *at++ != '-')
            return false;
        if (!ascii_is_hex(at[0]) || !ascii_is_hex(at[1]))
            return false;
        uuid[i] = (uint8_t)(ascii_hex_value(at[0]) << 4 | ascii_hex_value(at[1]));
    }
    return true;
}
