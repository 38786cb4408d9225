/* What `oid export` says on stderr. */
#ifndef CLI_DOCUMENTS_EXPORT_REPORT_H
#define CLI_DOCUMENTS_EXPORT_REPORT_H

#include "commands/export/plan.h"

/* Each obstacle, with its cure. */
void export_complain_of_refusals(const struct export_plan *plan);

/* What is left out, renamed, or will not join. */
void export_complain_of_changes(const struct export_plan *plan);

#endif
