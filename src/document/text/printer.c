#include "document/text/printer.h"

#include "base/base64.h"
#include "base/calendar.h"
#include "base/quote.h"
#include "base/utf8.h"
#include "base/uuid_text.h"
#include "document/builder.h"
#include "document/text/blocks.h"
#include "document/text/number.h"
#include "document/text/parser.h"

#include <math.h>

#define MAX_EXACT_IN_DOUBLE (INT64_C(1) << 53)
#define END_OF_9999_MS INT64_C(253402300800000)

struct printer {
    struct buffer *out;
    enum syntax syntax;
    int depth;
    bool ambiguous;
};

static void print_any(struct printer *printer, struct value value);

static inline bool is_json(const struct printer *printer)
{
    return printer->syntax <= SYNTAX_CANONICAL;
}

/* Inlined, so that the lengths of the literals are known. */
ALWAYS_INLINE void emit(struct printer *printer, const char *json, const char *shell)
{
    if (is_json(printer))
        buffer_add_string(printer->out, json);
    else
        buffer_add_string(printer->out, shell);
}

static inline bool word_is_plain(uint64_t word, char quote)
{
    /* Adding 1 carries a DEL, which the parser takes but a terminal should not, into the
     * top bit. */
    uint64_t deletes = (word + BLOCK_EACH_BYTE(1)) & BLOCK_EACH_BYTE(0x80);
    return (block_word_stops(word, quote) | deletes) == 0;
}

/* Copies a text, unless it needs a closer look. The last load overlaps the others, so that nothing
 * is read past the end and no loop over bytes follows. */
ALWAYS_INLINE bool copy_if_plain(char *to, struct span text, char quote)
{
    const char *from = text.data;
    if (text.length >= sizeof(uint64_t)) {
        size_t last = text.length - sizeof(uint64_t);
        for (size_t at = 0; at < last; at += sizeof(uint64_t)) {
            if (!word_is_plain(value_load64(from + at), quote))
                return false;
            memcpy(to + at, from + at, sizeof(uint64_t));
        }
        memcpy(to + last, from + last, sizeof(uint64_t));
        return word_is_plain(value_load64(from + last), quote);
    }
    if (text.length >= sizeof(uint32_t)) {
        size_t last = text.length - sizeof(uint32_t);
        memcpy(to, from, sizeof(uint32_t));
        memcpy(to + last, from + last, sizeof(uint32_t));
        return word_is_plain((uint64_t)value_load32(from) << 32 | value_load32(from + last), quote);
    }
    uint64_t word = BLOCK_EACH_BYTE(' ');
    for (size_t at = 0; at < text.length; at++) {
        to[at] = from[at];
        word = word << 8 | (uint8_t)from[at];
    }
    return word_is_plain(word, quote);
}

ALWAYS_INLINE void print_quoted(struct buffer *out, struct span text, char quote)
{
    char *room = buffer_extend(out, text.length + 2);
    room[0] = room[text.length + 1] = quote;
    if (copy_if_plain(room + 1, text, quote))
        return;
    out->length -= text.length + 2;
    quote_add(out, text, quote);
}

void printer_add_json_string(struct buffer *out, struct span text)
{
    print_quoted(out, text, '"');
}

static void print_string(struct printer *printer, struct span text)
{
    if (printer->syntax == SYNTAX_SHELL)
        print_quoted(printer->out, text, '\'');
    else
        printer_add_json_string(printer->out, text);
}

static void print_digits(struct printer *printer, int64_t number)
{
    char *room = buffer_extend(printer->out, DOUBLE_TEXT_SIZE);
    printer->out->length -= DOUBLE_TEXT_SIZE - number_format_integer(room, number);
}

