/* The constants and constructors that mongosh, the legacy shell, Node and Python print. */
#include "documents/text/grammar.h"
#include "documents/text/number.h"
#include "support/calendar.h"
#include "support/utf8.h"

#include <math.h>
#include <time.h>

#define MAX_ARGUMENTS 8

struct arguments {
    const struct constructor *constructor;
    struct value at[MAX_ARGUMENTS]; /* those not given are missing */
    size_t count;
};

struct constructor {
    const char *name;
    /* A letter for each argument of each form: s string, i integer, d double, b bytes, o object,
     * n null, * any. */
    const char *forms;
    bson_type_t (*make)(struct parser *parser, const struct arguments *arguments);
    text_converter *from_text;
};

static struct span text_or_empty(struct value value)
{
    return value.type == BSON_TYPE_UTF8 ? value_text(value) : SPAN("");
}

static int64_t integer_or_zero(struct value value)
{
    return is_integer(value) ? value_integer(value) : 0;
}

/* A number goes by way of its text, so Long(5) is Long('5'). */
static bson_type_t call_with_text(struct parser *parser, const struct arguments *arguments)
{
    char digits[DOUBLE_TEXT_SIZE] = "";
    struct value value = arguments->at[0];
    struct span text = text_or_empty(value);
    if (is_integer(value))
        text = (struct span){digits, format_integer(digits, value_integer(value))};
    else if (value.type == BSON_TYPE_DOUBLE)
        text = (struct span){digits, format_double(digits, value_double(value))};
    return arguments->constructor->from_text(parser, text);
}

static bson_type_t call_objectid(struct parser *parser, const struct arguments *arguments)
{
    if (arguments->count > 0)
        return make_objectid(parser, value_text(arguments->at[0]));
    objectid_t id;
    objectid_status_t status = objectid_new(&id);
    if (status != OBJECTID_OK)
        return BAD_VALUE(parser, "%s", objectid_status_message(status));
    buffer_add(&parser->out, &id, sizeof id);
    return BSON_TYPE_OID;
}

static bson_type_t call_date(struct parser *parser, const struct arguments *arguments)
{
    if (arguments->at[0].type == BSON_TYPE_UTF8)
        return make_date(parser, value_text(arguments->at[0]));
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    put_le64(&parser->out,
             (uint64_t)(arguments->count ? value_integer(arguments->at[0])
                                         : now.tv_sec * 1000 + now.tv_nsec / 1000000));
    return BSON_TYPE_DATE_TIME;
}

/* PyMongo's datetimes are in UTC. */
static bson_type_t call_datetime(struct parser *parser, const struct arguments *arguments)
{
    int parts[7];
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        int64_t part = integer_or_zero(arguments->at[i]);
        parts[i] = part >= 0 && part < 1000000 ? (int)part : -1;
    }
    struct civil_time time = {parts[0], parts[1], parts[2], parts[3], parts[4], parts[5]};
    const char *fault = time.year < 1 ? "there is no such year" : civil_time_fault(&time);
    if (!fault && parts[6] % 1000 != 0)
        fault = "BSON holds nothing finer than milliseconds";
    if (fault)
        return BAD_VALUE(parser, "bad datetime: %s", fault);
    put_le64(&parser->out, (uint64_t)(seconds_from_civil(&time) * 1000 + parts[6] / 1000));
    return BSON_TYPE_DATE_TIME;
}

/* The legacy shell puts the subtype first, and the others put it last. */
static bson_type_t call_encoded(struct parser *parser, const struct arguments *arguments)
{
    const char *name = arguments->constructor->name;
    size_t text = arguments->at[0].type == BSON_TYPE_UTF8 ? 0 : 1;
    bool is_md5 = strcmp(name, "MD5") == 0;
    return make_binary(parser, is_md5 ? BSON_SUBTYPE_MD5 : integer_or_zero(arguments->at[1 - text]),
                       value_text(arguments->at[text]), is_md5 || strstr(name, "Hex"));
}

