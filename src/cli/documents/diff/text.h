/* Prints a comparison for people. */
#ifndef CLI_DOCUMENTS_DIFF_TEXT_H
#define CLI_DOCUMENTS_DIFF_TEXT_H

#include "cli/documents/diff/report.h"

/* It suits diff_options.on_document, with a report as its context. */
void diff_keep_example(void *context, const struct diff_row *row, enum diff_status status,
                       const struct span documents[DIFF_SIDES]);

void diff_output_text(const struct diff *diff, const struct diff_report *report);

/* Tells on stderr what a list of documents does not show. */
void diff_complain_of_rest(const struct diff *diff);

#endif
