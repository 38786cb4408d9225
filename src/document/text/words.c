/* Values that start with a word: constants, and Python's zones, flags and named arguments. */
#include "base/utf8.h"
#include "document/text/grammar.h"

#include <math.h>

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
        if (span_starts_with(grammar_rest(parser), spellings[i])) {
            parser->at += strlen(spellings[i]);
            return BSON_TYPE_NULL;
        }
    }
    /* PyMongo 3 prints its own UTC with only an address. */
    if (span_starts_with(grammar_rest(parser), "=<bson.tz_util.FixedOffset object at ")) {
        parser->at += strcspn(parser->at, ">\n");
        return grammar_pass_mark(parser, ">") ? BSON_TYPE_NULL : TYPE_MISSING;
    }
    parser->at += strcspn(parser->at, "\n"); /* a spelling may be cut off by the window's end */
    return GRAMMAR_BAD_SYNTAX(parser, start,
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
            return GRAMMAR_BAD_SYNTAX(parser, word.data, "unknown flag '%s'",
                                      utf8_excerpt(word).text);
        flags |= 2 << i;
        if (*parser->at != '|')
            return build_integer(&parser->out, flags);
        word.data = ++parser->at;
        word.length = span_run(grammar_rest(parser), grammar_is_word_character);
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
    {NAME("NaN"), BSON_TYPE_DOUBLE, NAN},
    {NAME("Infinity"), BSON_TYPE_DOUBLE, INFINITY},
    {NAME("+Infinity"), BSON_TYPE_DOUBLE, INFINITY},
    {NAME("-Infinity"), BSON_TYPE_DOUBLE, -INFINITY},
#define JSON_CONSTANTS 7 /* with those that mongoexport and Python put in their JSON */
    {NAME("True"), BSON_TYPE_BOOL, 1},
    {NAME("False"), BSON_TYPE_BOOL, 0},
    {NAME("None"), BSON_TYPE_NULL, 0},
    {NAME("undefined"), BSON_TYPE_UNDEFINED, 0},
    {NAME("MinKey"), BSON_TYPE_MINKEY, 0},
    {NAME("MaxKey"), BSON_TYPE_MAXKEY, 0},
    {NAME("nan"), BSON_TYPE_DOUBLE, NAN},
    {NAME("inf"), BSON_TYPE_DOUBLE, INFINITY},
    {NAME("-inf"), BSON_TYPE_DOUBLE, -INFINITY},
};

static bson_type_t put_constant(struct parser *parser, const struct constant *constant)
{
    if (constant->type == BSON_TYPE_BOOL)
        buffer_add_byte(&parser->out, constant->number != 0);
    else if (constant->type == BSON_TYPE_DOUBLE)
        build_double(&parser->out, constant->number);
    else if (constant->type >= BSON_TYPE_MAXKEY && span_starts_with(grammar_rest(parser), "()"))
        parser->at += 2;
    return constant->type;
}

static struct span take_word(struct parser *parser)
{
    const char *start = parser->at;
    parser->at += *start == '-' || *start == '+';
    parser->at += span_run(grammar_rest(parser), grammar_is_word_character);
    return span_between(start, parser->at);
}

/* Python's SON([('a', 1)]), which newer versions print as SON({'a': 1}). */
static bson_type_t read_ordered_dict(struct parser *parser)
{
    static const struct grammar_pair_syntax tuples = {"(", ",", ")", ']'};
    parser->looks_like_python = true;
    if (!grammar_pass_mark(parser, "("))
        return TYPE_MISSING;
    bson_type_t type;
    if (*parser->at == '{') {
        type = grammar_read_value(parser);
    } else {
        if (!grammar_pass_mark(parser, "["))
            return TYPE_MISSING;
        type = grammar_read_pairs(parser, &tuples);
        parser->at += type != TYPE_MISSING;
    }
    return type && grammar_pass_mark(parser, ")") ? type : TYPE_MISSING;
}

/* The rest of a call's arguments, from the first that has a name. */
static bson_type_t read_named_arguments(struct parser *parser, struct span first_name)
{
    static const struct grammar_pair_syntax keywords = {"", "=", "", ')'};
    parser->at = first_name.data;
    return grammar_read_pairs(parser, &keywords);
}

static bson_type_t refuse_word(struct parser *parser, struct span word)
{
    bool names_a_class =
        span_is(word, "Object") || span_is(word, "Array") || call_find_constructor(word);
    if (*parser->at == ']' && names_a_class)
        return GRAMMAR_BAD_SYNTAX(
            parser, word.data, "the shell printed only [%s] here; export with mongoexport instead",
            utf8_excerpt(word).text);
    if (span_is(word, "Invalid") && span_starts_with(grammar_rest(parser), " Date"))
        return GRAMMAR_BAD_SYNTAX(
            parser, word.data,
            "the shell could not print this date; export with mongoexport instead");
    if (*parser->at == '(')
        return GRAMMAR_BAD_SYNTAX(parser, word.data, "unknown type '%s'", utf8_excerpt(word).text);
    return GRAMMAR_BAD_SYNTAX(parser, word.data, "unknown word '%s'; put text in quotes",
                              utf8_excerpt(word).text);
}

bson_type_t word_read(struct parser *parser)
{
    char first = *parser->at;
    if (first == '.' || (first != '-' && first != '+' && !grammar_is_word_character(first)))
        return grammar_expected(parser, "a value");
    bool lenient = parser->dialect == ANY_DIALECT;
    struct span word = take_word(parser);
    if (*parser->at == '=' && parser->depth > 0 && parser->depth == parser->keyword_depth)
        return read_named_arguments(parser, word);
    if (lenient && span_is(word, "new")) {
        grammar_pass_blanks(parser);
        word = take_word(parser);
    }

    for (size_t i = 0; i < (lenient ? COUNT_OF(constants) : JSON_CONSTANTS); i++) {
        if (span_equal(word, constants[i].name))
            return put_constant(parser, &constants[i]);
    }
    if (!lenient)
        return refuse_word(parser, word);

    const struct call_constructor *constructor =
        *parser->at == '(' ? call_find_constructor(word) : NULL;
    if (constructor)
        return call_read(parser, constructor);
    if (span_is(word, "SON") || span_is(word, "OrderedDict"))
        return read_ordered_dict(parser);
    if (span_is(word, "tzinfo"))
        return read_tzinfo(parser);
    if (span_starts_with(word, "re."))
        return read_python_flags(parser, word);
    return refuse_word(parser, word);
}