static bson_type_t call_buffer(struct parser *parser, const struct arguments *arguments)
{
    struct span encoding = value_text(arguments->at[1]);
    if (!span_is(encoding, "hex") && !span_is(encoding, "base64"))
        return BAD_VALUE(parser, "Buffer.from needs 'hex' or 'base64'");
    return make_binary(parser, 0, value_text(arguments->at[0]), span_is(encoding, "hex"));
}

static bson_type_t call_binary(struct parser *parser, const struct arguments *arguments)
{
    int64_t subtype = integer_or_zero(arguments->at[1]);
    if (subtype != (uint8_t)subtype)
        return BAD_VALUE(parser, "a binary subtype is from 0 to 255");
    put_binary(&parser->out, (uint8_t)subtype, value_binary(arguments->at[0]));
    return BSON_TYPE_BINARY;
}

static bson_type_t call_timestamp(struct parser *parser, const struct arguments *arguments)
{
    if (arguments->count == 2)
        return make_timestamp(parser, arguments->at[0], arguments->at[1]);
    struct span object = arguments->at[0].bytes;
    bool has_two = document_count(object) == 2;
    return make_timestamp(parser, has_two ? document_get(object, SPAN("t")) : MISSING_VALUE,
                          document_get(object, SPAN("i")));
}

static bson_type_t call_regex(struct parser *parser, const struct arguments *arguments)
{
    static const char python_flags[] = "?ilmsux"; /* by bit */
    char letters[sizeof python_flags];
    struct span options = {letters, 0};
    for (size_t bit = 1; python_flags[bit]; bit++) {
        if (integer_or_zero(arguments->at[1]) >> bit & 1)
            letters[options.length++] = python_flags[bit];
    }
    return make_regex(parser, value_text(arguments->at[0]),
                      options.length ? options : text_or_empty(arguments->at[1]));
}

static bson_type_t call_code(struct parser *parser, const struct arguments *arguments)
{
    struct span code = value_text(arguments->at[0]);
    if (arguments->at[1].type == BSON_TYPE_DOCUMENT)
        return make_code_with_scope(parser, code, arguments->at[1].bytes);
    return make_code(parser, code);
}

static bson_type_t call_dbref(struct parser *parser, const struct arguments *arguments)
{
    static const char *const names[] = {"$ref", "$id", "$db"};
    size_t start = begin_sized(&parser->out);
    for (size_t i = 0; i < arguments->count && i < COUNT_OF(names); i++)
        put_field(&parser->out, span_of(names[i]), arguments->at[i]);
    end_document(&parser->out, start);
    return BSON_TYPE_DOCUMENT;
}

static bson_type_t call_dbpointer(struct parser *parser, const struct arguments *arguments)
{
    return make_dbpointer(parser, arguments->at[0], arguments->at[1]);
}

static const struct constructor constructors[] = {
    {"ObjectId", "(s)()", call_objectid, NULL},
    {"ISODate", "(s)()", call_date, NULL},
    {"datetime.datetime", "(iii)(iiii)(iiiii)(iiiiii)(iiiiiii)", call_datetime, NULL},
    {"ObjectID", "(s)()", call_objectid, NULL},
    {"Date", "(s)(i)()", call_date, NULL},
    {"DatetimeMS", "(i)", call_date, NULL},
    {"Long", "(s)(i)", call_with_text, make_int64},
    {"NumberLong", "(s)(i)", call_with_text, make_int64},
    {"Int64", "(i)", call_with_text, make_int64},
    {"Int32", "(s)(i)", call_with_text, make_int32},
    {"NumberInt", "(s)(i)", call_with_text, make_int32},
    {"Double", "(s)(i)(d)", call_with_text, make_double},
    {"Decimal128", "(s)(i)", call_with_text, make_decimal},
    {"NumberDecimal", "(s)(i)", call_with_text, make_decimal},
    {"UUID", "(s)", call_with_text, make_uuid},
    {"BSONSymbol", "(s)", call_with_text, make_symbol},
    {"Binary.createFromBase64", "(s)(si)", call_encoded, NULL},
    {"Binary.createFromHexString", "(s)(si)", call_encoded, NULL},
    {"BinData", "(is)", call_encoded, NULL},
    {"HexData", "(is)", call_encoded, NULL},
    {"MD5", "(s)", call_encoded, NULL},
    {"Buffer.from", "(ss)", call_buffer, NULL},
    {"Binary", "(b)(bi)", call_binary, NULL},
    {"Timestamp", "(ii)(o)", call_timestamp, NULL},
    {"Regex", "(s)(ss)(si)", call_regex, NULL},
    {"RegExp", "(s)(ss)", call_regex, NULL},
    {"BSONRegExp", "(s)(ss)", call_regex, NULL},
    {"Code", "(s)(so)(sn)", call_code, NULL},
    {"DBRef", "(s*)(s*s)", call_dbref, NULL},
    {"DBPointer", "(s*)", call_dbpointer, NULL},
};

