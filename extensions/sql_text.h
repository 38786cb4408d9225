/* The text that both databases take for an id. */
#ifndef EXTENSIONS_SQL_TEXT_H
#define EXTENSIONS_SQL_TEXT_H

#include "base/span.h"

#include <objectid.h>

#define SQL_TEXT_RULE "24 hex digits, alone or as ObjectId(digits)"

/* The second form is how mongoexport writes an id in CSV. */
static inline bool read_sql_text(objectid_t *id, struct span text)
{
    if (span_drop_prefix(&text, "ObjectId(") && !span_drop_suffix(&text, ")"))
        return false;
    return objectid_parse(id, text.data, text.length, NULL) == OBJECTID_OK;
}

#endif