static void print_integer(struct printer *printer, struct value value)
{
    int64_t number = value_integer(value);
    bool is_long = value.type == BSON_TYPE_INT64;
    bool bare_is_exact = number != (int32_t)number && number <= MAX_EXACT_IN_DOUBLE &&
                         number >= -MAX_EXACT_IN_DOUBLE;
    bool wrapped = printer->syntax == SYNTAX_CANONICAL ||
                   (is_long && (printer->syntax == SYNTAX_SHELL ||
                                (printer->syntax == SYNTAX_RELAXED && !bare_is_exact)));
    if (wrapped)
        emit(printer, is_long ? "{\"$numberLong\":\"" : "{\"$numberInt\":\"", "Long('");
    print_digits(printer, number);
    if (wrapped)
        emit(printer, "\"}", "')");
}

static void print_double(struct printer *printer, double number)
{
    char text[DOUBLE_TEXT_SIZE];
    struct span digits = {text, number_format_double(text, number)};
    /* The shell would store 1.0 as an int. */
    bool wrapped = printer->syntax == SYNTAX_CANONICAL ||
                   (printer->syntax == SYNTAX_RELAXED && !isfinite(number)) ||
                   (printer->syntax == SYNTAX_SHELL && span_ends_with(digits, ".0"));
    if (wrapped)
        emit(printer, "{\"$numberDouble\":\"", "Double(");
    buffer_add_span(printer->out, digits);
    if (wrapped)
        emit(printer, "\"}", ")");
}

static void print_decimal(struct printer *printer, struct value value)
{
    char text[BSON_DECIMAL128_STRING];
    value_decimal_text(text, value);
    bool wrapped = printer->syntax != SYNTAX_SERVER;
    if (wrapped)
        emit(printer, "{\"$numberDecimal\":\"", "Decimal128('");
    buffer_add_string(printer->out, text);
    if (wrapped)
        emit(printer, "\"}", "')");
}

static inline void print_id(struct printer *printer, objectid_t id)
{
    emit(printer, "{\"$oid\":\"", "ObjectId('");
    char *digits = buffer_extend(printer->out, OBJECTID_HEX_LENGTH);
    objectid_format_many(&id, 1, digits, OBJECTID_HEX_LENGTH);
    emit(printer, "\"}", "')");
}

static void print_date(struct printer *printer, int64_t milliseconds)
{
    if (printer->syntax == SYNTAX_CANONICAL || printer->syntax == SYNTAX_SERVER ||
        milliseconds < 0 || milliseconds >= END_OF_9999_MS) {
        emit(printer, "{\"$date\":{\"$numberLong\":\"", "new Date(");
        print_digits(printer, milliseconds);
        emit(printer, "\"}}", ")");
        return;
    }
    char text[DATE_TIME_LENGTH + sizeof ".000" - 1];
    int fraction = (int)(milliseconds % 1000);
    calendar_format(text, milliseconds / 1000);
    text[DATE_TIME_LENGTH] = '.';
    for (size_t at = sizeof text - 1; at > DATE_TIME_LENGTH; at--, fraction /= 10)
        text[at] = (char)('0' + fraction % 10);
    emit(printer, "{\"$date\":\"", "ISODate('");
    if (milliseconds % 1000 || !is_json(printer))
        buffer_add(printer->out, text, sizeof text);
    else
        buffer_add(printer->out, text, DATE_TIME_LENGTH);
    emit(printer, "Z\"}", "Z')");
}

static void print_binary(struct printer *printer, struct value value)
{
    struct buffer *out = printer->out;
    struct span bytes = value_binary(value);
    if (!is_json(printer) && value_is_uuid(value)) {
        char text[UUID_TEXT_LENGTH];
        uuid_format(text, (const uint8_t *)bytes.data);
        buffer_add_string(out, "UUID(");
        print_string(printer, (struct span){text, sizeof text});
        buffer_add_byte(out, ')');
    } else if (printer->syntax == SYNTAX_SERVER) {
        buffer_format(out, "BinData(%u, ", value_subtype(value));
        for (size_t i = 0; i < bytes.length; i++)
            buffer_format(out, "%02X", (uint8_t)bytes.data[i]);
        buffer_add_byte(out, ')');
    } else {
        emit(printer, "{\"$binary\":{\"base64\":\"", "Binary.createFromBase64('");
        char *text = buffer_extend(out, BASE64_LENGTH(bytes.length));
        base64_encode(text, (const uint8_t *)bytes.data, bytes.length, BASE64_STANDARD);
        buffer_format(out, is_json(printer) ? "\",\"subType\":\"%02x\"}}" : "', %u)",
                      value_subtype(value));
    }
}

