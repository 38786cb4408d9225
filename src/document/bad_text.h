/* Finds the text that is not UTF-8 in a document. Servers store such text, and BSON can hold it. */
#ifndef DOCUMENT_BAD_TEXT_H
#define DOCUMENT_BAD_TEXT_H

#include "base/buffer.h"
#include "document/value.h"

/* If a field's name or text is not UTF-8, this appends the first such field's dotted path, with
 * array positions, and returns true. */
bool bad_text_find(struct buffer *path, struct span document);

#endif
