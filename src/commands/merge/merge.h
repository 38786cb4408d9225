/* The edit that merges documents of one collection: what refers to OLD comes to refer to NEW, and
 * OLD is set aside. */
#ifndef COMMANDS_MERGE_MERGE_H
#define COMMANDS_MERGE_MERGE_H

#include "commands/merge/successors.h"

/* Its options are a struct merge_options, and its plan's state is a struct merge_state. */
extern const struct edit merge_edit;

#endif
