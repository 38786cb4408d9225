/* Reads the pairs of a merge from the command line and from CSV files. Each function appends to the
 * options' pairs, and a file must come first. */
#ifndef CLI_DOCUMENTS_MERGE_PAIRS_H
#define CLI_DOCUMENTS_MERGE_PAIRS_H

#include "commands/merge/merge.h"

bool merge_add_pair(struct merge_options *options, const char *text, struct failure *failure);
bool merge_add_pairs_file(struct merge_options *options, const char *path, struct failure *failure);

#endif
