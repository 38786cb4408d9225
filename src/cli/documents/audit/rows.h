/* One collection's part of the audit's report for people. */
#ifndef CLI_DOCUMENTS_AUDIT_ROWS_H
#define CLI_DOCUMENTS_AUDIT_ROWS_H

#include "cli/documents/audit/cures.h"

void audit_output_row(struct audit_cures *cures, const struct audit_row *row);

#endif
