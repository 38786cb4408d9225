/* Settles the documents of a collection that would get one _id. One of them survives. Those that
 * differ from it only in the form of their ids are deleted, and the others are moved out. */
#ifndef COMMANDS_MEND_TWINS_H
#define COMMANDS_MEND_TWINS_H

#include "commands/mend/values.h"

/* Start it as all zeros. */
struct mend_twins {
    struct table *settled; /* NULL while there are none */
    bool *has_settled;     /* for each collection */
};

/* Runs the plan's edit over the collections that may have twins. It refuses those that the policy
 * cannot settle, and tells the plan which collections move documents out. */
bool twins_settle(struct mend_twins *twins, struct change_plan *plan,
                  const struct mend_paths *paths, struct failure *failure);

/* If the editor's document is a twin, joins it to the others, and drops it unless it survives. */
bool twins_edit(const struct mend_twins *twins, struct editor *editor, struct mend_scratch *scratch,
                struct failure *failure);

void twins_free(struct mend_twins *twins);

#endif
