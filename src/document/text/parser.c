/* Objects and arrays. Values are written as BSON while they are read, with no tree between. */
#include "base/utf8.h"
#include "document/text/grammar.h"

#include "document/validate.h"

/* Extended JSON needs up to this many levels to spell one value. */
#define WRAPPER_DEPTH 3
/* The text of binary data is held for a moment before it shrinks, to as little as half. */
#define MAX_OUTPUT (2 * MAX_DOCUMENT_SIZE + 1024)
#define FEW_NAMES 24

const char *parser_skip_blanks(const char *at, const char *end)
{
    for (;;) {
        while (ascii_is_space(*at))
            at++;
        if (at[0] != '/' || (at[1] != '/' && at[1] != '*'))
            return at;
        /* Both searches stop at the NUL after the text. A comment that reaches it is incomplete. */
        bool is_block = at[1] == '*';
        const char *found = is_block ? strstr(at + 2, "*/") : strpbrk(at + 2, "\r\n");
        if (!found || found >= end)
            return at;
        at = found + (is_block ? 2 : 1);
    }
}

bson_type_t grammar_expected(struct parser *parser, const char *what)
{
    struct span rest = grammar_rest(parser);
    if (span_starts_with(rest, "//") || span_starts_with(rest, "/*")) {
        parser->at += strlen(rest.data);
        return GRAMMAR_BAD_SYNTAX(parser, rest.data, "the text is cut off within a comment");
    }
    if (rest.length == 0)
        return GRAMMAR_BAD_SYNTAX(parser, rest.data, "the text is cut off where %s should be",
                                  what);
    if (rest.data[0] == '\0')
        return GRAMMAR_BAD_SYNTAX(parser, rest.data, NUL_ADVICE);
    if (span_starts_with(rest, "..."))
        return GRAMMAR_BAD_SYNTAX(
            parser, rest.data,
            "the shell left something out here; export with mongoexport instead");

    size_t line = strcspn(rest.data, "\r\n");
    rest.length = line < 20 ? line : 20;
    return GRAMMAR_BAD_SYNTAX(parser, rest.data, "expected %s, but found '%s'", what,
                              utf8_excerpt(rest).text);
}

struct span grammar_take_back(struct parser *parser, size_t start)
{
    parser->scratch.length = 0;
    buffer_add_span(&parser->scratch, buffer_since(&parser->out, start));
    parser->out.length = start;
    return buffer_span(&parser->scratch);
}

static bool check_size(struct parser *parser)
{
    if (parser->out.length - parser->origin > MAX_OUTPUT)
        return GRAMMAR_PAST_LIMIT(parser, TOO_LARGE);
    return true;
}

static inline bool descend(struct parser *parser)
{
    if (++parser->depth > MAX_DEPTH + WRAPPER_DEPTH)
        return GRAMMAR_PAST_LIMIT(parser, TOO_DEEP);
    if (parser->depth > parser->deepest)
        parser->deepest = parser->depth;
    return true;
}

/* Steps over an opening mark. */
static bool enter(struct parser *parser)
{
    if (!descend(parser))
        return false;
    parser->at++;
    grammar_pass_blanks(parser);
    return true;
}

static bool leave(struct parser *parser, size_t start)
{
    parser->depth--;
    parser->at++;
    build_end_document(&parser->out, start);
    return check_size(parser);
}

/* Reads a member's value, and steps to the next member or the closing mark. */
static inline bool read_member(struct parser *parser, size_t field, char closing)
{
    bson_type_t type = grammar_read_value(parser);
    if (!type || !check_size(parser))
        return false;
    build_set_type(&parser->out, field, type);

    grammar_pass_blanks(parser);
    if (*parser->at == closing)
        return true;
    if (*parser->at != ',')
        return grammar_expected(parser, closing == '}'   ? "',' or '}'"
                                        : closing == ']' ? "',' or ']'"
                                                         : "',' or ')'");
    parser->at++;
    grammar_pass_blanks(parser);
    if (*parser->at == closing && parser->dialect == JSON_ONLY)
        return grammar_expected(parser, "a value");
    return true;
}

bson_type_t grammar_read_list(struct parser *parser, char closing)
{
    size_t start = build_begin(&parser->out);
    if (!enter(parser))
        return TYPE_MISSING;
    for (size_t index = 0; *parser->at != closing; index++) {
        if (!read_member(parser, build_index(&parser->out, TYPE_MISSING, index), closing))
            return TYPE_MISSING;
    }
    return leave(parser, start) ? BSON_TYPE_ARRAY : TYPE_MISSING;
}

