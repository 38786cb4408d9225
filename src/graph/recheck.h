/* A live database changes while it is read, so a value may only seem bad. It is reported if its
 * targets still lack it, and after that its document still holds it: then both were so at once.
 * Whatever cannot be looked up stays as the scan found it. */
#ifndef GRAPH_RECHECK_H
#define GRAPH_RECHECK_H

#include "graph/suspect.h"

/* Whether the row's collection or one of its targets can be looked up. */
bool recheck_applies(const struct refs_search *search, const struct ref_row *row);

/* Reads the suspects in `in`, corrects the rows' counts, and adds to `out` those that remain. */
typedef bool recheck_sifter(struct refs_search *search, struct sorter *in, struct sorter *out,
                            struct failure *failure);

/* Takes them by pin, and gives them by document. */
recheck_sifter recheck_targets;

/* Takes them by document, so that one with many is not read for each, and gives them by rank. */
recheck_sifter recheck_documents;

#endif
