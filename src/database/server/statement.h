/* The entries of a server's update and delete commands, written so that every byte arrives. Each
 * function appends a document. A shard key has no bytes where there is none. */
#ifndef DATABASE_SERVER_STATEMENT_H
#define DATABASE_SERVER_STATEMENT_H

#include "base/buffer.h"

/* Takes a run of documents, and may append several entries or none. */
void statement_delete(struct buffer *out, struct span documents, struct span shard_key);

/* These two turn `before` into `after`, which has the same _id. They return whether the document is
 * replaced as a whole, which is done only where no path can name what changes. */
bool statement_update(struct buffer *out, struct span before, struct span after,
                      struct span shard_key);

/* These two match nothing unless the document is still as it was read. */
bool statement_guarded_update(struct buffer *out, struct span before, struct span after,
                              bool has_collation);
void statement_guarded_delete(struct buffer *out, struct span document, bool has_collation);

/* Whether it has a Timestamp(0, 0) at its top, which a server turns into the present time when it
 * inserts or replaces the document. */
bool statement_has_empty_timestamp(struct span document);

#endif
