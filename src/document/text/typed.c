/* Typed values from the text that spells them. No argument may lie in the parser's output. */
#include "base/base64.h"
#include "base/calendar.h"
#include "base/utf8.h"
#include "base/uuid_text.h"
#include "document/text/grammar.h"
#include "document/text/number.h"

bson_type_t typed_objectid(struct parser *parser, struct span text)
{
    objectid_t id;
    if (objectid_parse(&id, text.data, text.length, NULL) != OBJECTID_OK)
        return GRAMMAR_BAD_VALUE(parser, "an ObjectId ($oid) needs 24 hex digits, but '%s' came",
                                 utf8_excerpt(text).text);
    buffer_add(&parser->out, &id, sizeof id);
    return BSON_TYPE_OID;
}

bson_type_t typed_int32(struct parser *parser, struct span text)
{
    int64_t number;
    if (!number_parse_integer(&number, text) || number != (int32_t)number)
        return GRAMMAR_BAD_VALUE(parser, "'%s' is not a 32-bit integer", utf8_excerpt(text).text);
    return build_integer(&parser->out, number);
}

bson_type_t typed_int64(struct parser *parser, struct span text)
{
    int64_t number;
    if (!number_parse_integer(&number, text))
        return GRAMMAR_BAD_VALUE(parser, "'%s' is not a 64-bit integer", utf8_excerpt(text).text);
    build_le64(&parser->out, (uint64_t)number);
    return BSON_TYPE_INT64;
}

bson_type_t typed_double(struct parser *parser, struct span text)
{
    double number;
    if (!number_parse_double(&number, text))
        return GRAMMAR_BAD_VALUE(parser, "'%s' is not a double", utf8_excerpt(text).text);
    build_double(&parser->out, number);
    return BSON_TYPE_DOUBLE;
}

/* Checks that libbson kept the digits and the size of the text. It wraps a huge exponent, and some
 * versions drop digits after many leading zeros. */
static bool read_exactly(bson_decimal128_t *number, char *text)
{
    if (!bson_decimal128_from_string(text, number))
        return false;
    char again[BSON_DECIMAL128_STRING];
    bson_decimal128_to_string(number, again);
    if (!ascii_is_digit(again[*again == '-']))
        return !strpbrk(text, "0123456789");

    struct scientific given = number_to_scientific(text);
    struct scientific kept = number_to_scientific(again);
    return span_equal(given.digits, kept.digits) &&
           (given.digits.length == 0 || given.exponent == kept.exponent);
}

bson_type_t typed_decimal(struct parser *parser, struct span text)
{
    char *string = xmemdup(text.data, text.length);
    bson_decimal128_t number;
    bool is_exact = strlen(string) == text.length && read_exactly(&number, string);
    free(string);
    if (!is_exact)
        return GRAMMAR_BAD_VALUE(parser,
                                 "'%s' is not a number that a 128-bit decimal holds exactly",
                                 utf8_excerpt(text).text);
    build_le64(&parser->out, number.low);
    build_le64(&parser->out, number.high);
    return BSON_TYPE_DECIMAL128;
}

bson_type_t typed_date(struct parser *parser, struct span text)
{
    const int32_t nanoseconds_per_ms = 1000000;
    struct date_time date;
    const char *fault = calendar_parse(&date, text);
    if (!fault && date.nanoseconds % nanoseconds_per_ms != 0)
        fault = "BSON holds nothing finer than milliseconds";
    if (fault)
        return GRAMMAR_BAD_VALUE(parser, "bad date '%s': %s", utf8_excerpt(text).text, fault);
    build_le64(&parser->out,
               (uint64_t)(date.seconds * 1000 + date.nanoseconds / nanoseconds_per_ms));
    return BSON_TYPE_DATE_TIME;
}

/* `order` has a hex digit for each stored byte: its place in the text. */
static bson_type_t put_uuid(struct parser *parser, struct span text, uint8_t subtype,
                            const char order[OBJECTID_UUID_SIZE])
{
    if (span_starts_with(text, "{") && span_ends_with(text, "}") && subtype != BSON_SUBTYPE_UUID)
        text = span_between(text.data + 1, span_end(text) - 1);
    uint8_t uuid[OBJECTID_UUID_SIZE];
    if (!uuid_parse(uuid, text))
        return GRAMMAR_BAD_VALUE(parser, "a UUID needs 32 hex digits, as 8-4-4-4-12, but '%s' came",
                                 utf8_excerpt(text).text);
    uint8_t stored[OBJECTID_UUID_SIZE];
    for (size_t i = 0; i < sizeof stored; i++)
        stored[i] = uuid[ascii_hex_value(order[i])];
    build_binary(&parser->out, subtype, (struct span){(const char *)stored, sizeof stored});
    return BSON_TYPE_BINARY;
}

bson_type_t typed_uuid(struct parser *parser, struct span text)
{
    return put_uuid(parser, text, BSON_SUBTYPE_UUID, "0123456789abcdef");
}

