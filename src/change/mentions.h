/* Whether an index or a validator speaks of the ids at a path. In doubt, it does. */
#ifndef CHANGE_MENTIONS_H
#define CHANGE_MENTIONS_H

#include "document/value.h"

/* Each `path` is that of an id, with the escapes of document/path.h. */

/* Whether a server's dotted name, which may hold array positions, is the path, leads to it, or lies
 * within it. */
bool mentions_in_name(struct span name, struct span path);

/* The same, but it takes what the two share off both. The data of one that ends becomes NULL. */
bool mentions_follow(struct span *name, struct span *path);

bool mentions_in_schema(struct value schema, struct span path);

/* The query is a validator or an index's partial filter. */
bool mentions_in_query(struct span query, struct span path);

#endif
