/* The constructors that the shells, Node, Python, Compass, Studio 3T and Robo 3T print. */
#include "base/calendar.h"
#include "base/utf8.h"
#include "document/text/grammar.h"
#include "document/text/number.h"

#include <time.h>

#define MAX_ARGUMENTS 8

struct call_arguments {
    const struct call_constructor *constructor;
    struct value at[MAX_ARGUMENTS]; /* those not given are missing */
    size_t count;
};

struct call_constructor {
    const char *name;
    /* A letter for each argument of each form: s string, i integer, d double, b bytes, o object,
     * a array, t boolean, n null or undefined, * any. */
    const char *forms;
    bson_type_t (*make)(struct parser *parser, const struct call_arguments *arguments);
    typed_converter *from_text;
};

static struct span text_or_empty(struct value value)
{
    return value.type == BSON_TYPE_UTF8 ? value_text(value) : SPAN("");
}

static int64_t integer_or_zero(struct value value)
{
    return value_is_integer(value) ? value_integer(value) : 0;
}

/* A number goes by way of its text, so Long(5) is Long('5'). */
static bson_type_t call_with_text(struct parser *parser, const struct call_arguments *arguments)
{
    char digits[DOUBLE_TEXT_SIZE] = "";
    struct value value = arguments->at[0];
    struct span text = text_or_empty(value);
    if (value_is_integer(value))
        text = (struct span){digits, number_format_integer(digits, value_integer(value))};
    else if (value.type == BSON_TYPE_DOUBLE)
        text = (struct span){digits, number_format_double(digits, value_double(value))};
    return arguments->constructor->from_text(parser, text);
}

/* Node's Long may be marked as unsigned, or be given as its low and high halves. */
static bson_type_t call_long(struct parser *parser, const struct call_arguments *arguments)
{
    if (!value_is_integer(arguments->at[1]))
        return call_with_text(parser, arguments);
    for (size_t i = 0; i < 2; i++) {
        int64_t half = value_integer(arguments->at[i]);
        if (half < INT32_MIN || half > UINT32_MAX)
            return GRAMMAR_BAD_VALUE(parser, "each half of a Long must fit in 32 bits");
        build_le32(&parser->out, (uint32_t)half);
    }
    return BSON_TYPE_INT64;
}

static bson_type_t call_objectid(struct parser *parser, const struct call_arguments *arguments)
{
    if (arguments->count > 0)
        return typed_objectid(parser, value_text(arguments->at[0]));
    objectid_t id;
    objectid_status_t status = objectid_new(&id);
    if (status != OBJECTID_OK)
        return GRAMMAR_BAD_VALUE(parser, "%s", objectid_status_message(status));
    buffer_add(&parser->out, &id, sizeof id);
    return BSON_TYPE_OID;
}

static bson_type_t call_date(struct parser *parser, const struct call_arguments *arguments)
{
    if (arguments->at[0].type == BSON_TYPE_UTF8)
        return typed_date(parser, value_text(arguments->at[0]));
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    build_le64(&parser->out,
               (uint64_t)(arguments->count ? value_integer(arguments->at[0])
                                           : now.tv_sec * 1000 + now.tv_nsec / 1000000));
    return BSON_TYPE_DATE_TIME;
}

/* PyMongo's datetimes are in UTC. */
static bson_type_t call_datetime(struct parser *parser, const struct call_arguments *arguments)
{
    int parts[7];
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        int64_t part = integer_or_zero(arguments->at[i]);
        parts[i] = part >= 0 && part < 1000000 ? (int)part : -1;
    }
    struct civil_time time = {parts[0], parts[1], parts[2], parts[3], parts[4], parts[5]};
    const char *fault = time.year < 1 ? "there is no such year" : calendar_fault(&time);
    if (!fault && parts[6] % 1000 != 0)
        fault = "BSON holds nothing finer than milliseconds";
    if (fault)
        return GRAMMAR_BAD_VALUE(parser, "bad datetime: %s", fault);
    build_le64(&parser->out, (uint64_t)(calendar_to_seconds(&time) * 1000 + parts[6] / 1000));
    return BSON_TYPE_DATE_TIME;
}

