/* The statements: every table, then the rows, and then what is quicker to build afterwards. */
#ifndef COMMANDS_EXPORT_SCRIPT_H
#define COMMANDS_EXPORT_SCRIPT_H

#include "commands/export/plan.h"

/* Gives the script in pieces, once. After a failure, what was given commits nothing. */
bool export_write(struct export_plan *plan, void (*write)(struct span text),
                  struct failure *failure);

#endif
