/* Reads the options and indexes in a collection's metadata. */
#ifndef DATABASE_COLLECTION_OPTIONS_H
#define DATABASE_COLLECTION_OPTIONS_H

#include "database/collection.h"
#include "document/value.h"

/* Old servers kept a flag, such as an index's `unique`, in whatever type it was given. */
bool collection_flag_is_on(struct value flag);

bool collection_is_capped(const struct collection *collection);

/* Each value is the description of an index, as listIndexes gives it.
 *
 *     for (struct cursor index = collection_indexes(collection); collection_next_index(&index);)
 */
struct cursor collection_indexes(const struct collection *collection);
bool collection_next_index(struct cursor *index);

#endif
