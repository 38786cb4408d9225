/* The records with one key, as a visit of a grouping gives them. */
#ifndef EXEC_GROUP_H
#define EXEC_GROUP_H

#include "base/failure.h"
#include "base/span.h"

/* A record whose value starts with this byte is on the build side of a join. A group gives those
 * first, in the order of their values' bytes, and then its other records, in any order. */
#define GROUP_BUILD_SIDE 0

/* A group may be larger than the budget. */
struct group {
    struct span key;
    bool is_single; /* if so, it has only one record */

    /* These are private. */
    const struct span *values;
    size_t value_count;
    struct group_reader *reader;
};

/* Is called on several threads at once. `worker` is below the workspace's count of threads, and no
 * two calls under way have the same one. It returns false, with the failure set, to stop. */
typedef bool group_visitor(void *context, size_t worker, struct group *group,
                           struct failure *failure);

enum step group_read_more(struct group *group, struct span *value, struct failure *failure);

/* Gives the group's next value, which lasts until the next call. Some may be left unread. */
static inline enum step group_next(struct group *group, struct span *value, struct failure *failure)
{
    if (group->value_count == 0)
        return group->reader ? group_read_more(group, value, failure) : STEP_END;
    group->value_count--;
    value->data = group->values->data;
    value->length = group->values++->length;
    return STEP_OK;
}

#endif
