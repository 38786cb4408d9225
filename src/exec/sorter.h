/* Sorts records within a memory budget, by merging runs from a temporary file beyond it. The order
 * is that of the keys' bytes, with a prefix first, and for equal keys that of the values' bytes. */
#ifndef EXEC_SORTER_H
#define EXEC_SORTER_H

#include "base/failure.h"
#include "base/span.h"

struct sorter;

struct sorter *sorter_new(size_t memory);
void sorter_free(struct sorter *sorter);

/* Copies the record. Several threads may call this at once. */
bool sorter_add(struct sorter *sorter, struct span key, struct span value, struct failure *failure);

/* The same, for records that record_put has laid end to end. */
bool sorter_add_all(struct sorter *sorter, struct span records, struct failure *failure);

/* Gives the next record, which lasts until the next call. None may be added after the first. */
enum step sorter_next(struct sorter *sorter, struct span *key, struct span *value,
                      struct failure *failure);

#endif