static char letter_for(struct value value)
{
    static const char letters[256] = {
        [BSON_TYPE_UTF8] = 's',   [BSON_TYPE_INT32] = 'i',  [BSON_TYPE_INT64] = 'i',
        [BSON_TYPE_DOUBLE] = 'd', [BSON_TYPE_BINARY] = 'b', [BSON_TYPE_DOCUMENT] = 'o',
        [BSON_TYPE_NULL] = 'n',
    };
    return letters[(uint8_t)value.type];
}

static bool fits_a_form(const struct arguments *arguments)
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

static bson_type_t read_call(struct parser *parser, const struct constructor *constructor)
{
    /* mongoexport's CSV, and text pasted from it, has no quotes around an id. */
    struct span bare = {parser->at + 1, span_run(span_after(rest_of(parser), 1), ascii_is_alnum)};
    if (constructor->make == call_objectid && bare.length > 0 && *span_end(bare) == ')') {
        parser->at = span_end(bare) + 1;
        return make_objectid(parser, bare);
    }

    size_t start = parser->out.length;
    struct span list;
    if (!read_list(parser, ')') || !take_back(parser, start, &list))
        return TYPE_MISSING;

    struct arguments arguments = {.constructor = constructor};
    struct cursor argument;
    for (cursor_start(&argument, list);
         arguments.count < MAX_ARGUMENTS && cursor_next(&argument);) {
        bool is_utc_mark =
            constructor->make == call_datetime && argument.value.type == BSON_TYPE_NULL;
        if (!is_utc_mark)
            arguments.at[arguments.count++] = argument.value;
    }
    if (!fits_a_form(&arguments))
        return BAD_VALUE(parser, "%s(...) does not take these arguments", constructor->name);
    return constructor->make(parser, &arguments);
}

/* A datetime's zone, which is read as null if it is UTC. */
static bson_type_t read_tzinfo(struct parser *parser)
{
    static const char *const spellings[] = {
        "=datetime.timezone.utc",
        "=datetime.UTC",
        "=FixedOffset(datetime.timedelta(0), 'UTC')",
        "=<UTC>",
        "=tzutc()",
    };
    const char *start = parser->at;
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (span_starts_with(rest_of(parser), spellings[i])) {
            parser->at += strlen(spellings[i]);
            return BSON_TYPE_NULL;
        }
    }
    parser->at += strcspn(parser->at, "\n"); /* a spelling may be cut off by the window's end */
    return BAD_SYNTAX(parser, start,
                      "a datetime is read only in UTC; print it with tz_aware=False");
}

/* Python's re.IGNORECASE|re.MULTILINE, as the number that it stands for. */
static bson_type_t read_python_flags(struct parser *parser, struct span word)
{
    static const char *const names[] = {"re.IGNORECASE", "re.LOCALE",  "re.MULTILINE",
                                        "re.DOTALL",     "re.UNICODE", "re.VERBOSE"};
    for (int64_t flags = 0;;) {
        size_t i = 0;
        while (i < COUNT_OF(names) && !span_is(word, names[i]))
            i++;
        if (i == COUNT_OF(names))
            return BAD_SYNTAX(parser, word.data, "unknown flag '%s'", excerpt(word).text);
        flags |= 2 << i;
        if (*parser->at != '|')
            return put_integer(&parser->out, flags);
        word.data = ++parser->at;
        word.length = span_run(rest_of(parser), is_word_character);
        parser->at += word.length;
    }
}

