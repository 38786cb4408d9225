/* What PostgreSQL's jsonb would lose of a document. */
#ifndef COMMANDS_EXPORT_JSONB_H
#define COMMANDS_EXPORT_JSONB_H

#include "base/buffer.h"
#include "document/value.h"

struct jsonb_risks {
    bool has_nul;           /* which it rejects */
    bool has_repeated_name; /* of which it keeps the last */
    bool has_odd_double;    /* it may have one that jsonb_wrap_doubles changes */
};

typedef ARRAY(struct span) jsonb_names;

/* `names` is scratch. */
struct jsonb_risks jsonb_find_risks(struct span document, jsonb_names *names);

/* Whether jsonb holds it as a plain number. */
bool jsonb_keeps_double(double number);

/* Appends the printer's JSON, with $numberDouble around each double that jsonb would change: it
 * has no -0.0, and it prints 1E+20 as an integer. */
void jsonb_wrap_doubles(struct buffer *out, struct span json);

#endif