static bool read_name(struct parser *parser)
{
    const char *start = parser->at;
    if (*start == '"' || (parser->dialect == ANY_DIALECT && literal_starts_string(parser))) {
        size_t offset = parser->out.length;
        parser->looks_like_python |= *start == '\'' || *start == 'u';
        if (!literal_read_quoted(parser))
            return false;
        /* Only an escape can give a NUL, and escapes make the text longer than the name. */
        struct span name = buffer_since(&parser->out, offset);
        if ((size_t)(parser->at - start) != name.length + 2 && span_has(name, '\0'))
            return GRAMMAR_BAD_VALUE(parser, "a field's name cannot hold a NUL");
        return true;
    }

    struct span name = {start, span_run(grammar_rest(parser), grammar_is_word_character)};
    if (name.length == 0 || *start == '.' || parser->dialect == JSON_ONLY)
        return grammar_expected(parser, "a field's name");
    parser->at += name.length;
    buffer_add_span(&parser->out, name);
    if (!utf8_is_valid(name))
        return GRAMMAR_BAD_SYNTAX(parser, start, "a field's name is not UTF-8");
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return span_compare(*(const struct span *)a, *(const struct span *)b);
}

/* Readers differ on which of two equal names counts, so neither is guessed. */
bool grammar_check_names(struct parser *parser, struct span object)
{
    parser->names.count = 0;
    struct cursor field;
    for (cursor_start(&field, object); cursor_next(&field);)
        array_push(&parser->names, field.name);

    const struct span *names = parser->names.items;
    size_t count = parser->names.count;
    bool is_sorted = count > FEW_NAMES;
    if (is_sorted)
        array_sort(&parser->names, compare_names);
    for (size_t i = 1; i < count; i++) {
        for (size_t j = is_sorted ? i - 1 : 0; j < i; j++) {
            if (span_equal(names[i], names[j]))
                return GRAMMAR_BAD_VALUE(parser, "the field '%s' occurs twice",
                                         utf8_excerpt(names[i]).text);
        }
    }
    return true;
}

/* Writes a field's type, to be set later, and its name. */
static bool begin_field(struct parser *parser)
{
    buffer_add_byte(&parser->out, TYPE_MISSING);
    if (!read_name(parser))
        return false;
    buffer_add_byte(&parser->out, 0);
    return check_size(parser);
}

static bool pass_colon(struct parser *parser)
{
    grammar_pass_blanks(parser);
    if (*parser->at != ':')
        return grammar_expected(parser, "':'");
    parser->at++;
    grammar_pass_blanks(parser);
    return true;
}

static bson_type_t read_object(struct parser *parser, bool may_be_wrapper)
{
    size_t start = build_begin(&parser->out);
    bool has_dollar = false;
    if (!enter(parser))
        return TYPE_MISSING;
    while (*parser->at != '}') {
        size_t field = parser->out.length;
        if (!begin_field(parser) || !pass_colon(parser) || !read_member(parser, field, '}'))
            return TYPE_MISSING;
        has_dollar |= parser->out.data[field + 1] == '$';
    }
    if (!leave(parser, start) || !grammar_check_names(parser, buffer_since(&parser->out, start)))
        return TYPE_MISSING;
    return has_dollar && may_be_wrapper ? wrapper_unwrap(parser, start) : BSON_TYPE_DOCUMENT;
}

bool grammar_pass_mark(struct parser *parser, const char *mark)
{
    grammar_pass_blanks(parser);
    if (!span_starts_with(grammar_rest(parser), mark))
        return grammar_expected(parser, mark);
    parser->at += strlen(mark);
    grammar_pass_blanks(parser);
    return true;
}

static bool read_pair(struct parser *parser, const struct grammar_pair_syntax *syntax)
{
    size_t field = parser->out.length;
    if (!grammar_pass_mark(parser, syntax->before) || !begin_field(parser) ||
        !grammar_pass_mark(parser, syntax->between))
        return false;

    bson_type_t type = grammar_read_value(parser);
    if (!type || !check_size(parser) || !grammar_pass_mark(parser, syntax->after))
        return false;
    build_set_type(&parser->out, field, type);
    return *parser->at == syntax->closing || grammar_pass_mark(parser, ",");
}

bson_type_t grammar_read_pairs(struct parser *parser, const struct grammar_pair_syntax *syntax)
{
    size_t start = build_begin(&parser->out);
    if (!descend(parser))
        return TYPE_MISSING;
    while (*parser->at != syntax->closing) {
        if (!read_pair(parser, syntax))
            return TYPE_MISSING;
    }
    parser->depth--;
    build_end_document(&parser->out, start);
    if (!check_size(parser) || !grammar_check_names(parser, buffer_since(&parser->out, start)))
        return TYPE_MISSING;
    return BSON_TYPE_DOCUMENT;
}

