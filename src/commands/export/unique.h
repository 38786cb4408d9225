/* Reads the definitions of MongoDB's unique indexes into the terms that SQL can say. */
#ifndef COMMANDS_EXPORT_UNIQUE_H
#define COMMANDS_EXPORT_UNIQUE_H

#include "commands/export/plan.h"

void unique_list(struct export_plan *plan);

#endif
