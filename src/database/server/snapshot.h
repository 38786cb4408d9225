/* Reads a replica set or a cluster as of one moment.
 *
 * A server keeps only some minutes of history, and documents that have been handed out cannot be
 * taken back. So the first plan that wants a collection copies it to a temporary file, and every
 * reader takes it from there. If the history runs out during the copy, the rest is copied as it
 * then is, and catch_up.c brings all to one later moment. */
#ifndef DATABASE_SERVER_SNAPSHOT_H
#define DATABASE_SERVER_SNAPSHOT_H

#include "database/server/server.h"

/* The methods of a source. A server that has no moment is copied only if it is to be read again. */
bool snapshot_list(struct source *source, struct failure *failure);
bool snapshot_plan(struct source *source, const bool *wanted, size_t threads, part_array *parts,
                   struct failure *failure);
struct reader *snapshot_read(struct source *source, const struct part *part,
                             struct failure *failure);

void snapshot_drop(struct server *server);

#endif
