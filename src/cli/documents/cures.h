/* The commands that an audit suggests. None writes to a file that exists, or that another writes.
 */
#ifndef CLI_DOCUMENTS_CURES_H
#define CLI_DOCUMENTS_CURES_H

#include "cli/documents/report.h"

/* Start it as all zeros. */
struct cures {
    unsigned mended_files;
    unsigned kept_files;
};

void cures_output_for_duplicates(struct cures *cures, const struct report *report);

/* One cure for all the ids that are stored as strings or objects, if there are any. */
void cures_output_conversion(struct cures *cures, const struct report *report);

#endif
