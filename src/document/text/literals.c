/* Strings, numbers and regular expressions, as JSON, JavaScript and Python spell them. */
#include "base/utf8.h"
#include "document/text/blocks.h"
#include "document/text/grammar.h"
#include "document/text/number.h"

bool literal_starts_string(const struct parser *parser)
{
    const char *at = parser->at;
    if (*at == 'b' || *at == 'u') /* Python's bytes, and Python 2's text */
        return at[1] == '\'' || at[1] == '"';
    return *at == '"' || *at == '\'' || *at == '`';
}

static bool take_hex(struct parser *parser, size_t digits, uint32_t *value)
{
    if (span_run((struct span){parser->at, digits}, ascii_is_hex) < digits)
        return false;
    for (*value = 0; digits > 0; digits--)
        *value = *value << 4 | ascii_hex_value(*parser->at++);
    return true;
}

/* After \u. UTF-16 spells a character above 0xffff as two. */
static bool take_utf16(struct parser *parser, uint32_t *code_point)
{
    if (!take_hex(parser, 4, code_point))
        return false;
    if ((*code_point & 0xfc00) != 0xd800 || !span_starts_with(grammar_rest(parser), "\\u"))
        return true;
    uint32_t low;
    parser->at += 2;
    if (!take_hex(parser, 4, &low) || (low & 0xfc00) != 0xdc00)
        return false;
    *code_point = 0x10000 + ((*code_point & 0x3ff) << 10 | (low & 0x3ff));
    return true;
}

static bool take_escape(struct parser *parser, uint32_t *code_point)
{
    static const char letters[] = "\"\\/bfnrt"
                                  "'`v0";
    static const char meanings[] = "\"\\/\b\f\n\r\t"
                                   "'`\v\0";
    const size_t in_json = 8;
    bool lenient = parser->dialect == ANY_DIALECT;

    char letter = *++parser->at;
    if (letter == '\0')
        return false;
    parser->at++;
    const char *found = memchr(letters, letter, lenient ? sizeof letters - 1 : in_json);
    if (found) {
        *code_point = (uint8_t)meanings[found - letters];
        return letter != '0' || !ascii_is_digit(*parser->at); /* octal is not read */
    }
    if (letter == 'u')
        return take_utf16(parser, code_point);
    return lenient && (letter == 'x' || letter == 'U') &&
           take_hex(parser, letter == 'x' ? 2 : 8, code_point);
}

static bool read_escape(struct parser *parser, bool is_bytes)
{
    const char *start = parser->at;
    uint32_t code_point;
    if (!take_escape(parser, &code_point) || code_point > (is_bytes ? 0xff : 0x10ffff) ||
        (code_point >= 0xd800 && code_point < 0xe000)) {
        return GRAMMAR_BAD_SYNTAX(parser, start,
                                  "the escape '%s' is incomplete, or means no character",
                                  utf8_excerpt(span_between(start, parser->at)).text);
    }
    char bytes[UTF8_MAX_LENGTH] = {(char)code_point};
    buffer_add(&parser->out, bytes, is_bytes ? 1 : utf8_encode(bytes, code_point));
    return true;
}

/* A byte at which block_plain_run stopped, other than the closing quote. */
static bool read_special(struct parser *parser, const char *opening)
{
    char byte = *parser->at;
    if (byte == '\\')
        return read_escape(parser, *opening == 'b');
    if (byte == '\0')
        return grammar_expected(parser, "a string's closing quote");
    if ((byte == '\n' || byte == '\r') && *opening != '`')
        return GRAMMAR_BAD_SYNTAX(parser, opening, "this string has no closing quote on its line");

    uint32_t code_point;
    size_t length = utf8_decode(&code_point, grammar_rest(parser));
    if (length == 0)
        return GRAMMAR_BAD_SYNTAX(parser, parser->at,
                                  "the byte 0x%02x is not UTF-8; convert the text with iconv",
                                  (uint8_t)byte);
    buffer_add(&parser->out, parser->at, length);
    parser->at += length;
    return true;
}

bool literal_read_quoted(struct parser *parser)
{
    const char *opening = parser->at;
    parser->at += ascii_is_letter(*opening);
    char quote = *parser->at++;
    for (;;) {
        size_t length = block_plain_run(parser->at, quote);
        buffer_add(&parser->out, parser->at, length);
        parser->at += length;
        if (parser->out.length - parser->origin > 2 * MAX_DOCUMENT_SIZE)
            return GRAMMAR_PAST_LIMIT(parser, TOO_LARGE);
        if (*parser->at == quote) {
            parser->at++;
            return true;
        }
        if (!read_special(parser, opening))
            return false;
    }
}

/* Long strings are printed in pieces: joined by + in the shell, and by nothing in Python. In JSON,
 * the latter would hide a missing comma. */
static bool string_goes_on(struct parser *parser)
{
    if (*parser->at == ',' || parser->dialect == JSON_ONLY)
        return false;
    const char *piece_end = parser->at;
    grammar_pass_blanks(parser);
    if (*parser->at != '+')
        return parser->looks_like_python && literal_starts_string(parser) &&
               span_has(span_between(piece_end, parser->at), '\n');
    parser->at++;
    grammar_pass_blanks(parser);
    return true;
}

