/* A live side changes while it is read. So the _ids that seem to differ are looked up again, some
 * hundreds at a time, until they agree or we have waited long enough. */
#ifndef COMMANDS_DIFF_RECHECK_H
#define COMMANDS_DIFF_RECHECK_H

#include "commands/diff/records.h"

/* Replaces the candidates by what the live sides now hold, if there is one. */
bool diff_recheck(const struct comparison *comparison, struct diff_queue candidates[DIFF_SIDES],
                  struct failure *failure);

#endif
