#ifndef CHANGE_UNIQUE_H
#define CHANGE_UNIQUE_H

#include "change/plan.h"

struct touched_index {
    size_t collection;
    struct span description;
    bool is_filter_touched; /* its partial filter speaks of a path that changes */
};

typedef ARRAY(struct touched_index) touched_index_array;

/* Refuses for each index in which two documents would come to share a key. The indexes of one
 * collection lie together. */
bool unique_check(struct change_plan *plan, const touched_index_array *indexes,
                  struct failure *failure);

#endif
