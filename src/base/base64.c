#include "base/base64.h"

#define SHARED_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

void base64_encode(char *text, const uint8_t *bytes, size_t size, enum base64_alphabet alphabet)
{
    const char *digits = alphabet == BASE64_URL_SAFE ? SHARED_DIGITS "-_" : SHARED_DIGITS "+/";
    for (size_t at = 0; at < size; at += 3) {
        size_t left = size - at;
        uint32_t group = (uint32_t)bytes[at] << 16 | (left > 1 ? (uint32_t)bytes[at + 1] << 8 : 0) |
                         (left > 2 ? bytes[at + 2] : 0);
        for (size_t i = 0; i < 4; i++)
            *text++ = (char)(i <= left ? digits[group >> (18 - 6 * i) & 63] : '=');
    }
}

static int digit_value(char c)
{
    if (ascii_is_letter(c))
        return c >= 'a' ? c - 'a' + 26 : c - 'A';
    if (ascii_is_digit(c))
        return c - '0' + 52;
    if (c == '+' || c == '-')
        return 62;
    return c == '/' || c == '_' ? 63 : -1;
}

bool base64_decode(uint8_t *bytes, size_t *size, struct span text)
{
    if (text.length % 4 != 0)
        return false;
    if (span_drop_suffix(&text, "="))
        span_drop_suffix(&text, "=");

    uint32_t bits = 0;
    unsigned bit_count = 0;
    *size = 0;
    for (size_t i = 0; i < text.length; i++) {
        int value = digit_value(text.data[i]);
        if (value < 0)
            return false;
        bits = bits << 6 | (uint32_t)value;
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            bytes[(*size)++] = (uint8_t)(bits >> bit_count);
        }
    }
    return true;
}
