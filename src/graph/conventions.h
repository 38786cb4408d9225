/* References whose documents say which collection they mean: DBRefs, GridFS's files_id, Parse's
 * pointers, and values beside a field such as relationTo. */
#ifndef GRAPH_CONVENTIONS_H
#define GRAPH_CONVENTIONS_H

#include "graph/evidence.h"

/* True if a convention settles the path: it has its targets, or else cannot be judged. */
bool conventions_settle(struct evidence *evidence);

#endif
