/* One parser for Extended JSON and for what the MongoDB shells and Python print. */
#ifndef DOCUMENT_TEXT_PARSER_H
#define DOCUMENT_TEXT_PARSER_H

#include "base/buffer.h"
#include "document/value.h"

enum dialect {
    ANY_DIALECT,
    JSON_ONLY /* with NaN and the infinities; for a text that may well be prose */
};

enum parse_fault {
    FAULT_SYNTAX, /* the text is not of the dialect */
    FAULT_VALUE   /* it is, but a value is bad or a limit is passed */
};

/* Start it as all zeros. It keeps its memory from one parse to the next. Parsers share nothing, so
 * each thread may have its own. */
struct parser {
    struct buffer out;    /* the value's bytes */
    const char *at;       /* how far it has read */
    const char *fault_at; /* after a failure */
    enum parse_fault fault;

    /* Private. */
    const char *end;
    size_t origin; /* where in `out` the value starts */
    enum dialect dialect;
    struct failure *failure;
    ARRAY(struct span) names;   /* of the object that is being checked */
    struct buffer scratch;      /* what is being turned into a typed value */
    struct quick_shape *shapes; /* see quick.c */
    int depth;
    int deepest;
    int keyword_depth; /* the level at which a call takes name=value, or 0 */
    bool looks_like_python;
};

/* The parser reads ahead a word at a time: this many bytes after the text must be readable, and the
 * first of them NUL. A failure this close to the end may only mean that the text is incomplete. */
#define PARSER_LOOKAHEAD 32

/* Parses the value at the start of `text`. The result lasts until the next parse. */
bool parser_read_value(struct parser *parser, struct value *value, struct span text,
                       enum dialect dialect, struct failure *failure);

/* The same for a text that starts with a brace and is a whole document, so that its own fields are
 * never taken for Extended JSON. */
bool parser_read_document(struct parser *parser, struct span *document, struct span text,
                          struct failure *failure);

/* Like parser_read_document, but the BSON is written straight onto the end of `out`. After a
 * failure, `out` has its former length. */
bool parser_append_document(struct parser *parser, struct buffer *out, struct span text,
                            struct failure *failure);

/* Gives the value that a BSON object stands for as Extended JSON, which may be the
 * object itself. */
bool parser_read_wrapper(struct parser *parser, struct value *value, struct span object,
                         struct failure *failure);

void parser_free(struct parser *parser);

/* Skips blanks and whole comments. */
const char *parser_skip_blanks(const char *at, const char *end);

/* Whether an object with this field would be read as Extended JSON. */
bool parser_is_wrapper_name(struct span name);

#endif
