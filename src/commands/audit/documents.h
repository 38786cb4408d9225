/* The audit's scan, which counts what each document shows by itself. */
#ifndef COMMANDS_AUDIT_DOCUMENTS_H
#define COMMANDS_AUDIT_DOCUMENTS_H

#include "commands/audit/collation.h"
#include "commands/audit/constraints.h"
#include "exec/grouping.h"
#include "graph/graph.h"

/* Reads the rows' collections, and adds a record of each _id to `ids`, for repeats.h if the
 * sources can be read again, and else for duplicates.h. Unless
 * `graph` is NULL, the same scan gives it all that it wants, and likewise `constraints`. */
bool audit_read(const struct audit_scope *scope, const struct collated_ids *collated,
                struct grouping *ids, struct constraints *constraints, struct graph_reading *graph,
                struct failure *failure);

#endif
