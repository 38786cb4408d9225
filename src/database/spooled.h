/* Keeps each collection of a live source in a temporary file as it is first read, and serves later
 * plans from there. So a command that scans several times asks the source once, and every scan sees
 * the same documents. The calls are those of source.h. */
#ifndef DATABASE_SPOOLED_H
#define DATABASE_SPOOLED_H

#include "database/back_end.h"

struct spooled *spooled_new(struct source *source);
void spooled_free(struct spooled *spooled);

bool spooled_plan(struct spooled *spooled, const bool *wanted, size_t threads, part_array *parts,
                  struct failure *failure);
struct reader *spooled_read(struct spooled *spooled, const struct part *part,
                            struct failure *failure);

#endif
