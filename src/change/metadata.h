#ifndef CHANGE_METADATA_H
#define CHANGE_METADATA_H

#include "change/plan.h"

/* Refuses for validators, caps and unique indexes, once the plan has its counts. It reads only the
 * collections in which a unique index touches a path that changes. */
bool metadata_check(struct change_plan *plan, struct failure *failure);

#endif
