/* Finds duplicates and twins, by grouping a record of each _id under its id_key. */
#ifndef COMMANDS_AUDIT_DUPLICATES_H
#define COMMANDS_AUDIT_DUPLICATES_H

#include "commands/audit/scope.h"
#include "document/id_key.h"
#include "exec/grouping.h"

/* Appends the value of a document's record. */
void duplicates_encode(struct buffer *out, const struct audit_scope *scope,
                       const struct audit_place *place, const struct id_key *key,
                       const struct outline *outline);

/* Adds what the groups show to the rows. */
bool duplicates_find(const struct audit_scope *scope, struct grouping *grouping,
                     struct failure *failure);

#endif
