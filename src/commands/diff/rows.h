/* Pairs the collections of the two sides, and decides which are compared. */
#ifndef COMMANDS_DIFF_ROWS_H
#define COMMANDS_DIFF_ROWS_H

#include "commands/diff/result.h"

/* It also compares their metadata, but for shard keys. */
bool diff_make_rows(const struct catalog *catalog, const struct diff_options *options,
                    struct diff *diff, struct failure *failure);

#endif
