/* Where the sources can be read again, the first scan keeps only each _id's key and row, in half
 * the memory of a whole record. A second scan then makes whole records for the keys that repeat. */
#ifndef COMMANDS_AUDIT_REPEATS_H
#define COMMANDS_AUDIT_REPEATS_H

#include "commands/audit/scope.h"
#include "exec/grouping.h"

/* Appends the value of a short record. */
void repeats_encode(struct buffer *out, uint32_t row);

/* Replaces a grouping of short records by one for duplicates.h. */
bool repeats_fetch(const struct audit_scope *scope, struct grouping **ids, struct failure *failure);

#endif