static const struct constant {
    struct span name;
    bson_type_t type;
    double number;
} constants[] = {
#define NAME(literal)                                                                              \
    {                                                                                              \
        literal, sizeof(literal) - 1                                                               \
    }
    {NAME("true"), BSON_TYPE_BOOL, 1},
    {NAME("false"), BSON_TYPE_BOOL, 0},
    {NAME("null"), BSON_TYPE_NULL, 0},
#define JSON_CONSTANTS 3
    {NAME("True"), BSON_TYPE_BOOL, 1},
    {NAME("False"), BSON_TYPE_BOOL, 0},
    {NAME("None"), BSON_TYPE_NULL, 0},
    {NAME("undefined"), BSON_TYPE_UNDEFINED, 0},
    {NAME("MinKey"), BSON_TYPE_MINKEY, 0},
    {NAME("MaxKey"), BSON_TYPE_MAXKEY, 0},
    {NAME("NaN"), BSON_TYPE_DOUBLE, NAN},
    {NAME("nan"), BSON_TYPE_DOUBLE, NAN},
    {NAME("Infinity"), BSON_TYPE_DOUBLE, INFINITY},
    {NAME("inf"), BSON_TYPE_DOUBLE, INFINITY},
    {NAME("-Infinity"), BSON_TYPE_DOUBLE, -INFINITY},
    {NAME("-inf"), BSON_TYPE_DOUBLE, -INFINITY},
};

static bson_type_t put_constant(struct parser *parser, const struct constant *constant)
{
    if (constant->type == BSON_TYPE_BOOL)
        buffer_add_byte(&parser->out, constant->number != 0);
    else if (constant->type == BSON_TYPE_DOUBLE)
        put_double(&parser->out, constant->number);
    else if (constant->type >= BSON_TYPE_MAXKEY && span_starts_with(rest_of(parser), "()"))
        parser->at += 2;
    return constant->type;
}

static struct span take_word(struct parser *parser)
{
    const char *start = parser->at;
    parser->at += *start == '-';
    parser->at += span_run(rest_of(parser), is_word_character);
    return span_between(start, parser->at);
}

bson_type_t read_word(struct parser *parser)
{
    if (*parser->at == '.' || (*parser->at != '-' && !is_word_character(*parser->at)))
        return expected(parser, "a value");
    bool lenient = parser->dialect == ANY_DIALECT;
    struct span word = take_word(parser);
    if (lenient && span_is(word, "new")) {
        pass_blanks(parser);
        word = take_word(parser);
    }

    for (size_t i = 0; i < (lenient ? COUNT_OF(constants) : JSON_CONSTANTS); i++) {
        if (span_equal(word, constants[i].name))
            return put_constant(parser, &constants[i]);
    }
    for (size_t i = 0; lenient && *parser->at == '(' && i < COUNT_OF(constructors); i++) {
        if (span_is(word, constructors[i].name))
            return read_call(parser, &constructors[i]);
    }
    if (lenient && span_is(word, "tzinfo"))
        return read_tzinfo(parser);
    if (lenient && span_starts_with(word, "re."))
        return read_python_flags(parser, word);
    if (*parser->at == ']' && (span_is(word, "Object") || span_is(word, "Array")))
        return BAD_SYNTAX(parser, word.data,
                          "the shell printed only [%s] here; export with mongoexport instead",
                          excerpt(word).text);
    return BAD_SYNTAX(parser, word.data, "unknown %s '%s'%s", *parser->at == '(' ? "type" : "word",
                      excerpt(word).text, *parser->at == '(' ? "" : "; put text in quotes");
}
