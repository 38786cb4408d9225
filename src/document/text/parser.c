/* Objects and arrays. Values are written as BSON while they are read, with no tree between. */
#include "base/utf8.h"
#include "document/text/grammar.h"

/* Extended JSON needs up to this many levels to spell one value. */
#define WRAPPER_DEPTH 3
/* The text of binary data is held for a moment before it shrinks, to as little as half. */
#define MAX_OUTPUT (2 * MAX_DOCUMENT_SIZE + 1024)
#define FEW_NAMES 24

/* Where a field's name lies in the output, which may move. */
union name_place {
    struct {
        size_t offset;
        size_t length;
    };
    struct span span;
};

const char *skip_blanks(const char *at, const char *end)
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

bson_type_t expected(struct parser *parser, const char *what)
{
    struct span rest = rest_of(parser);
    if (span_starts_with(rest, "//") || span_starts_with(rest, "/*")) {
        parser->at += strlen(rest.data);
        return BAD_SYNTAX(parser, rest.data, "the text is cut off within a comment");
    }
    if (rest.length == 0)
        return BAD_SYNTAX(parser, rest.data, "the text is cut off where %s should be", what);
    if (rest.data[0] == '\0')
        return BAD_SYNTAX(parser, rest.data, NUL_ADVICE);
    if (span_starts_with(rest, "..."))
        return BAD_SYNTAX(parser, rest.data,
                          "the shell left something out here; export with mongoexport instead");

    size_t line = strcspn(rest.data, "\r\n");
    rest.length = line < 20 ? line : 20;
    return BAD_SYNTAX(parser, rest.data, "expected %s, but found '%s'", what,
                      utf8_excerpt(rest).text);
}

bool take_back(struct parser *parser, size_t start, struct span *bytes)
{
    parser->scratch.length = 0;
    buffer_add_span(&parser->scratch, buffer_since(&parser->out, start));
    parser->out.length = start;
    *bytes = buffer_span(&parser->scratch);
    return !(parser->out.failed || parser->scratch.failed) || BAD_VALUE(parser, "out of memory");
}

static bool has_room(struct parser *parser)
{
    if (parser->out.length - parser->origin > MAX_OUTPUT)
        return BAD_VALUE(parser, TOO_LARGE);
    return !(parser->out.failed || parser->names.failed) || BAD_VALUE(parser, "out of memory");
}

static inline bool descend(struct parser *parser)
{
    if (++parser->depth > MAX_DEPTH + WRAPPER_DEPTH)
        return BAD_VALUE(parser, TOO_DEEP);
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
    pass_blanks(parser);
    return true;
}

static bool leave(struct parser *parser, size_t start)
{
    parser->depth--;
    parser->at++;
    build_end_document(&parser->out, start);
    return has_room(parser);
}

/* Reads a member's value, and steps to the next member or the closing mark. */
static inline bool read_member(struct parser *parser, size_t field, char closing)
{
    bson_type_t type = read_value(parser);
    if (!type || !has_room(parser))
        return false;
    build_set_type(&parser->out, field, type);

    pass_blanks(parser);
    if (*parser->at == closing)
        return true;
    if (*parser->at != ',')
        return expected(parser, closing == '}'   ? "',' or '}'"
                                : closing == ']' ? "',' or ']'"
                                                 : "',' or ')'");
    parser->at++;
    pass_blanks(parser);
    return *parser->at != closing || parser->dialect == ANY_DIALECT || expected(parser, "a value");
}

bson_type_t read_list(struct parser *parser, char closing)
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
    if (*start == '"' || (parser->dialect == ANY_DIALECT && starts_string(parser))) {
        size_t offset = parser->out.length;
        parser->looks_like_python |= *start == '\'' || *start == 'u';
        if (!read_quoted(parser))
            return false;
        /* Only an escape can give a NUL, and escapes make the text longer than the name. */
        struct span name = buffer_since(&parser->out, offset);
        return (size_t)(parser->at - start) == name.length + 2 || !span_has(name, '\0') ||
               BAD_VALUE(parser, "a field's name cannot hold a NUL");
    }

    struct span name = {start, span_run(rest_of(parser), is_word_character)};
    if (name.length == 0 || *start == '.' || parser->dialect == JSON_ONLY)
        return expected(parser, "a field's name");
    parser->at += name.length;
    buffer_add_span(&parser->out, name);
    return utf8_is_valid(name) || BAD_SYNTAX(parser, start, "a field's name is not UTF-8");
}

static int compare_names(const void *a, const void *b)
{
    return span_compare(((const union name_place *)a)->span, ((const union name_place *)b)->span);
}

