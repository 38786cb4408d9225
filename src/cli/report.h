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
    const char *caveat; /* a sentence on what the audit could not tell, or NULL */
    struct findings findings;
};

/* Something that was not read. */
struct skip {
    char *database;
    char *name; /* "" if it is no collection */
    char *file; /* "" if it is not in one */
    char *reason;
};

struct survey;
void output_survey(const struct survey *survey);
void output_survey_as_json(const struct survey *survey);

#endif
