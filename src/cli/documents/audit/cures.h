/* The commands that an audit suggests. None writes to a file that exists, or that
 * another writes. */
#ifndef CLI_DOCUMENTS_AUDIT_CURES_H
#define CLI_DOCUMENTS_AUDIT_CURES_H

#include "cli/command.h"
#include "commands/audit/audit.h"

/* Give it the catalog and the call, and zero the rest. */
struct audit_cures {
    const struct catalog *catalog;
    const struct call *call;
    unsigned mended_files;
    unsigned kept_files;
};

void cures_output_for_duplicates(struct audit_cures *cures, const struct audit_row *row);

/* One cure for all the ids that are stored as strings or objects, if there are any. */
void cures_output_conversion(struct audit_cures *cures, const struct audit_row *row);

/* The section with one `oid mend` for the references of the wrong type and the audit's findings, if
 * there is anything that it would cure. `audit` may be NULL. */
void cures_output_mend(const struct audit_cures *cures, const struct graph *refs,
                       const struct audit *audit);

bool cures_is_from_csv(const struct audit_cures *cures, const struct audit_row *row);

#endif