/* Readers differ on which of two equal names counts, so neither is guessed. */
static bool check_names_differ(struct parser *parser, union name_place *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        names[i].span = (struct span){parser->out.data + names[i].offset, names[i].length};
    if (count > FEW_NAMES)
        qsort(names, count, sizeof *names, compare_names);

    for (size_t i = 1; i < count; i++) {
        struct span name = names[i].span;
        for (size_t j = count > FEW_NAMES ? i - 1 : 0; j < i; j++) {
            struct span other = names[j].span;
            if (name.length == other.length && *name.data == *other.data && span_equal(name, other))
                return BAD_VALUE(parser, "the field '%s' occurs twice", utf8_excerpt(name).text);
        }
    }
    return true;
}

/* Forgets the names of the object that has just ended. False if one occurs twice. */
static inline bool close_names(struct parser *parser, size_t first, bool may_repeat)
{
    size_t count = BUFFER_COUNT(parser->names, union name_place) - first;
    parser->names.length = first * sizeof(union name_place);
    if (!may_repeat || count < 2)
        return true;
    return check_names_differ(parser, BUFFER_ITEMS(parser->names, union name_place) + first, count);
}

/* What is known of an object's names without comparing them. */
struct name_sketch {
    uint64_t seen[4]; /* a bit for each name, by its length and its first and last bytes */
    bool may_repeat;
    bool has_dollar;
};

static inline void sketch_name(struct name_sketch *sketch, struct span name)
{
    uint8_t first = (uint8_t)name.data[0];
    uint8_t last = name.length ? (uint8_t)name.data[name.length - 1] : 0;
    uint8_t index = (uint8_t)(first * 31U + last * 7U + name.length * 67U);
    uint64_t bit = UINT64_C(1) << index % 64;
    sketch->may_repeat |= (sketch->seen[index / 64] & bit) != 0;
    sketch->seen[index / 64] |= bit;
    sketch->has_dollar |= first == '$';
}

/* Writes a field's type, to be set later, and its name. */
static inline bool begin_member(struct parser *parser, struct name_sketch *sketch)
{
    struct buffer *out = &parser->out;
    union name_place name = {.offset = out->length + 1};
    const char *quote = parser->at;
    if (*quote == '"' && read_short_plain(parser, 1, &name.length)) {
        sketch_name(sketch, (struct span){quote + 1, name.length});
    } else {
        buffer_add_byte(out, TYPE_MISSING);
        if (!read_name(parser))
            return false;
        name.length = out->length - name.offset;
        buffer_add_byte(out, 0);
        if (!has_room(parser))
            return false;
        sketch_name(sketch, (struct span){buffer_since(out, name.offset).data, name.length});
    }
    buffer_add(&parser->names, &name, sizeof name);

    pass_blanks(parser);
    if (*parser->at != ':')
        return expected(parser, "':'");
    parser->at++;
    pass_blanks(parser);
    return true;
}

static bson_type_t read_object(struct parser *parser, bool may_be_wrapper)
{
    size_t first_name = BUFFER_COUNT(parser->names, union name_place);
    size_t start = build_begin(&parser->out);
    struct name_sketch sketch = {0};
    if (!enter(parser))
        return TYPE_MISSING;
    while (*parser->at != '}') {
        size_t field = parser->out.length;
        if (!begin_member(parser, &sketch) || !read_member(parser, field, '}'))
            return TYPE_MISSING;
    }
    if (!leave(parser, start) || !close_names(parser, first_name, sketch.may_repeat))
        return TYPE_MISSING;
    return sketch.has_dollar && may_be_wrapper ? unwrap(parser, start) : BSON_TYPE_DOCUMENT;
}

bool pass_mark(struct parser *parser, const char *mark)
{
    pass_blanks(parser);
    if (!span_starts_with(rest_of(parser), mark))
        return expected(parser, mark);
    parser->at += strlen(mark);
    pass_blanks(parser);
    return true;
}

static bool read_pair(struct parser *parser, const struct pair_syntax *syntax)
{
    size_t field = parser->out.length;
    buffer_add_byte(&parser->out, TYPE_MISSING);
    if (!pass_mark(parser, syntax->before) || !read_name(parser))
        return false;
    union name_place name = {.offset = field + 1, .length = parser->out.length - field - 1};
    buffer_add(&parser->names, &name, sizeof name);
    buffer_add_byte(&parser->out, 0);
    if (!pass_mark(parser, syntax->between))
        return false;

    bson_type_t type = read_value(parser);
    if (!type || !has_room(parser) || !pass_mark(parser, syntax->after))
        return false;
    build_set_type(&parser->out, field, type);
    return *parser->at == syntax->closing || pass_mark(parser, ",");
}

