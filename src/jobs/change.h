/* An update, a replacement or a deletion, with the same rules in a store file and on a server. */
#ifndef JOBS_CHANGE_H
#define JOBS_CHANGE_H

#include "jobs/miss.h"

/* The target was opened with SOURCE_TO_CHANGE. If nothing matches, `miss` may tell why. */
bool change_run(const struct target *target, const struct change *change,
                struct change_result *result, struct miss *miss, struct failure *failure);

#endif
