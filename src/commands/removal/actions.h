/* The edit that prune and erase share. It deletes the documents of a cascade, and gives each value
 * that dangles or loses its target the action of its rule. */
#ifndef COMMANDS_REMOVAL_ACTIONS_H
#define COMMANDS_REMOVAL_ACTIONS_H

#include "change/editor.h"
#include "commands/removal/cascade.h"

enum removal_refusal_kind {
    REFUSAL_NO_ACTION = REFUSAL_OF_EDIT, /* references would lose their targets */
    REFUSAL_BY_RULE,
    REFUSAL_CANNOT_APPLY,  /* to an _id, or null to the key of a map */
    REFUSAL_EMPTY_TARGET,  /* of prune */
    REFUSAL_OVER_HALF,     /* of prune */
    REFUSAL_KEY_STILL_HELD /* of erase */
};

/* What is known of the values at one path that have no action. */
struct open_path {
    atomic_bool is_open;
    atomic_bool is_in_list; /* one lies in an array or a map */
};

/* The state of a plan starts with this. */
struct removal {
    struct cascade cascade;
    struct open_path *open_paths; /* for each path of the plan */
};

/* The cascade's first members must be set. The caller frees it, also after a failure. */
bool removal_start(struct removal *removal, struct failure *failure);
void removal_free(struct removal *removal);

static inline const struct removal *removal_of(const struct change_plan *plan)
{
    return plan->state;
}

/* An edit's `on_document`, with its scratch. */
bool removal_edit(struct editor *editor, struct failure *failure);

struct removal_scratch {
    ARRAY(struct value_step) steps;
    struct buffer text;
};

void removal_free_scratch(void *scratch);

#endif
