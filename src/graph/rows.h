/* Makes a row for each path that holds keys, from the counts of the join's first visit. */
#ifndef GRAPH_ROWS_H
#define GRAPH_ROWS_H

#include "graph/infer.h"

/* Set the collector, and leave the rest as zeros. */
struct row_maker {
    const struct collector *collector;
    ARRAY(struct match_count) counts;
    struct columns columns;
    struct crowds crowds;
    struct inference inference;
    struct judge judge;

    /* Each is a rule that may well be true, without the keys' values or a name to prove it. */
    row_array suggestions;
    /* The references, scoped by collection, some of whose texts have no record though
     * they count. */
    struct names unrecorded_paths;
};

/* Adds the rows of the selected collections, with their targets and counts. */
void rows_make(struct row_maker *maker, row_array *rows);
void row_maker_free(struct row_maker *maker);

/* Such a path had only values that mean "none". */
void rows_drop_empty(row_array *rows);

#endif