/* The legacy shell puts the subtype first, and the others put it last. */
static bson_type_t call_encoded(struct parser *parser, const struct call_arguments *arguments)
{
    const char *name = arguments->constructor->name;
    size_t text = arguments->at[0].type == BSON_TYPE_UTF8 ? 0 : 1;
    bool is_md5 = strcmp(name, "MD5") == 0;
    return typed_binary(parser,
                        is_md5 ? BSON_SUBTYPE_MD5 : integer_or_zero(arguments->at[1 - text]),
                        value_text(arguments->at[text]), is_md5 || strstr(name, "Hex"));
}

static bson_type_t call_buffer(struct parser *parser, const struct call_arguments *arguments)
{
    if (arguments->count == 1)
        return vector_of_bytes(parser, arguments->at[0].bytes);
    struct span encoding = value_text(arguments->at[1]);
    if (!span_is(encoding, "hex") && !span_is(encoding, "base64"))
        return GRAMMAR_BAD_VALUE(parser, "Buffer.from needs 'hex' or 'base64'");
    return typed_binary(parser, 0, value_text(arguments->at[0]), span_is(encoding, "hex"));
}

static bson_type_t call_binary(struct parser *parser, const struct call_arguments *arguments)
{
    int64_t subtype = integer_or_zero(arguments->at[1]);
    if (subtype != (uint8_t)subtype)
        return GRAMMAR_BAD_VALUE(parser, "a binary subtype is from 0 to 255");
    build_binary(&parser->out, (uint8_t)subtype, value_binary(arguments->at[0]));
    return BSON_TYPE_BINARY;
}

/* Node prints Uint8Array(2) [ 1, 2 ], where a script has Uint8Array([1, 2]). */
static bson_type_t call_bytes(struct parser *parser, const struct call_arguments *arguments)
{
    if (arguments->at[0].type == BSON_TYPE_ARRAY)
        return vector_of_bytes(parser, arguments->at[0].bytes);
    grammar_pass_blanks(parser);
    if (*parser->at != '[')
        return grammar_expected(parser, "'['");
    size_t start = parser->out.length;
    if (!grammar_read_list(parser, ']'))
        return TYPE_MISSING;
    return vector_of_bytes(parser, grammar_take_back(parser, start));
}

static bson_type_t call_typed_array(struct parser *parser, const struct call_arguments *arguments)
{
    buffer_add_span(&parser->out, arguments->at[0].bytes);
    return BSON_TYPE_ARRAY;
}

static bson_type_t call_int8_vector(struct parser *parser, const struct call_arguments *arguments)
{
    return vector_of_int8(parser, arguments->at[0].bytes);
}

static bson_type_t call_float32_vector(struct parser *parser,
                                       const struct call_arguments *arguments)
{
    return vector_of_float32(parser, arguments->at[0].bytes);
}

static bson_type_t call_bit_vector(struct parser *parser, const struct call_arguments *arguments)
{
    return vector_of_bits(parser, value_binary(arguments->at[0]),
                          integer_or_zero(arguments->at[1]));
}

static bson_type_t call_timestamp(struct parser *parser, const struct call_arguments *arguments)
{
    if (arguments->count == 2)
        return typed_timestamp(parser, arguments->at[0], arguments->at[1]);
    struct span object = arguments->at[0].bytes;
    bool has_two = document_count(object) == 2;
    return typed_timestamp(parser, has_two ? document_get(object, SPAN("t")) : MISSING_VALUE,
                           document_get(object, SPAN("i")));
}

static bson_type_t call_regex(struct parser *parser, const struct call_arguments *arguments)
{
    static const char python_flags[] = "?ilmsux"; /* by bit */
    char letters[sizeof python_flags];
    struct span options = {letters, 0};
    int64_t flags = integer_or_zero(arguments->at[1]);
    /* A compiled pattern has re.UNICODE without showing it, and PyMongo stores that. */
    if (strcmp(arguments->constructor->name, "re.compile") == 0)
        flags |= 1 << (strchr(python_flags, 'u') - python_flags);
    for (size_t bit = 1; python_flags[bit]; bit++) {
        if (flags >> bit & 1)
            letters[options.length++] = python_flags[bit];
    }
    return typed_regex(parser, value_text(arguments->at[0]),
                       options.length ? options : text_or_empty(arguments->at[1]));
}

static bson_type_t call_javascript_regex(struct parser *parser,
                                         const struct call_arguments *arguments)
{
    return typed_javascript_regex(parser, value_text(arguments->at[0]),
                                  text_or_empty(arguments->at[1]));
}