static void print_timestamp(struct printer *printer, struct value value)
{
    unsigned increment = value_load32(value.bytes.data);
    unsigned time = value_load32(value.bytes.data + 4);
    buffer_format(printer->out,
                  is_json(printer)                  ? "{\"$timestamp\":{\"t\":%u,\"i\":%u}}"
                  : printer->syntax == SYNTAX_SHELL ? "Timestamp({ t: %u, i: %u })"
                                                    : "Timestamp(%u, %u)",
                  time, increment);
}

static void print_regex(struct printer *printer, struct value value)
{
    emit(printer, "{\"$regularExpression\":{\"pattern\":", "BSONRegExp(");
    print_string(printer, value_regex_pattern(value));
    emit(printer, ",\"options\":", ", ");
    struct span options = value_regex_options(value);
    if (span_run(options, ascii_is_letter) == options.length) {
        emit(printer, "\"", "'");
        build_sorted_letters(printer->out, options);
        emit(printer, "\"", "'");
    } else {
        print_string(printer, options);
    }
    emit(printer, "}}", ")");
}

/* Symbols, code and DBPointers: a text, and perhaps one more value. */
static void print_labelled_text(struct printer *printer, struct value value)
{
    if (value.type == BSON_TYPE_SYMBOL)
        emit(printer, "{\"$symbol\":", "BSONSymbol(");
    else if (value.type == BSON_TYPE_DBPOINTER)
        emit(printer, "{\"$dbPointer\":{\"$ref\":", "DBPointer(");
    else
        emit(printer, "{\"$code\":", "Code(");
    print_string(printer, value_text(value));

    if (value.type == BSON_TYPE_CODEWSCOPE) {
        emit(printer, ",\"$scope\":", ", ");
        print_any(printer, document_value(value_scope(value)));
    } else if (value.type == BSON_TYPE_DBPOINTER) {
        emit(printer, ",\"$id\":", ", ");
        print_id(printer, value_id(value));
        emit(printer, "}", "");
    }
    emit(printer, "}", ")");
}

static bool is_identifier_character(char c)
{
    return ascii_is_alnum(c) || c == '_' || c == '$';
}

static void print_shell_name(struct printer *printer, struct span name)
{
    if (name.length > 0 && !ascii_is_digit(*name.data) &&
        span_run(name, is_identifier_character) == name.length)
        buffer_add_span(printer->out, name);
    else
        print_string(printer, name);
    buffer_add_string(printer->out, ": ");
}

static inline void note_name(struct printer *printer, struct span name)
{
    if (*name.data == '$' && printer->depth > 1 && parser_is_wrapper_name(name))
        printer->ambiguous = true;
}

static void print_shell_members(struct printer *printer, struct value container)
{
    bool is_first = true;
    struct cursor field;
    for (cursor_start(&field, container.bytes); cursor_next(&field); is_first = false) {
        buffer_add_span(printer->out, is_first ? SPAN(" ") : SPAN(", "));
        if (container.type == BSON_TYPE_DOCUMENT) {
            note_name(printer, field.name);
            print_shell_name(printer, field.name);
        }
        print_any(printer, field.value);
    }
    if (!is_first)
        buffer_add_byte(printer->out, ' ');
}

