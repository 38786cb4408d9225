/* Tells a JavaScript program, such as one that seeds a database, from data. */
#ifndef DOCUMENT_TEXT_SCRIPT_H
#define DOCUMENT_TEXT_SCRIPT_H

#include "base/span.h"

#define SCRIPT_ADVICE "this is a script, not data; run it with mongosh, and export what it stores"

/* Whether the text starts with a statement. It says no to what could well be a CSV header, such as
 * "use case,owner" or "db.size(MB)". A NUL must follow the text. */
bool script_starts(struct span text);

#endif