static bson_type_t call_code(struct parser *parser, const struct call_arguments *arguments)
{
    struct span code = value_text(arguments->at[0]);
    if (arguments->at[1].type == BSON_TYPE_DOCUMENT)
        return typed_code_with_scope(parser, code, arguments->at[1].bytes);
    return typed_code(parser, code);
}

/* After the collection and the id may come a database, and then an object of further fields. */
static bson_type_t call_dbref(struct parser *parser, const struct call_arguments *arguments)
{
    size_t start = build_begin(&parser->out);
    build_field(&parser->out, SPAN("$ref"), arguments->at[0]);
    build_field(&parser->out, SPAN("$id"), arguments->at[1]);
    bool has_database = arguments->at[2].type == BSON_TYPE_UTF8;
    if (has_database)
        build_field(&parser->out, SPAN("$db"), arguments->at[2]);

    struct value last = arguments->at[arguments->count - 1];
    bool has_fields = arguments->count > 2 && last.type == BSON_TYPE_DOCUMENT;
    struct cursor field;
    for (cursor_start(&field, has_fields ? last.bytes : EMPTY_DOCUMENT); cursor_next(&field);) {
        if (span_is(field.name, "$ref") || span_is(field.name, "$id") ||
            (has_database && span_is(field.name, "$db")))
            return GRAMMAR_BAD_VALUE(parser, "the field '%s' occurs twice",
                                     utf8_excerpt(field.name).text);
        build_field(&parser->out, field.name, field.value);
    }
    build_end_document(&parser->out, start);
    return BSON_TYPE_DOCUMENT;
}

static bson_type_t call_dbpointer(struct parser *parser, const struct call_arguments *arguments)
{
    return typed_dbpointer(parser, arguments->at[0], arguments->at[1]);
}

static const struct call_constructor constructors[] = {
    {"ObjectId", "(s)()", call_objectid, NULL},
    {"ISODate", "(s)()", call_date, NULL},
    {"datetime.datetime", "(iii)(iiii)(iiiii)(iiiiii)(iiiiiii)", call_datetime, NULL},
    {"ObjectID", "(s)()", call_objectid, NULL},
    {"Date", "(s)(i)()", call_date, NULL},
    {"DatetimeMS", "(i)", call_date, NULL},
    {"Long", "(s)(i)(st)(ii)(iit)", call_long, typed_int64},
    {"NumberLong", "(s)(i)", call_with_text, typed_int64},
    {"Int64", "(i)", call_with_text, typed_int64},
    {"Int32", "(s)(i)", call_with_text, typed_int32},
    {"NumberInt", "(s)(i)", call_with_text, typed_int32},
    {"Double", "(s)(i)(d)", call_with_text, typed_double},
    {"Decimal128", "(s)(i)", call_with_text, typed_decimal},
    {"NumberDecimal", "(s)(i)", call_with_text, typed_decimal},
    {"UUID", "(s)", call_with_text, typed_uuid},
    {"BSONSymbol", "(s)", call_with_text, typed_symbol},
    {"Binary.createFromBase64", "(s)(si)", call_encoded, NULL},
    {"Binary.createFromHexString", "(s)(si)", call_encoded, NULL},
    {"BinData", "(is)", call_encoded, NULL},
    {"HexData", "(is)", call_encoded, NULL},
    {"MD5", "(s)", call_encoded, NULL},
    {"Buffer.from", "(ss)(a)", call_buffer, NULL},
    {"Binary", "(b)(bi)", call_binary, NULL},
    {"Timestamp", "(ii)(o)", call_timestamp, NULL},
    {"Regex", "(s)(ss)(si)", call_regex, NULL},
    {"RegExp", "(s)(ss)", call_javascript_regex, NULL},
    {"BSONRegExp", "(s)(ss)", call_regex, NULL},
    {"Code", "(s)(so)(sn)", call_code, NULL},
    {"DBRef", "(s*)(s*s)(s*n)(s*o)(s*so)(s*no)", call_dbref, NULL},
    {"DBPointer", "(s*)", call_dbpointer, NULL},
    {"re.compile", "(s)(si)", call_regex, NULL},
    {"LUUID", "(s)", call_with_text, typed_python_uuid},
    {"PYUUID", "(s)", call_with_text, typed_python_uuid},
    {"LegacyPythonUUID", "(s)", call_with_text, typed_python_uuid},
    {"JUUID", "(s)", call_with_text, typed_java_uuid},
    {"LegacyJavaUUID", "(s)", call_with_text, typed_java_uuid},
    {"CSUUID", "(s)", call_with_text, typed_csharp_uuid},
    {"NUUID", "(s)", call_with_text, typed_csharp_uuid},
    {"LegacyCSharpUUID", "(s)", call_with_text, typed_csharp_uuid},
    {"Binary.fromInt8Array", "(a)", call_int8_vector, NULL},
    {"Binary.fromFloat32Array", "(a)", call_float32_vector, NULL},
    {"Binary.fromPackedBits", "(b)(bi)", call_bit_vector, NULL},
    {"Int8Array", "(a)", call_typed_array, NULL},
    {"Float32Array", "(a)", call_typed_array, NULL},
    {"Uint8Array", "(a)(i)", call_bytes, NULL},
    {"Symbol", "(s)", call_with_text, typed_symbol},
    {"ObjectId.createFromHexString", "(s)", call_with_text, typed_objectid},
    {"Long.fromString", "(s)", call_with_text, typed_int64},
    {"Long.fromNumber", "(i)", call_with_text, typed_int64},
    {"Long.fromBits", "(ii)(iit)", call_long, typed_int64},
    {"Decimal128.fromString", "(s)", call_with_text, typed_decimal},
};

