/* Prints an audit, for people or for programs. */
#ifndef CLI_DOCUMENTS_AUDIT_REPORT_H
#define CLI_DOCUMENTS_AUDIT_REPORT_H

#include "cli/command.h"
#include "commands/audit/audit.h"

struct audit_report {
    const struct audit *audit;
    const struct catalog *catalog;
    const struct call *call;
    const char *why_no_refs; /* NULL if references were checked */
    bool is_strict;
};

void audit_output_text(const struct audit_report *report);
void audit_output_json(const struct audit_report *report);

/* A line of --list. It suits audit_options.on_finding. */
void audit_output_finding(const struct listed_finding *finding);

/* Tells on stderr what such a list cannot cover. */
void audit_complain_of_gaps(const struct audit_report *report);

#endif
