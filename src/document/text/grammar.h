/* What the parser's files share. A function that returns a type has appended a value of that type
 * to the parser's output, or else has failed and returns TYPE_MISSING. */
#ifndef DOCUMENT_TEXT_GRAMMAR_H
#define DOCUMENT_TEXT_GRAMMAR_H

#include "document/builder.h"
#include "document/text/parser.h"

#define BAD_SYNTAX(parser, where, ...)                                                             \
    (failure_set((parser)->failure, 0, __VA_ARGS__), (parser)->fault_at = (where),                 \
     (parser)->fault = FAULT_SYNTAX, TYPE_MISSING)

/* Its place is filled in by whoever knows where the value began. */
#define BAD_VALUE(parser, ...)                                                                     \
    (failure_set((parser)->failure, 0, __VA_ARGS__), (parser)->fault_at = NULL,                    \
     (parser)->fault = FAULT_VALUE, TYPE_MISSING)

/* parser.c: structure */
bson_type_t read_value(struct parser *parser);
bson_type_t expected(struct parser *parser, const char *what);
/* Reads values up to the closing mark, as an array. */
bson_type_t read_list(struct parser *parser, char closing);
/* Steps over `mark` and the blanks around it. */
bool pass_mark(struct parser *parser, const char *mark);

/* How Python spells the fields of something other than a dict. */
struct pair_syntax {
    const char *before, *between, *after;
    char closing;
};
/* Reads names and values as a document, and stops at the closing mark. */
bson_type_t read_pairs(struct parser *parser, const struct pair_syntax *syntax);

/* Moves the output from `start` on to the scratch buffer, to be rewritten as a typed value. */
bool take_back(struct parser *parser, size_t start, struct span *bytes);

static inline void pass_blanks(struct parser *parser)
{
    if (*parser->at <= ' ' || *parser->at == '/') {
        bool has_comments = parser->dialect == ANY_DIALECT;
        if (has_comments)
            parser->at = skip_blanks(parser->at, parser->end);
        while (!has_comments && ascii_is_space(*parser->at))
            parser->at++;
    }
}

static inline bool is_word_character(char c)
{
    return ascii_is_alnum(c) || c == '_' || c == '$' || c == '.' || (c & 0x80);
}

static inline struct span rest_of(const struct parser *parser)
{
    return span_between(parser->at, parser->end);
}

/* literals.c: strings, numbers and regular expressions */
bool starts_string(const struct parser *parser);
/* Appends the characters of one quoted text, with no length or terminator. */
bool read_quoted(struct parser *parser);
bson_type_t read_string(struct parser *parser);
bson_type_t read_number(struct parser *parser);
bson_type_t read_regex(struct parser *parser);
/* Node's 2024-03-05T10:00:00.000Z and <Buffer 01 02>. */
bson_type_t read_bare_date(struct parser *parser);
bson_type_t read_node_buffer(struct parser *parser);

/* How many bytes come before a quote, a backslash, a control character or one above 127. */
static inline size_t plain_run(const char *text, char quote)
{
    /* Eight bytes at a time. Subtracting 1 sets the top bit of a zero byte; what it borrows can
     * only disturb later bytes. The NUL after the text ends the search. */
    const uint64_t ones = UINT64_C(0x0101010101010101);
    for (size_t length = 0;; length += 8) {
        uint64_t word = value_load64(text + length);
        uint64_t stops = ((word ^ ones * (uint8_t)quote) - ones) | ((word ^ ones * '\\') - ones) |
                         (word - ones * ' ') | word;
        stops &= ones * 0x80;
        if (stops)
            return length + (size_t)__builtin_ctzll(stops) / 8;
    }
}

/* The common case: a short text in double quotes with nothing to decode. It is copied at a fixed
 * size, which needs no call, to `gap` bytes past the output's end, and gets a NUL. Returns its
 * place, with `*length` set, or NULL if it is not such a text. */
static inline char *read_short_plain(struct parser *parser, size_t gap, size_t *length)
{
    const char *text = parser->at + 1;
    struct buffer *out = &parser->out;
    size_t count = plain_run(text, '"');
    if (text[count] != '"' || count > PARSER_LOOKAHEAD ||
        out->capacity - out->length <= gap + PARSER_LOOKAHEAD + 1)
        return NULL;
    char *room = out->data + out->length;
    out->length += gap + count + 1;
    parser->at = text + count + 1;
    memcpy(room + gap, text, PARSER_LOOKAHEAD);
    room[gap + count] = '\0';
    *length = count;
    return room;
}

/* typed.c: the values that Extended JSON and the shells both spell as text */
typedef bson_type_t text_converter(struct parser *parser, struct span text);
text_converter make_objectid, make_int32, make_int64, make_double, make_decimal, make_date,
    make_uuid, make_python_uuid, make_java_uuid, make_csharp_uuid, make_symbol, make_code;
bson_type_t make_binary(struct parser *parser, int64_t subtype, struct span text, bool is_hex);
bson_type_t make_regex(struct parser *parser, struct span pattern, struct span options);
bson_type_t make_javascript_regex(struct parser *parser, struct span pattern, struct span flags);
bson_type_t make_timestamp(struct parser *parser, struct value time, struct value increment);
bson_type_t make_code_with_scope(struct parser *parser, struct span code, struct span scope);
bson_type_t make_dbpointer(struct parser *parser, struct value name, struct value id);

/* wrappers.c: Extended JSON */
/* Reads a wrapper such as {"$oid":"..."} in one go. False if it is not spelt just so. */
bool read_compact_wrapper(struct parser *parser, bson_type_t *type);
/* Turns the object just written at `start` into the value that it stands for, if any. */
bson_type_t unwrap(struct parser *parser, size_t start);

/* vectors.c: binary data from a BSON array of numbers */
bson_type_t make_bytes(struct parser *parser, struct span numbers);
bson_type_t make_int8_vector(struct parser *parser, struct span numbers);
bson_type_t make_float32_vector(struct parser *parser, struct span numbers);
/* The last `padding` bits of the bytes are not part of the vector. */
bson_type_t make_bit_vector(struct parser *parser, struct span bytes, int64_t padding);

/* calls.c: constructors */
struct constructor;
/* NULL if there is none of that name. */
const struct constructor *find_constructor(struct span name);
/* Starts at the opening parenthesis. */
bson_type_t read_call(struct parser *parser, const struct constructor *constructor);

/* words.c: whatever starts with a word */
bson_type_t read_word(struct parser *parser);

#endif
