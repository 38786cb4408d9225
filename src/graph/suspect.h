/* A value that seemed bad in the scan, on its way through the sorters. */
#ifndef GRAPH_SUSPECT_H
#define GRAPH_SUSPECT_H

#include "exec/sorter.h"
#include "graph/state.h"

struct suspect {
    uint32_t row;
    uint32_t pin; /* PIN_NONE if any of the row's targets may hold the value */
    bool is_key;
    struct span rank;
    struct ref_fault fault;
};

/* Suspects go by row, and then by one of these. */
enum suspect_order { SUSPECTS_BY_RANK, SUSPECTS_BY_PIN, SUSPECTS_BY_DOCUMENT };

/* Adds a record whose value suspect_take reads. It is put together in `scratch`. */
bool suspect_sort(struct sorter *sorter, enum suspect_order order, const struct suspect *suspect,
                  struct buffer *scratch, struct failure *failure);

/* Takes a suspect off the start of some bytes, into which it then points. */
struct suspect suspect_take(struct span *bytes);

#endif
