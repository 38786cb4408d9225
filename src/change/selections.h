#ifndef CHANGE_SELECTIONS_H
#define CHANGE_SELECTIONS_H

#include "change/plan.h"

/* Refuses for each view and partial index that would select other documents. It goes by the plan's
 * counts, and reads no document. */
bool selections_check(struct change_plan *plan, struct failure *failure);

#endif
