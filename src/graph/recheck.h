/* A live database changes while it is read, so a value may only seem bad. It is reported if its
 * targets still lack it, and after that its document still holds it: then both were so at once.
 * Whatever cannot be looked up stays as the scan found it. */
#ifndef GRAPH_RECHECK_H
#define GRAPH_RECHECK_H

#include "graph/candidate.h"
#include "graph/collector.h"

/* Whether the row's collection or one of its targets can be looked up. */
bool recheck_applies(const struct collector *collector, const struct ref_row *row);

/* Takes a sorter of candidates by target, and replaces it with one of those that remain, by value.
 * It corrects the rows' counts. */
bool recheck_candidates(const struct collector *collector, row_array *rows,
                        struct sorter **candidates, size_t memory, struct failure *failure);

#endif
