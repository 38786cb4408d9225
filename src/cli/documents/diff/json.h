/* Prints a comparison for programs. */
#ifndef CLI_DOCUMENTS_DIFF_JSON_H
#define CLI_DOCUMENTS_DIFF_JSON_H

#include "cli/documents/diff/report.h"

void diff_output_json(const struct diff *diff, const struct catalog *catalog);

/* A line of --list. It suits diff_options.on_document, with a report as its context. */
void diff_output_line(void *context, const struct diff_row *row, enum diff_status status,
                      const struct span documents[DIFF_SIDES]);

#endif
