/* What the parser's files share. A function that returns a type has appended a value of that type
 * to the parser's output, or else has failed and returns TYPE_MISSING. */
#ifndef DOCUMENT_TEXT_GRAMMAR_H
#define DOCUMENT_TEXT_GRAMMAR_H

#include "document/builder.h"
#include "document/text/parser.h"

/* These set the failure, and are TYPE_MISSING, which is also false. */
#define GRAMMAR_FAIL(parser, kind, which, where, ...)                                              \
    (failure_set((parser)->failure, (kind), __VA_ARGS__), (parser)->fault_at = (where),            \
     (parser)->fault = (which), TYPE_MISSING)
#define GRAMMAR_BAD_SYNTAX(parser, where, ...)                                                     \
    GRAMMAR_FAIL(parser, FAILURE_INPUT, FAULT_SYNTAX, where, __VA_ARGS__)
/* The place of these three is filled in by whoever knows where the value began. */
#define GRAMMAR_BAD_VALUE(parser, ...)                                                             \
    GRAMMAR_FAIL(parser, FAILURE_INPUT, FAULT_VALUE, NULL, __VA_ARGS__)
#define GRAMMAR_PAST_LIMIT(parser, message)                                                        \
    GRAMMAR_FAIL(parser, FAILURE_LIMIT, FAULT_VALUE, NULL, message)

/* quick.c: the commonest JSON */
/* Reads a whole document just as the general parser would. If it returns false, the document may
 * still be good, and the parser must be started afresh. */
bool quick_read_document(struct parser *parser);

/* parser.c: structure */
bson_type_t grammar_read_value(struct parser *parser);
/* Fails, saying that `what` should have come next. */
bson_type_t grammar_expected(struct parser *parser, const char *what);
/* Reads values up to the closing mark, as an array. */
bson_type_t grammar_read_list(struct parser *parser, char closing);
/* Steps over `mark` and the blanks around it. */
bool grammar_pass_mark(struct parser *parser, const char *mark);

/* Fails if a name occurs twice among the fields of a BSON object. */
bool grammar_check_names(struct parser *parser, struct span object);

/* How Python spells the fields of something other than a dict. */
struct grammar_pair_syntax {
    const char *before, *between, *after;
    char closing;
};
/* Reads names and values as a document, and stops at the closing mark. */
bson_type_t grammar_read_pairs(struct parser *parser, const struct grammar_pair_syntax *syntax);

/* Moves the output from `start` on to the scratch buffer, to be rewritten as a typed value. */
struct span grammar_take_back(struct parser *parser, size_t start);

static inline void grammar_pass_blanks(struct parser *parser)
{
    if (*parser->at <= ' ' || *parser->at == '/') {
        bool has_comments = parser->dialect == ANY_DIALECT;
        if (has_comments)
            parser->at = parser_skip_blanks(parser->at, parser->end);
        while (!has_comments && ascii_is_space(*parser->at))
            parser->at++;
    }
}

static inline bool grammar_is_word_character(char c)
{
    return ascii_is_alnum(c) || c == '_' || c == '$' || c == '.' || (c & 0x80);
}

static inline struct span grammar_rest(const struct parser *parser)
{
    return span_between(parser->at, parser->end);
}

/* literals.c: strings, numbers and regular expressions */
bool literal_starts_string(const struct parser *parser);
/* Appends the characters of one quoted text, with no length or terminator. */
bool literal_read_quoted(struct parser *parser);
bson_type_t literal_read_string(struct parser *parser);
bson_type_t literal_read_number(struct parser *parser);
bson_type_t literal_read_regex(struct parser *parser);
/* Node's 2024-03-05T10:00:00.000Z and <Buffer 01 02>. */
bson_type_t literal_read_bare_date(struct parser *parser);
bson_type_t literal_read_node_buffer(struct parser *parser);

/* typed.c: the values that Extended JSON and the shells both spell as text */
typedef bson_type_t typed_converter(struct parser *parser, struct span text);
typed_converter typed_objectid, typed_int32, typed_int64, typed_double, typed_decimal, typed_date,
    typed_uuid, typed_python_uuid, typed_java_uuid, typed_csharp_uuid, typed_symbol, typed_code;
bson_type_t typed_binary(struct parser *parser, int64_t subtype, struct span text, bool is_hex);
bson_type_t typed_regex(struct parser *parser, struct span pattern, struct span options);
bson_type_t typed_javascript_regex(struct parser *parser, struct span pattern, struct span flags);
bson_type_t typed_timestamp(struct parser *parser, struct value time, struct value increment);
bson_type_t typed_code_with_scope(struct parser *parser, struct span code, struct span scope);
bson_type_t typed_dbpointer(struct parser *parser, struct value name, struct value id);

/* wrappers.c: Extended JSON */
/* Reads a wrapper of one string, such as {"$uuid":"..."}, in one go. It returns false, having read
 * nothing, if the text has any other shape. */
bool wrapper_read_compact(struct parser *parser, bson_type_t *type);
/* Turns the object just written at `start` into the value that it stands for, if any. */
bson_type_t wrapper_unwrap(struct parser *parser, size_t start);

/* vectors.c: binary data from a BSON array of numbers */
bson_type_t vector_of_bytes(struct parser *parser, struct span numbers);
bson_type_t vector_of_int8(struct parser *parser, struct span numbers);
bson_type_t vector_of_float32(struct parser *parser, struct span numbers);
/* The last `padding` bits of the bytes are not part of the vector. */
bson_type_t vector_of_bits(struct parser *parser, struct span bytes, int64_t padding);

/* calls.c: constructors */
struct call_constructor;
/* Returns NULL if there is none of that name. */
const struct call_constructor *call_find_constructor(struct span name);
/* Starts at the opening parenthesis. */
bson_type_t call_read(struct parser *parser, const struct call_constructor *constructor);

/* words.c: whatever starts with a word */
bson_type_t word_read(struct parser *parser);

#endif