bson_type_t literal_read_string(struct parser *parser)
{
    bool in_parentheses = *parser->at == '('; /* as Python puts them around the pieces of bytes */
    parser->at += in_parentheses;
    bool is_bytes = *parser->at == 'b';

    size_t start = build_begin(&parser->out);
    if (is_bytes)
        buffer_add_byte(&parser->out, BSON_SUBTYPE_BINARY);
    do {
        if (!literal_starts_string(parser) || (*parser->at == 'b') != is_bytes)
            return grammar_expected(parser, "a string");
        if (!literal_read_quoted(parser))
            return TYPE_MISSING;
    } while (string_goes_on(parser));

    if (in_parentheses && *parser->at != ')')
        return grammar_expected(parser, "')'");
    parser->at += in_parentheses;
    if (is_bytes)
        build_set_length(&parser->out, start, parser->out.length - start - LENGTH_SIZE - 1);
    else
        build_end_string(&parser->out, start);
    return is_bytes ? BSON_TYPE_BINARY : BSON_TYPE_UTF8;
}

/* JavaScript prints doubles below 10^21 as integers: their shortest digits, and then zeros. */
static bool is_printed_double(double number, struct span integer)
{
    char text[400];
    snprintf(text, sizeof text, "%.0f", number);
    if (span_is(integer, text))
        return true;

    text[number_format_double(text, number)] = '\0';
    span_drop_prefix(&integer, "-");
    while (span_drop_suffix(&integer, "0")) {
    }
    return span_equal(number_to_scientific(text).digits, integer);
}

bson_type_t literal_read_number(struct parser *parser)
{
    const char *start = parser->at;
    const char *digits = start + (*start == '-');
    if (!ascii_is_digit(*digits))
        return word_read(parser);

    const char *at = digits;
    while (ascii_is_digit(*at))
        at++;
    const char *whole_end = at;
    if (*at == '-' && parser->dialect == ANY_DIALECT)
        return literal_read_bare_date(parser);
    while (grammar_is_word_character(*at) || ((*at == '-' || *at == '+') && (at[-1] | 0x20) == 'e'))
        at++;
    parser->at = at;
    if (at == whole_end + 1 && parser->dialect == ANY_DIALECT) {
        if (*whole_end == 'n') /* JavaScript's BigInt */
            return typed_int64(parser, span_between(start, whole_end));
        if (*whole_end == 'L' && parser->looks_like_python)
            at--; /* Python 2's long */
    }

    struct span text = span_between(start, at);
    bool is_whole = at == whole_end;
    if ((*digits == '0' && whole_end > digits + 1) ||
        (*whole_end == '.' && !ascii_is_digit(whole_end[1])))
        return GRAMMAR_BAD_SYNTAX(parser, start, "'%s' is not a number; put text in quotes",
                                  utf8_excerpt(text).text);

    int64_t integer;
    if (is_whole && !span_is(text, "-0") && number_parse_integer(&integer, text))
        return build_integer(&parser->out, integer);
    double number;
    if (!number_parse_double(&number, text))
        return GRAMMAR_BAD_SYNTAX(
            parser, start,
            "'%s' is not a number that a double can hold; put text in quotes, and an "
            "id in ObjectId('...')",
            utf8_excerpt(text).text);
    if (is_whole && !is_printed_double(number, text))
        return GRAMMAR_BAD_VALUE(
            parser, "%s does not fit in 64 bits; write it as a string or a $numberDecimal",
            utf8_excerpt(text).text);
    build_double(&parser->out, number);
    return BSON_TYPE_DOUBLE;
}

bson_type_t literal_read_regex(struct parser *parser)
{
    const char *start = parser->at++;
    for (bool in_class = false; in_class || *parser->at != '/'; parser->at++) {
        if (*parser->at == '[' || *parser->at == ']')
            in_class = *parser->at == '[';
        parser->at += *parser->at == '\\';
        if (*parser->at == '\0' || *parser->at == '\n')
            return GRAMMAR_BAD_SYNTAX(parser, start, "this regular expression has no closing /");
    }
    struct span pattern = span_between(start + 1, parser->at++);
    struct span options = {parser->at, span_run(grammar_rest(parser), ascii_is_letter)};
    parser->at += options.length;
    if (!utf8_is_valid(pattern))
        return GRAMMAR_BAD_SYNTAX(parser, start, "this regular expression is not UTF-8");
    return typed_javascript_regex(parser, pattern, options);
}

static bool is_date_character(char c)
{
    return ascii_is_alnum(c) || c == '-' || c == '+' || c == ':' || c == '.';
}

bson_type_t literal_read_bare_date(struct parser *parser)
{
    struct span text = {parser->at, span_run(grammar_rest(parser), is_date_character)};
    parser->at += text.length;
    if (!span_has(text, 'T') || !span_ends_with(text, "Z"))
        return GRAMMAR_BAD_SYNTAX(parser, text.data,
                                  "'%s' is neither a number nor a time in UTC; put text in quotes",
                                  utf8_excerpt(text).text);
    return typed_date(parser, text);
}

bson_type_t literal_read_node_buffer(struct parser *parser)
{
    if (!span_starts_with(grammar_rest(parser), "<Buffer"))
        return grammar_expected(parser, "a value");
    parser->at += strlen("<Buffer");
    size_t start = build_begin(&parser->out);
    buffer_add_byte(&parser->out, BSON_SUBTYPE_BINARY);
    for (grammar_pass_blanks(parser); *parser->at != '>'; grammar_pass_blanks(parser)) {
        uint32_t byte;
        if (!take_hex(parser, 2, &byte))
            return grammar_expected(parser, "two hex digits or '>'");
        buffer_add_byte(&parser->out, (int)byte);
    }
    parser->at++;
    build_set_length(&parser->out, start, parser->out.length - start - LENGTH_SIZE - 1);
    return BSON_TYPE_BINARY;
}
