/* Looks for the keys that guards of the kind GUARD_KEY_IS_ABSENT name, with one query for each
 * collection and path. */
#ifndef DATABASE_KEY_GUARDS_H
#define DATABASE_KEY_GUARDS_H

#include "database/live.h"

/* Appends the collection's documents that match the filter, and may append others. */
typedef bool document_finder(void *context, struct collection_name name, struct span filter,
                             struct buffer *documents, struct failure *failure);

/* Sets `is_found` in each such guard of the groups. */
bool key_guards_seek(const struct atomic_group *groups, size_t count, document_finder *find,
                     void *context, struct failure *failure);

#endif
