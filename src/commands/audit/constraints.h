/* Finds what a database promises across documents and does not keep: GridFS files that lack chunks,
 * and documents of a dump that break its own unique indexes. */
#ifndef COMMANDS_AUDIT_CONSTRAINTS_H
#define COMMANDS_AUDIT_CONSTRAINTS_H

#include "commands/audit/scope.h"

/* NULL if no row has such a promise. */
struct constraints *constraints_new(const struct audit_scope *scope, struct workspace workspace);
void constraints_free(struct constraints *constraints);

/* For each document of a row. Several threads may call it at once. */
bool constraints_take(struct constraints *constraints, const struct task *task,
                      const struct audit_place *place, struct failure *failure);

/* After that: adds what is broken to the rows. It clears `is_complete` if that cannot be told. */
bool constraints_check(struct constraints *constraints, bool *is_complete, struct failure *failure);

#endif
