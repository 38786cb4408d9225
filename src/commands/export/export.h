/* Turns one database into a script for psql or sqlite3. docs/export.md describes the tables.
 *
 *     export_prepare   reads the sources, and holds every row back, in memory or a temporary file
 *     export_write     gives the script, unless something was refused (script.h)
 *     export_free
 *
 * The rows that are checked are the very ones that are written, so a source that changes meanwhile
 * cannot make a script that fails to load. */
#ifndef COMMANDS_EXPORT_EXPORT_H
#define COMMANDS_EXPORT_EXPORT_H

#include "commands/export/plan.h"

/* What it takes must be of one database. The caller frees the plan, also after a failure. */
bool export_prepare(const struct job *job, const struct export_options *options,
                    struct export_plan *plan, struct failure *failure);
void export_free(struct export_plan *plan);

#endif
