/* Makes the rows, a line each, and holds them in the plan's sorter by table and by place in the
 * source. It counts whatever would keep them from loading. */
#ifndef COMMANDS_EXPORT_RENDER_H
#define COMMANDS_EXPORT_RENDER_H

#include "commands/export/plan.h"

bool render_rows(const struct job *job, struct export_plan *plan, struct failure *failure);

#endif