bson_type_t typed_python_uuid(struct parser *parser, struct span text)
{
    return put_uuid(parser, text, BSON_SUBTYPE_UUID_DEPRECATED, "0123456789abcdef");
}

bson_type_t typed_java_uuid(struct parser *parser, struct span text)
{
    return put_uuid(parser, text, BSON_SUBTYPE_UUID_DEPRECATED, "76543210fedcba98");
}

bson_type_t typed_csharp_uuid(struct parser *parser, struct span text)
{
    return put_uuid(parser, text, BSON_SUBTYPE_UUID_DEPRECATED, "3210547689abcdef");
}

bson_type_t typed_symbol(struct parser *parser, struct span text)
{
    build_string(&parser->out, text);
    return BSON_TYPE_SYMBOL;
}

bson_type_t typed_code(struct parser *parser, struct span text)
{
    build_string(&parser->out, text);
    return BSON_TYPE_CODE;
}

static bool hex_decode(uint8_t *bytes, size_t *size, struct span text)
{
    if (text.length % 2 != 0 || span_run(text, ascii_is_hex) < text.length)
        return false;
    *size = text.length / 2;
    for (size_t i = 0; i < *size; i++)
        bytes[i] = (uint8_t)(ascii_hex_value(text.data[2 * i]) << 4 |
                             ascii_hex_value(text.data[2 * i + 1]));
    return true;
}

bson_type_t typed_binary(struct parser *parser, int64_t subtype, struct span text, bool is_hex)
{
    if (subtype < 0 || subtype > UINT8_MAX)
        return GRAMMAR_BAD_VALUE(parser, "a binary subtype is from 0 to 255, or 00 to ff");
    uint8_t *bytes = xmalloc(text.length + 1);
    size_t size;
    bool decoded = (is_hex ? hex_decode : base64_decode)(bytes, &size, text);
    if (decoded)
        build_binary(&parser->out, (uint8_t)subtype, (struct span){(const char *)bytes, size});
    free(bytes);
    if (!decoded)
        return GRAMMAR_BAD_VALUE(parser, "'%s' is not %s", utf8_excerpt(text).text,
                                 is_hex ? "hex" : "base64");
    return BSON_TYPE_BINARY;
}

bson_type_t typed_regex(struct parser *parser, struct span pattern, struct span options)
{
    if (span_has(pattern, '\0') || span_run(options, ascii_is_letter) < options.length)
        return GRAMMAR_BAD_VALUE(
            parser, "a regular expression cannot hold a NUL, and its options are letters");
    buffer_add_span(&parser->out, pattern);
    buffer_add_byte(&parser->out, 0);
    build_sorted_letters(&parser->out, options);
    buffer_add_byte(&parser->out, 0);
    return BSON_TYPE_REGEX;
}

/* Node's driver, and so mongosh, turns the option s into the flag g, and back again. */
bson_type_t typed_javascript_regex(struct parser *parser, struct span pattern, struct span flags)
{
    char letters[sizeof "dgilmsuvxy"];
    if (flags.length >= sizeof letters)
        return GRAMMAR_BAD_VALUE(parser, "'%s' are not a regular expression's flags",
                                 utf8_excerpt(flags).text);
    struct span options = {letters, 0};
    for (size_t i = 0; i < flags.length; i++) {
        if (flags.data[i] != 'g')
            letters[options.length++] = flags.data[i];
        else if (!span_has(flags, 's'))
            letters[options.length++] = 's';
    }
    return typed_regex(parser, pattern, options);
}

static bool is_uint32(struct value value)
{
    return value_is_integer(value) && (uint64_t)value_integer(value) <= UINT32_MAX;
}

bson_type_t typed_timestamp(struct parser *parser, struct value time, struct value increment)
{
    if (!is_uint32(time) || !is_uint32(increment))
        return GRAMMAR_BAD_VALUE(parser, "a timestamp needs t and i, each from 0 to 4294967295");
    build_le32(&parser->out, (uint32_t)value_integer(increment));
    build_le32(&parser->out, (uint32_t)value_integer(time));
    return BSON_TYPE_TIMESTAMP;
}

bson_type_t typed_code_with_scope(struct parser *parser, struct span code, struct span scope)
{
    size_t start = build_begin(&parser->out);
    build_string(&parser->out, code);
    buffer_add_span(&parser->out, scope);
    build_set_length(&parser->out, start, parser->out.length - start);
    return BSON_TYPE_CODEWSCOPE;
}

bson_type_t typed_dbpointer(struct parser *parser, struct value name, struct value id)
{
    if (name.type != BSON_TYPE_UTF8 || id.type != BSON_TYPE_OID)
        return GRAMMAR_BAD_VALUE(parser, "a DBPointer needs a collection's name and an ObjectId");
    buffer_add_span(&parser->out, name.bytes);
    buffer_add_span(&parser->out, id.bytes);
    return BSON_TYPE_DBPOINTER;
}
