/* A whole document as output, in a style that reads back as the same document. */
#ifndef DOCUMENT_STYLE_H
#define DOCUMENT_STYLE_H

#include "base/buffer.h"
#include "document/value.h"

enum output_style { OUTPUT_JSONL, OUTPUT_CANONICAL, OUTPUT_SHELL, OUTPUT_BSON };

/* Appends the document, and in text a newline. It fails, and appends nothing, if the text would be
 * read back as something else. `has_bad_text` may err towards true. */
bool style_append(struct buffer *out, struct span document, bool has_bad_text,
                  enum output_style style, struct failure *failure);

#endif
