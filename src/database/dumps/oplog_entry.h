/* Applies one entry of an oplog. */
#ifndef DATABASE_DUMPS_OPLOG_ENTRY_H
#define DATABASE_DUMPS_OPLOG_ENTRY_H

#include "database/overlay.h"

/* The entry's command, or an empty document if it is of another kind. */
struct span oplog_command_of(struct span entry);

/* An applyOps is applied at once, whatever it says of a transaction. What is not understood is a
 * failure. `file` is the oplog's, and becomes that of each collection that it creates. */
bool oplog_apply(struct overlay *overlay, struct span entry, const char *file,
                 struct failure *failure);

#endif