/* Node labels an object that has no prototype. */
static bson_type_t read_labelled(struct parser *parser)
{
    static const char label[] = "[Object: null prototype] {";
    if (parser->dialect == JSON_ONLY || !span_starts_with(grammar_rest(parser), label))
        return grammar_read_list(parser, ']');
    parser->at += strlen(label) - 1;
    return read_object(parser, true);
}

static inline bson_type_t dispatch(struct parser *parser)
{
    bson_type_t type;
    char first = *parser->at;
    if (first == '"')
        return literal_read_string(parser);
    if (first == '{')
        return wrapper_read_compact(parser, &type) ? type : read_object(parser, true);
    if (ascii_is_digit(first) || first == '-')
        return literal_read_number(parser);
    if (first == '[')
        return parser->at[1] == 'O' ? read_labelled(parser) : grammar_read_list(parser, ']');
    if (parser->dialect == JSON_ONLY)
        return word_read(parser);
    if (first == '<')
        return literal_read_node_buffer(parser);
    if (first == '+' && ascii_is_digit(parser->at[1]))
        return literal_read_bare_date(parser);
    if (first == '(' || literal_starts_string(parser))
        return literal_read_string(parser);
    if (first == '/' && parser->at[1] != '/' && parser->at[1] != '*')
        return literal_read_regex(parser);
    return word_read(parser);
}

bson_type_t grammar_read_value(struct parser *parser)
{
    const char *start = parser->at;
    bson_type_t type = dispatch(parser);
    if (!type && !parser->fault_at)
        parser->fault_at = start;
    return type;
}

static void begin(struct parser *parser, struct span text, enum dialect dialect,
                  struct failure *failure)
{
    parser->origin = parser->out.length;
    parser->at = text.data;
    parser->end = span_end(text);
    parser->dialect = dialect;
    parser->failure = failure;
    parser->depth = parser->deepest = parser->keyword_depth = 0;
    parser->looks_like_python = false;
}

/* Checks the limits exactly, now that wrappers have given back their bytes and levels. */
static bool check_limits(struct parser *parser, struct value value)
{
    if (!check_size(parser))
        return false;
    if (!value_is_container(value) ||
        (parser->deepest <= MAX_DEPTH && value.bytes.length <= MAX_DOCUMENT_SIZE))
        return true;
    parser->fault = FAULT_VALUE;
    parser->fault_at = NULL;
    return document_validate(value.bytes, parser->failure);
}

static bool finish(struct parser *parser, struct value value, struct span text)
{
    if (value.type && check_limits(parser, value))
        return true;
    if (!parser->fault_at)
        parser->fault_at = text.data;
    return false;
}

bool parser_read_value(struct parser *parser, struct value *value, struct span text,
                       enum dialect dialect, struct failure *failure)
{
    parser->out.length = 0;
    begin(parser, text, dialect, failure);
    value->type = grammar_read_value(parser);
    value->bytes = buffer_span(&parser->out);
    return finish(parser, *value, text);
}

static bool append_document(struct parser *parser, struct span text, struct failure *failure)
{
    begin(parser, text, ANY_DIALECT, failure);
    bson_type_t type = BSON_TYPE_DOCUMENT;
    if (!quick_read_document(parser)) {
        parser->out.length = parser->origin;
        begin(parser, text, ANY_DIALECT, failure);
        type = *parser->at == '{' ? read_object(parser, false)
                                  : grammar_expected(parser, "a document");
    }
    return finish(parser, (struct value){type, buffer_since(&parser->out, parser->origin)}, text);
}

bool parser_read_document(struct parser *parser, struct span *document, struct span text,
                          struct failure *failure)
{
    parser->out.length = 0;
    bool parsed = append_document(parser, text, failure);
    *document = buffer_span(&parser->out);
    return parsed;
}

bool parser_append_document(struct parser *parser, struct buffer *out, struct span text,
                            struct failure *failure)
{
    struct buffer own = parser->out;
    parser->out = *out;
    bool parsed = append_document(parser, text, failure);
    if (!parsed)
        parser->out.length = parser->origin;
    *out = parser->out;
    parser->out = own;
    return parsed;
}

bool parser_read_wrapper(struct parser *parser, struct value *value, struct span object,
                         struct failure *failure)
{
    parser->out.length = 0;
    begin(parser, object, JSON_ONLY, failure);
    buffer_add_span(&parser->out, object);
    value->type = check_size(parser) ? wrapper_unwrap(parser, 0) : TYPE_MISSING;
    value->bytes = buffer_span(&parser->out);
    return value->type && check_size(parser);
}

void parser_free(struct parser *parser)
{
    buffer_free(&parser->out);
    array_free(&parser->names);
    buffer_free(&parser->scratch);
    free(parser->shapes);
    parser->shapes = NULL;
}
