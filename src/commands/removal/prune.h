/* The edit that gives each dangling value the action of its rule. */
#ifndef COMMANDS_REMOVAL_PRUNE_H
#define COMMANDS_REMOVAL_PRUNE_H

#include "change/plan.h"

struct prune_options {
    int64_t min_age; /* in seconds; 0 passes over nothing */
    bool is_forced;
};

/* Its options are a struct prune_options, and its plan's state is a struct removal. */
extern const struct edit prune_edit;

#endif