bson_type_t read_pairs(struct parser *parser, const struct pair_syntax *syntax)
{
    size_t first_name = BUFFER_COUNT(parser->names, union name_place);
    size_t start = build_begin(&parser->out);
    if (!descend(parser))
        return TYPE_MISSING;
    while (*parser->at != syntax->closing) {
        if (!read_pair(parser, syntax))
            return TYPE_MISSING;
    }
    parser->depth--;
    build_end_document(&parser->out, start);
    if (!has_room(parser) || !close_names(parser, first_name, true))
        return TYPE_MISSING;
    return BSON_TYPE_DOCUMENT;
}

static inline bson_type_t read_double_quoted(struct parser *parser)
{
    const char *quote = parser->at;
    size_t start = parser->out.length;
    size_t length;
    if (read_short_plain(parser, LENGTH_SIZE, &length)) {
        build_set_length(&parser->out, start, length + 1);
        if (*parser->at == ',' || *parser->at == '}' || *parser->at == ']')
            return BSON_TYPE_UTF8;
        parser->at = quote; /* another piece may follow */
        parser->out.length = start;
    }
    return read_string(parser);
}

/* Node labels an object that has no prototype. */
static bson_type_t read_labelled(struct parser *parser)
{
    static const char label[] = "[Object: null prototype] {";
    if (parser->dialect == JSON_ONLY || !span_starts_with(rest_of(parser), label))
        return read_list(parser, ']');
    parser->at += strlen(label) - 1;
    return read_object(parser, true);
}

static inline bson_type_t dispatch(struct parser *parser)
{
    bson_type_t type;
    char first = *parser->at;
    if (first == '"')
        return read_double_quoted(parser);
    if (first == '{')
        return read_compact_wrapper(parser, &type) ? type : read_object(parser, true);
    if (ascii_is_digit(first) || first == '-')
        return read_number(parser);
    if (first == '[')
        return parser->at[1] == 'O' ? read_labelled(parser) : read_list(parser, ']');
    if (parser->dialect == JSON_ONLY)
        return read_word(parser);
    if (first == '<')
        return read_node_buffer(parser);
    if (first == '+' && ascii_is_digit(parser->at[1]))
        return read_bare_date(parser);
    if (first == '(' || starts_string(parser))
        return read_string(parser);
    if (first == '/' && parser->at[1] != '/' && parser->at[1] != '*')
        return read_regex(parser);
    return read_word(parser);
}

bson_type_t read_value(struct parser *parser)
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
    parser->names.length = 0;
    parser->at = text.data;
    parser->end = span_end(text);
    parser->dialect = dialect;
    parser->failure = failure;
    parser->depth = parser->deepest = parser->keyword_depth = 0;
    parser->looks_like_python = false;
}

/* Checks the limits exactly, now that wrappers have given back their bytes and levels. */
static bool finish(struct parser *parser, struct value value, struct span text)
{
    bool ok = value.type && has_room(parser);
    if (ok && value_is_container(value) &&
        (parser->deepest > MAX_DEPTH || value.bytes.length > MAX_DOCUMENT_SIZE)) {
        ok = document_validate(value.bytes, parser->failure);
        parser->fault = FAULT_VALUE;
        parser->fault_at = NULL;
    }
    if (!ok && (parser->out.failed || parser->names.failed || parser->scratch.failed))
        (void)failure_memory(parser->failure);
    if (!ok && !parser->fault_at)
        parser->fault_at = text.data;
    return ok;
}

bool parse_value(struct parser *parser, struct value *value, struct span text, enum dialect dialect,
                 struct failure *failure)
{
    parser->out.length = 0;
    begin(parser, text, dialect, failure);
    value->type = read_value(parser);
    value->bytes = buffer_span(&parser->out);
    return finish(parser, *value, text);
}

static bool append_document(struct parser *parser, struct span text, struct failure *failure)
{
    begin(parser, text, ANY_DIALECT, failure);
    bson_type_t type =
        *parser->at == '{' ? read_object(parser, false) : expected(parser, "a document");
    return finish(parser, (struct value){type, buffer_since(&parser->out, parser->origin)}, text);
}

bool parse_document(struct parser *parser, struct span *document, struct span text,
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

bool parse_wrapper(struct parser *parser, struct value *value, struct span object,
                   struct failure *failure)
{
    parser->out.length = 0;
    begin(parser, object, JSON_ONLY, failure);
    buffer_add_span(&parser->out, object);
    value->type = has_room(parser) ? unwrap(parser, 0) : TYPE_MISSING;
    value->bytes = buffer_span(&parser->out);
    return value->type && has_room(parser);
}

void parser_free(struct parser *parser)
{
    buffer_free(&parser->out);
    buffer_free(&parser->names);
    buffer_free(&parser->scratch);
}
