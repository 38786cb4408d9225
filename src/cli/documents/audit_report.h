/* Prints an audit, for people or for programs. */
#ifndef CLI_DOCUMENTS_AUDIT_REPORT_H
#define CLI_DOCUMENTS_AUDIT_REPORT_H

#include "jobs/audit/audit.h"

void audit_output_text(const struct audit *audit, const struct catalog *catalog);
void audit_output_json(const struct audit *audit);

#endif
