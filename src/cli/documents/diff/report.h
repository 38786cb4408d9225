/* What the reports of a comparison, for people and for programs, have in common. */
#ifndef CLI_DOCUMENTS_DIFF_REPORT_H
#define CLI_DOCUMENTS_DIFF_REPORT_H

#include "commands/diff/result.h"

#define DIFF_EXAMPLES_OF_A_KIND 3 /* in one collection */

/* What is gathered while the job runs. Set `ignored`, and zero the rest. */
struct diff_report {
    unsigned ignored;
    struct buffer lines; /* of the examples, each with a NUL after it */
    size_t examples;
    const struct diff_row *row; /* of the last example */
    size_t examples_in_row[DIFF_STATUSES];
    size_t places; /* at which the document in hand differs */
};

struct diff_totals {
    uint64_t counts[DIFF_STATUSES];
    uint64_t unequal;
    size_t lone_collections;
    size_t settings;
    bool has_differences;
    bool is_same; /* there are none, and the check is complete */
};

struct diff_totals diff_totals_of(const struct diff *diff);

/* Fills in the fewest options that would remove all differences, and returns how many. */
#define DIFF_MOST_CURES 4
size_t diff_find_cures(const struct diff *diff, const char *cures[DIFF_MOST_CURES]);

extern const char *const diff_subject_names[];

static inline struct value diff_id_of(const struct span documents[DIFF_SIDES])
{
    return document_get(documents[documents[DIFF_A].length > 0 ? DIFF_A : DIFF_B], SPAN("_id"));
}

#endif