/* Whole databases pass through here, so the commonest types do not wait for print_any. */
static void print_json_members(struct printer *printer, struct value container)
{
    struct buffer *out = printer->out;
    struct cursor field;
    for (cursor_start(&field, container.bytes); cursor_next(&field);) {
        if (container.type == BSON_TYPE_DOCUMENT) {
            note_name(printer, field.name);
            print_quoted(out, field.name, '"');
            buffer_add_byte(out, ':');
        }
        if (field.value.type == BSON_TYPE_UTF8)
            print_quoted(out, value_text(field.value), '"');
        else if (field.value.type == BSON_TYPE_OID)
            print_id(printer, value_id(field.value));
        else
            print_any(printer, field.value);
        if (*field.next != BSON_TYPE_EOD)
            buffer_add_byte(out, ',');
    }
}

static void print_container(struct printer *printer, struct value container)
{
    bool is_array = container.type == BSON_TYPE_ARRAY;
    buffer_add_byte(printer->out, is_array ? '[' : '{');
    printer->depth++;
    if (is_json(printer))
        print_json_members(printer, container);
    else
        print_shell_members(printer, container);
    printer->depth--;
    buffer_add_byte(printer->out, is_array ? ']' : '}');
}

static void print_extreme(struct printer *printer, bool is_min)
{
    emit(printer, is_min ? "{\"$minKey\":1}" : "{\"$maxKey\":1}", is_min ? "MinKey" : "MaxKey");
    if (printer->syntax == SYNTAX_SHELL)
        buffer_add_string(printer->out, "()");
}

static void print_any(struct printer *printer, struct value value)
{
    switch (value.type) {
    case BSON_TYPE_UTF8:
        print_string(printer, value_text(value));
        break;
    case BSON_TYPE_DOCUMENT:
    case BSON_TYPE_ARRAY:
        print_container(printer, value);
        break;
    case BSON_TYPE_OID:
        print_id(printer, value_id(value));
        break;
    case BSON_TYPE_INT32:
    case BSON_TYPE_INT64:
        print_integer(printer, value);
        break;
    case BSON_TYPE_DOUBLE:
        print_double(printer, value_double(value));
        break;
    case BSON_TYPE_DECIMAL128:
        print_decimal(printer, value);
        break;
    case BSON_TYPE_BOOL:
        buffer_add_span(printer->out, value.bytes.data[0] ? SPAN("true") : SPAN("false"));
        break;
    case BSON_TYPE_DATE_TIME:
        print_date(printer, value_integer(value));
        break;
    case BSON_TYPE_BINARY:
        print_binary(printer, value);
        break;
    case BSON_TYPE_TIMESTAMP:
        print_timestamp(printer, value);
        break;
    case BSON_TYPE_REGEX:
        print_regex(printer, value);
        break;
    case BSON_TYPE_SYMBOL:
    case BSON_TYPE_CODE:
    case BSON_TYPE_CODEWSCOPE:
    case BSON_TYPE_DBPOINTER:
        print_labelled_text(printer, value);
        break;
    case BSON_TYPE_MINKEY:
    case BSON_TYPE_MAXKEY:
        print_extreme(printer, value.type == BSON_TYPE_MINKEY);
        break;
    case BSON_TYPE_UNDEFINED:
        emit(printer, "{\"$undefined\":true}", "undefined");
        break;
    default:
        buffer_add_string(printer->out, "null");
    }
}

bool printer_add_value(struct buffer *out, struct value value, enum syntax syntax)
{
    struct printer printer = {.out = out, .syntax = syntax};
    print_any(&printer, value);
    return !printer.ambiguous;
}

struct value_excerpt value_excerpt(struct value value)
{
    struct buffer text = {0};
    printer_add_value(&text, value, SYNTAX_SHELL);
    struct value_excerpt result;
    utf8_make_printable(result.text, sizeof result.text, buffer_span(&text));
    buffer_free(&text);
    return result;
}
