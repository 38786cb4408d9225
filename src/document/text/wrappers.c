/* Extended JSON: the objects that stand for values which JSON lacks. */
#include "document/text/blocks.h"
#include "document/text/grammar.h"

/* What a converter gets: the wrapper's own field, and the object, which may have a second one. */
struct wrapped {
    const struct wrapper *wrapper;
    struct value value;
    struct span object;
};

struct wrapper {
    const char *name;
    const char *needs;
    typed_converter *from_text; /* if it may wrap just a string */
    bson_type_t (*from_other)(struct parser *parser, const struct wrapped *wrapped);
    bool may_have_second_field;
};

static bson_type_t misshapen(struct parser *parser, const struct wrapper *wrapper)
{
    return GRAMMAR_BAD_VALUE(parser, "%s needs %s, and no other field beside it", wrapper->name,
                             wrapper->needs);
}

/* Whether `object` has these two fields and no other. */
static bool get_pair(struct value pair[2], struct value object, const char *first,
                     const char *second)
{
    if (object.type != BSON_TYPE_DOCUMENT || document_count(object.bytes) != 2)
        return false;
    pair[0] = document_get(object.bytes, span_of(first));
    pair[1] = document_get(object.bytes, span_of(second));
    return pair[0].type && pair[1].type;
}

static bool get_strings(struct span texts[2], struct value object, const char *first,
                        const char *second)
{
    struct value pair[2];
    if (!get_pair(pair, object, first, second) || pair[0].type != BSON_TYPE_UTF8 ||
        pair[1].type != BSON_TYPE_UTF8)
        return false;
    texts[0] = value_text(pair[0]);
    texts[1] = value_text(pair[1]);
    return true;
}

/* {"$numberLong": ...} is a long by now. mongoexport before 4.2 wrote a bare integer. */
static bson_type_t unwrap_date(struct parser *parser, const struct wrapped *wrapped)
{
    if (!value_is_integer(wrapped->value))
        return misshapen(parser, wrapped->wrapper);
    build_le64(&parser->out, (uint64_t)value_integer(wrapped->value));
    return BSON_TYPE_DATE_TIME;
}

static bson_type_t unwrap_binary(struct parser *parser, const struct wrapped *wrapped)
{
    struct span texts[2];
    bool has_strings =
        document_count(wrapped->object) == 1
            ? get_strings(texts, wrapped->value, "base64", "subType")
            : get_strings(texts, document_value(wrapped->object), "$binary", "$type");
    if (!has_strings || texts[1].length - 1 > 1 ||
        span_run(texts[1], ascii_is_hex) < texts[1].length)
        return misshapen(parser, wrapped->wrapper);
    return typed_binary(parser, strtol(texts[1].data, NULL, 16), texts[0], false);
}

static bson_type_t unwrap_code(struct parser *parser, const struct wrapped *wrapped)
{
    struct value scope = document_get(wrapped->object, SPAN("$scope"));
    if (wrapped->value.type != BSON_TYPE_UTF8 || scope.type != BSON_TYPE_DOCUMENT)
        return misshapen(parser, wrapped->wrapper);
    return typed_code_with_scope(parser, value_text(wrapped->value), scope.bytes);
}

static bson_type_t unwrap_timestamp(struct parser *parser, const struct wrapped *wrapped)
{
    struct value pair[2];
    return get_pair(pair, wrapped->value, "t", "i") ? typed_timestamp(parser, pair[0], pair[1])
                                                    : misshapen(parser, wrapped->wrapper);
}

static bson_type_t unwrap_regex(struct parser *parser, const struct wrapped *wrapped)
{
    struct span texts[2];
    return get_strings(texts, wrapped->value, "pattern", "options")
               ? typed_regex(parser, texts[0], texts[1])
               : misshapen(parser, wrapped->wrapper);
}

static bson_type_t unwrap_dbpointer(struct parser *parser, const struct wrapped *wrapped)
{
    struct value pair[2];
    return get_pair(pair, wrapped->value, "$ref", "$id") ? typed_dbpointer(parser, pair[0], pair[1])
                                                         : misshapen(parser, wrapped->wrapper);
}

