/* The faults that a team already knows of: the lines of an earlier `oid refs --list`. A fault is
 * known by its collection, path, document, value and problem, and not by its position in
 * an array. */
#ifndef GRAPH_BASELINE_H
#define GRAPH_BASELINE_H

#include "exec/scan.h"
#include "graph/row.h"

struct baseline_counts {
    bool is_given;
    uint64_t known;
    uint64_t fixed; /* its faults in the selected collections that were not met */
};

struct baseline;

/* The job reads the file, and `checked` has the database. A line that is no fault is a failure. The
 * baseline keeps within the job's memory. */
struct baseline *baseline_read(const struct job *job, const struct catalog *checked,
                               struct failure *failure);
void baseline_free(struct baseline *baseline);

/* Each line of the file excuses one fault. Faults that are the same must come together. */
bool baseline_take(struct baseline *baseline, const struct ref_row *row,
                   const struct ref_fault *fault, bool *is_known, struct failure *failure);

struct baseline_counts baseline_counts(const struct baseline *baseline);

#endif
