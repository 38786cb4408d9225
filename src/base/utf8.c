#include "base/utf8.h"

#include <stdio.h>

size_t utf8_decode(uint32_t *code_point, struct span text)
{
    static const uint32_t least_for_length[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text.length == 0)
        return 0;
    uint8_t lead = (uint8_t)text.data[0];
    if (lead < 0x80) {
        *code_point = lead;
        return 1;
    }
    size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc0 || lead > 0xf4 || length > text.length)
        return 0;

    uint32_t value = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text.data[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (text.data[i] & 0x3f);
    }
    if (value < least_for_length[length] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
        return 0;
    *code_point = value;
    return length;
}

size_t utf8_encode(char text[UTF8_MAX_LENGTH], uint32_t code_point)
{
    static const uint8_t lead_for_length[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--) {
        text[i] = (char)(0x80 | (code_point & 0x3f));
        code_point >>= 6;
    }
    text[0] = (char)(lead_for_length[length] | code_point);
    return length;
}

bool utf8_is_valid(struct span text)
{
    while (text.length > 0) {
        uint64_t eight = UINT64_MAX;
        if (text.length >= sizeof eight)
            memcpy(&eight, text.data, sizeof eight);
        uint32_t ignored;
        size_t length =
            (eight & UINT64_C(0x8080808080808080)) ? utf8_decode(&ignored, text) : sizeof eight;
        if (length == 0)
            return false;
        text = span_after(text, length);
    }
    return true;
}

bool utf8_is_control(uint32_t code_point)
{
    return code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0) ||
           (code_point >= 0x2028 && code_point <= 0x202e) ||
           (code_point >= 0x2066 && code_point <= 0x2069);
}

void utf8_make_printable(char *printable, size_t size, struct span text)
{
    const size_t longest_piece = sizeof "\\xNN" - 1;
    size_t used = 0;
    while (text.length > 0 && used + longest_piece + sizeof "..." <= size) {
        uint32_t code_point;
        size_t length = utf8_decode(&code_point, text);
        if (length == 0 || utf8_is_control(code_point)) {
            length = 1;
            used +=
                (size_t)snprintf(printable + used, size - used, "\\x%02x", (uint8_t)text.data[0]);
        } else {
            memcpy(printable + used, text.data, length);
            used += length;
        }
        text = span_after(text, length);
    }
    const char *ending = text.length > 0 ? "..." : "";
    memcpy(printable + used, ending, strlen(ending) + 1);
}

struct excerpt utf8_excerpt(struct span text)
{
    struct excerpt result;
    utf8_make_printable(result.text, sizeof result.text, text);
    return result;
}
