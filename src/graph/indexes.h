/* Whether a server could find the documents that hold a reference's value without a scan. */
#ifndef GRAPH_INDEXES_H
#define GRAPH_INDEXES_H

#include "graph/row.h"

enum row_index { INDEX_UNKNOWN, INDEX_SERVES, INDEX_LACKS };

/* It is INDEX_UNKNOWN if the source has no metadata. */
enum row_index indexes_judge(const struct catalog *catalog, const struct ref_row *row);

/* Appends the row's path as an index names it. It returns false if none can, as within a map. */
bool indexes_append_field(struct buffer *out, const struct ref_row *row);

/* Whether an index that starts with this field and direction, and has no more fields, is there. */
bool indexes_have(const struct catalog *catalog, size_t collection, struct span field,
                  int direction);

#endif
