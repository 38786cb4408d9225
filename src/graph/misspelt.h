/* Finds the names in rules that no document has, once all have been read. */
#ifndef GRAPH_MISSPELT_H
#define GRAPH_MISSPELT_H

#include "graph/columns.h"
#include "graph/row.h"

/* Fails on a path that had to fit and does not. It also fails on a key, by which every value would
 * dangle, and on a field of `same`, by which none would be excluded. */
bool misspelt_check(const struct columns *columns, const row_array *rows, struct failure *failure);

#endif
