/* Prints the findings of an audit. */
#ifndef CLI_DOCUMENTS_REPORT_H
#define CLI_DOCUMENTS_REPORT_H

#include "jobs/audit/findings.h"

/* Where some of a report's documents came from, for the commands that mend them. */
struct origin {
    char *source; /* a file, or a store's location */
    char *database;
    char *name;
    bool shares_source; /* with other collections */
    bool is_store;
};

struct report {
    char *database; /* "" if unknown */
    char *name;
    struct buffer origins;
    bool is_from_csv;
    bool needs_collation;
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
