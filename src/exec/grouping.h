/* Brings the records with one key together, within a memory budget. The caller cannot tell whether
 * they went through a temporary file.
 *
 *     grouping_new       once
 *     grouping_add       for each record, from any number of workers at once
 *     grouping_visit     once or more, after the last record
 *     grouping_free
 *
 * A record is a key and a value, which are both just bytes.
 *
 * Memory stays within the budget and some 20 MB, and a few copies of the record that each worker
 * has in hand. After grouping_add has failed, the grouping must not be visited. */
#ifndef EXEC_GROUPING_H
#define EXEC_GROUPING_H

#include "base/failure.h"
#include "base/span.h"
#include "base/workspace.h"

/* A record whose value starts with this byte is on the build side of a join. A group gives those
 * first, in the order of their values' bytes, and then its other records, in any order. */
#define GROUP_BUILD_SIDE 0

struct grouping;

/* The records with one key. It may be larger than the budget. */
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

struct grouping *grouping_new(struct workspace workspace);
void grouping_free(struct grouping *grouping);

/* Copies the record. Its value has at least one byte. Calls with different workers may overlap. */
bool grouping_add(struct grouping *grouping, size_t worker, struct span key, struct span value,
                  struct failure *failure);

/* A quicker way for a short record, which spares it a copy. It returns room for the value, which
 * the caller must fill before its next call. If it returns NULL, use grouping_add. */
char *grouping_claim(struct grouping *grouping, size_t worker, struct span key,
                     size_t value_length);

/* Calls `visitor` once for each key, in no particular order. */
bool grouping_visit(struct grouping *grouping, group_visitor *visitor, void *context,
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
