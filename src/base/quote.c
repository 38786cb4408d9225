#include "base/quote.h"

#include "base/utf8.h"

/* Adds the character at the start of `text` as an escape, and returns its length. */
static size_t add_escape(struct buffer *out, struct span text, char quote)
{
    static const char short_escapes[] = "\b\f\n\r\t";
    uint32_t code_point;
    size_t length = utf8_decode(&code_point, text);
    if (length == 0)
        code_point = 0xfffd;
    const char *found =
        code_point && code_point < ' ' ? strchr(short_escapes, (int)code_point) : NULL;
    if (found || code_point == '\\' || code_point == (uint8_t)quote) {
        buffer_add_byte(out, '\\');
        buffer_add_byte(out, found ? "bfnrt"[found - short_escapes] : (int)code_point);
    } else {
        buffer_format(out, "\\u%04x", (unsigned)code_point);
    }
    return length ? length : 1;
}

/* Counts the bytes before the first character that needs an escape. */
static size_t unescaped_length(struct span text, char quote)
{
    size_t at = 0;
    while (at < text.length) {
        char c = text.data[at];
        if (c >= ' ' && c <= '~' && c != '\\' && c != quote) {
            at++;
            continue;
        }
        uint32_t code_point;
        size_t length = utf8_decode(&code_point, span_after(text, at));
        if (length < 2 || utf8_is_control(code_point))
            break;
        at += length;
    }
    return at;
}

void quote_add(struct buffer *out, struct span text, char quote)
{
    buffer_add_byte(out, quote);
    while (text.length > 0) {
        size_t plain = unescaped_length(text, quote);
        buffer_add(out, text.data, plain);
        text = span_after(text, plain);
        if (text.length > 0)
            text = span_after(text, add_escape(out, text, quote));
    }
    buffer_add_byte(out, quote);
}
