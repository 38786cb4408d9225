/* BSON values as text on one line, with no control character in it. Nothing here keeps any state,
 * so threads may print at once. */
#ifndef DOCUMENT_TEXT_PRINTER_H
#define DOCUMENT_TEXT_PRINTER_H

#include "base/buffer.h"
#include "document/value.h"

enum syntax {
    /* Relaxed Extended JSON, but a long is wrapped where a bare number would lose its type, or its
     * value in a reader that has only doubles. */
    SYNTAX_RELAXED,
    SYNTAX_CANONICAL,
    SYNTAX_SHELL, /* as mongosh reads it */
    SYNTAX_SERVER /* as MongoDB's error messages show a value */
};

/* Appends the text. Returns false if a subdocument has a field such as $oid, so that the text would
 * be read back as another value. Bytes of a string or a name that are not UTF-8 become U+FFFD, so
 * a caller that must lose nothing refuses them first. */
bool printer_add_value(struct buffer *out, struct value value, enum syntax syntax);

/* Appends a JSON string. Bytes that are not UTF-8 become U+FFFD. */
void printer_add_json_string(struct buffer *out, struct span text);

/* The start of a value in shell syntax, for use within one expression. */
struct value_excerpt {
    char text[160];
};
struct value_excerpt value_excerpt(struct value value);

#endif
