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

#include "base/workspace.h"
#include "exec/group.h"

struct grouping;

struct grouping *grouping_new(struct workspace workspace);
void grouping_free(struct grouping *grouping);

/* Copies the record. Its value has at least one byte. Calls with different workers may overlap. */
bool grouping_add(struct grouping *grouping, size_t worker, struct span key, struct span value,
                  struct failure *failure);

/* Calls `visitor` once for each key, in no particular order. */
bool grouping_visit(struct grouping *grouping, group_visitor *visitor, void *context,
                    struct failure *failure);

#endif
