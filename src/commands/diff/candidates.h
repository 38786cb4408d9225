/* Counts the documents whose digests settle the matter, and fetches the others: the candidates. */
#ifndef COMMANDS_DIFF_CANDIDATES_H
#define COMMANDS_DIFF_CANDIDATES_H

#include "commands/diff/records.h"
#include "commands/diff/shard_keys.h"

/* A candidate's value is its digest, and then the document. The first scan also hands the layouts
 * to `keys`, since a pipe can be read only once. */
bool diff_find_candidates(struct comparison *comparison, struct shard_keys *keys,
                          struct diff_queue candidates[DIFF_SIDES], struct failure *failure);

#endif
