/* Prints the findings of an audit. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "audit/findings.h"

struct report {
    char *database; /* "" if unknown */
    char *name;
    /* For the commands that mend: the file or folder, or NULL for a database. */
    const char *source;
    bool shares_source; /* with other collections */
    bool has_more_sources;
    struct findings findings;
};

void output_reports(const struct report *reports, size_t count);
void output_reports_as_json(const struct report *reports, size_t count);

#endif
