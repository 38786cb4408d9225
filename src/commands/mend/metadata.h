/* The refusals that follow from the collections' options and indexes, once a plan has its counts.
 */
#ifndef COMMANDS_MEND_METADATA_H
#define COMMANDS_MEND_METADATA_H

#include "commands/mend/plan.h"

/* It reads only the collections in which a unique index touches a path that changes. */
bool mend_metadata_check(const struct job *job, struct mend_plan *plan, struct failure *failure);

/* Refuses for each view and partial index that would select other documents. It reads none. */
bool selections_check(struct mend_plan *plan, struct failure *failure);

struct unique_index {
    size_t collection;
    struct span description;
    bool is_filter_touched; /* its partial filter speaks of a path that changes */
};

/* Refuses for each index in which two documents would come to share a key. Those of one collection
 * lie together. */
bool unique_check(const struct job *job, struct mend_plan *plan, const struct unique_index *indexes,
                  size_t count, struct failure *failure);

#endif
