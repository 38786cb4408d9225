/* The edit that deletes the chosen documents, and gives what refers to them the action of
 * its rule. */
#ifndef COMMANDS_REMOVAL_ERASE_H
#define COMMANDS_REMOVAL_ERASE_H

#include "commands/removal/actions.h"
#include "commands/removal/leftovers.h"

struct erase_state {
    struct removal removal;
    struct chooser chooser;
    struct leftovers leftovers;
};

/* Its options are a choice_array, and its plan's state is a struct erase_state. */
extern const struct edit erase_edit;

#endif