const struct call_constructor *call_find_constructor(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(constructors); i++) {
        if (span_is(name, constructors[i].name))
            return &constructors[i];
    }
    return NULL;
}

static char letter_for(struct value value)
{
    static const char letters[256] = {
        [BSON_TYPE_UTF8] = 's',   [BSON_TYPE_INT32] = 'i',     [BSON_TYPE_INT64] = 'i',
        [BSON_TYPE_DOUBLE] = 'd', [BSON_TYPE_BINARY] = 'b',    [BSON_TYPE_DOCUMENT] = 'o',
        [BSON_TYPE_NULL] = 'n',   [BSON_TYPE_UNDEFINED] = 'n', [BSON_TYPE_ARRAY] = 'a',
        [BSON_TYPE_BOOL] = 't',
    };
    return letters[(uint8_t)value.type];
}

static bool fits_a_form(const struct call_arguments *arguments)
{
    for (const char *form = arguments->constructor->forms; (form = strchr(form, '('));) {
        size_t fitting = 0;
        form++;
        while (fitting < arguments->count &&
               (form[fitting] == '*' || form[fitting] == letter_for(arguments->at[fitting])))
            fitting++;
        if (fitting == arguments->count && form[fitting] == ')')
            return true;
    }
    return false;
}

bson_type_t call_read(struct parser *parser, const struct call_constructor *constructor)
{
    /* mongoexport's CSV, and text pasted from it, has no quotes around an id. */
    struct span bare = {parser->at + 1,
                        span_run(span_after(grammar_rest(parser), 1), ascii_is_alnum)};
    if (constructor->make == call_objectid && bare.length > 0 && *span_end(bare) == ')') {
        parser->at = span_end(bare) + 1;
        return typed_objectid(parser, bare);
    }

    size_t start = parser->out.length;
    int outer_keyword_depth = parser->keyword_depth;
    parser->keyword_depth = constructor->make == call_dbref ? parser->depth + 1 : 0;
    bool is_whole = grammar_read_list(parser, ')');
    parser->keyword_depth = outer_keyword_depth;
    if (!is_whole)
        return TYPE_MISSING;
    struct span list = grammar_take_back(parser, start);

    struct call_arguments arguments = {.constructor = constructor};
    struct cursor argument;
    for (cursor_start(&argument, list);
         arguments.count < MAX_ARGUMENTS && cursor_next(&argument);) {
        bool is_utc_mark =
            constructor->make == call_datetime && argument.value.type == BSON_TYPE_NULL;
        if (!is_utc_mark)
            arguments.at[arguments.count++] = argument.value;
    }
    if (!fits_a_form(&arguments))
        return GRAMMAR_BAD_VALUE(parser, "%s(...) does not take these arguments",
                                 constructor->name);
    return constructor->make(parser, &arguments);
}