static bson_type_t unwrap_extreme(struct parser *parser, const struct wrapped *wrapped)
{
    if (!value_is_integer(wrapped->value) || value_integer(wrapped->value) != 1)
        return misshapen(parser, wrapped->wrapper);
    return strcmp(wrapped->wrapper->name, "$minKey") == 0 ? BSON_TYPE_MINKEY : BSON_TYPE_MAXKEY;
}

static bson_type_t unwrap_undefined(struct parser *parser, const struct wrapped *wrapped)
{
    return wrapped->value.type == BSON_TYPE_BOOL && wrapped->value.bytes.data[0]
               ? BSON_TYPE_UNDEFINED
               : misshapen(parser, wrapped->wrapper);
}

/* The commonest come first. */
static const struct wrapper wrappers[] = {
    {"$oid", "a string of 24 hex digits", typed_objectid, NULL, false},
    {"$date", "an ISO 8601 string, a $numberLong or an integer", typed_date, unwrap_date, false},
    {"$numberInt", "a string", typed_int32, NULL, false},
    {"$numberLong", "a string", typed_int64, NULL, false},
    {"$numberDouble", "a string", typed_double, NULL, false},
    {"$numberDecimal", "a string", typed_decimal, NULL, false},
    {"$binary", "the strings base64 and subType", NULL, unwrap_binary, true},
    {"$uuid", "a string", typed_uuid, NULL, false},
    {"$timestamp", "the numbers t and i", NULL, unwrap_timestamp, false},
    {"$regularExpression", "the strings pattern and options", NULL, unwrap_regex, false},
    {"$code", "a string, perhaps with an object as $scope", typed_code, unwrap_code, true},
    {"$symbol", "a string", typed_symbol, NULL, false},
    {"$dbPointer", "a $ref and an $id", NULL, unwrap_dbpointer, false},
    {"$minKey", "the number 1", NULL, unwrap_extreme, false},
    {"$maxKey", "the number 1", NULL, unwrap_extreme, false},
    {"$undefined", "true", NULL, unwrap_undefined, false},
};

static const struct wrapper *find_wrapper(struct span name)
{
    if (name.length < 2 || name.data[0] != '$')
        return NULL;
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        if (wrappers[i].name[1] == name.data[1] && span_is(name, wrappers[i].name))
            return &wrappers[i];
    }
    return NULL;
}

bool parser_is_wrapper_name(struct span name)
{
    return find_wrapper(name) != NULL;
}

bool wrapper_read_compact(struct parser *parser, bson_type_t *type)
{
    if (memcmp(parser->at, "{\"$", 3) != 0)
        return false;
    struct span name = {parser->at + 2, block_plain_run(parser->at + 2, '"')};
    if (memcmp(span_end(name), "\":\"", 3) != 0)
        return false;
    struct span text = {span_end(name) + 3, block_plain_run(span_end(name) + 3, '"')};
    const struct wrapper *wrapper = find_wrapper(name);
    if (memcmp(span_end(text), "\"}", 2) != 0 || !wrapper || !wrapper->from_text)
        return false;
    parser->at = span_end(text) + 2;
    *type = wrapper->from_text(parser, text);
    return true;
}

bson_type_t wrapper_unwrap(struct parser *parser, size_t start)
{
    struct wrapped wrapped = {0};
    size_t field_count = 0;
    struct cursor field;
    for (cursor_start(&field, buffer_since(&parser->out, start)); cursor_next(&field);
         field_count++)
        wrapped.wrapper = wrapped.wrapper ? wrapped.wrapper : find_wrapper(field.name);
    const struct wrapper *wrapper = wrapped.wrapper;
    if (!wrapper)
        return BSON_TYPE_DOCUMENT; /* a DBRef, or an operator */

    wrapped.object = grammar_take_back(parser, start);
    wrapped.value = document_get(wrapped.object, span_of(wrapper->name));
    if (field_count == 1 && wrapper->from_text && wrapped.value.type == BSON_TYPE_UTF8)
        return wrapper->from_text(parser, value_text(wrapped.value));
    if (!wrapper->from_other || field_count > (wrapper->may_have_second_field ? 2 : 1))
        return misshapen(parser, wrapper);
    return wrapper->from_other(parser, &wrapped);
}
