/* Records that are added in any order, and then looked up by key, within a memory budget. */
#ifndef EXEC_TABLE_H
#define EXEC_TABLE_H

#include "base/buffer.h"

struct table;

struct table *table_new(size_t memory);
void table_free(struct table *table);

/* Copies the record. Several threads may call this at once. */
bool table_add(struct table *table, struct span key, struct span value, struct failure *failure);

/* Call it once, after the last record and before the first lookup. */
bool table_finish(struct table *table, struct failure *failure);

/* Gives the value of the first record whose key starts with `prefix`, or STEP_END. The value lasts
 * until `scratch` is used again. Several threads may call this at once, each with its own. */
enum step table_find(const struct table *table, struct span prefix, struct buffer *scratch,
                     struct span *value, struct failure *failure);

#endif
