/* Some of a server's collections in a temporary file, as a source with the server's listing. */
#ifndef DATABASE_SERVER_LOCAL_COPY_H
#define DATABASE_SERVER_LOCAL_COPY_H

#include "database/server/server.h"

struct local_copy *local_copy_new(struct server *server);

/* To close this frees the copy. */
struct source *local_copy_source(struct local_copy *copy);

bool local_copy_has(const struct local_copy *copy, size_t collection);

/* Copies the wanted collections as of the source's moment, in place of any earlier copy of them. A
 * part whose cursor dies is read again. If the moment is gone, it fails, or with `may_pass_moment`
 * sets the server's `reads_past_moment` and goes on. */
bool local_copy_fill(struct local_copy *copy, const bool *wanted, size_t threads,
                     bool may_pass_moment, struct failure *failure);

#endif
