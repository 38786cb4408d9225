/* What the text report and the page both say. */
#ifndef CLI_DOCUMENTS_REFS_SUMMARY_H
#define CLI_DOCUMENTS_REFS_SUMMARY_H

#include "cli/documents/refs/report.h"

#define LONGEST_NAME 160

bool refs_is_unexplained(const struct ref_row *row);

/* The verdict, in a sentence or two with no newline. It returns RED, YELLOW or GREEN. */
enum colour refs_append_headline(struct buffer *out, const struct graph *refs, bool is_strict);

/* A line each for the values that the baseline and the rules excuse, if there are any. */
void refs_append_excuses(struct buffer *out, struct refs_totals totals);

/* The references with the most faults first. Equals stay in the order of their names. */
typedef ARRAY(const struct ref_row *) row_ranking;
row_ranking refs_rank(const struct graph *refs, size_t limit);

/* Whether a table of these rows counts this kind of fault. */
bool refs_has_column(const row_ranking *ranking, enum ref_verdict verdict);

/* "283 values point at 5 missing documents." Such a row is often mended from a backup. */
void refs_append_missed(struct buffer *out, const struct ref_row *row);

/* For use within one expression. */
struct refs_label {
    char text[3 * LONGEST_NAME];
};
struct refs_label refs_path_label(const struct catalog *catalog, const struct ref_row *row);

/* "orders.sku -> products:sku", with the arrow that is given. Control characters are escaped. */
void refs_append_reference(struct buffer *out, const struct catalog *catalog,
                           const struct ref_row *row, const char *arrow);

/* Hands over a sentence, with no full stop, for each thing that went unchecked. */
void refs_tell_gaps(const struct graph *refs, const struct catalog *catalog,
                    void (*tell)(const char *sentence));

#endif
