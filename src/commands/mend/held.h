#ifndef COMMANDS_MEND_HELD_H
#define COMMANDS_MEND_HELD_H

#include "commands/mend/values.h"

/* Refuses where a value and an _id that agree now would part, although the one is no reference to
 * the other: one of them lies where the mend may not write, or in another database. It reads
 * nothing unless the plan has such a path, or several databases. */
bool held_check(struct change_plan *plan, const struct mend_forms *forms, struct failure *failure);

#endif
