/* Turns the graph's references, and the keys that they point at, into columns and tables. */
#ifndef COMMANDS_EXPORT_REFERENCES_H
#define COMMANDS_EXPORT_REFERENCES_H

#include "commands/export/plan.h"

/* Before the survey: gives the plan every path that it needs facts on. */
void references_give_paths(struct export_plan *plan);

/* After the survey. */
void references_list(struct export_plan *plan);

/* After the rows have been checked: drops the foreign keys that those prove false. */
void references_settle(struct export_plan *plan);

#endif
