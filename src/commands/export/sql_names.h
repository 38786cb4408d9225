/* Gives each table, column, index and constraint a name that SQL takes. */
#ifndef COMMANDS_EXPORT_SQL_NAMES_H
#define COMMANDS_EXPORT_SQL_NAMES_H

#include "commands/export/plan.h"

void sql_names_choose(struct export_plan *plan);

#endif
