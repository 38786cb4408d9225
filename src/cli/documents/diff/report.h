/* Prints a comparison, for people or for programs. */
#ifndef CLI_DOCUMENTS_DIFF_REPORT_H
#define CLI_DOCUMENTS_DIFF_REPORT_H

#include "commands/diff/diff.h"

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

/* These two suit diff_options.on_document, with a report as their context. */
bool diff_keep_example(void *context, const struct diff_row *row, enum diff_status status,
                       const struct span documents[DIFF_SIDES], struct failure *failure);
bool diff_output_line(void *context, const struct diff_row *row, enum diff_status status,
                      const struct span documents[DIFF_SIDES], struct failure *failure);

void diff_output_text(const struct diff *diff, const struct diff_report *report);
void diff_output_json(const struct diff *diff);

/* Tells on stderr what a list of documents does not show. */
void diff_complain_of_rest(const struct diff *diff);

/* Fills in the fewest options that would remove all differences, and returns how many. */
#define DIFF_MOST_CURES 4
size_t diff_find_cures(const struct diff *diff, const char *cures[DIFF_MOST_CURES]);

extern const char *const diff_subject_names[];

static inline struct value diff_id_of(const struct span documents[DIFF_SIDES])
{
    return document_get(documents[documents[DIFF_A].length > 0 ? DIFF_A : DIFF_B], SPAN("_id"));
}

#endif
