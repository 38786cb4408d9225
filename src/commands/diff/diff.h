/* Compares the two sources of a catalog: collections by name, documents by _id, and metadata. */
#ifndef COMMANDS_DIFF_DIFF_H
#define COMMANDS_DIFF_DIFF_H

#include "commands/diff/result.h"
#include "exec/scan.h"

/* The caller frees the diff, also after a failure. */
bool diff_run(const struct job *job, const struct diff_options *options, struct diff *diff,
              struct failure *failure);
void diff_free(struct diff *diff);

#endif
