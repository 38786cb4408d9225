/* Reads the sources for the type of each key, and for which paths pass through an array. */
#ifndef COMMANDS_EXPORT_SURVEY_H
#define COMMANDS_EXPORT_SURVEY_H

#include "commands/export/plan.h"

/* Fills in the plan's facts, and the type of each table. */
bool survey_run(const struct job *job, struct export_plan *plan, struct failure *failure);

#endif
