/* Finds the documents of a subset: down from the selected ones to all that refers to them, and then
 * up to all that those refer to. Going down again would soon take the whole database. */
#ifndef COMMANDS_SUBSET_REACH_H
#define COMMANDS_SUBSET_REACH_H

#include "change/choice.h"
#include "graph/edges.h"

/* Why a document is taken. Of several reasons at one distance, the least counts, so that the counts
 * do not depend on the threads. A row's reasons follow these. */
enum { REASON_SELECTED, REASON_SHARES_ID, REASON_OWNS_ID, REASON_FIRST_ROW };

static inline uint32_t reason_of_row(size_t row, bool is_up)
{
    return (uint32_t)(REASON_FIRST_ROW + 2 * row + is_up);
}

struct reach_collection {
    bool is_closed;   /* none of its documents is taken */
    bool has_choice;  /* going down adds none to it */
    bool stops_at_id; /* what shares an _id with it is not followed */
};

/* Is told of each document once, on one thread. */
typedef bool reach_handler(void *context, const struct edge_document *document, uint32_t reason,
                           struct failure *failure);

struct reach_spec {
    struct links *links;
    const bool *followed_rows;
    const struct reach_collection *collections;
    const struct chooser *chooser;
    reach_handler *on_document;
    void *context;
};

/* The filter has the keys of the documents that are taken, among others. The caller frees it, also
 * after a failure. */
bool reach_documents(const struct job *job, const struct reach_spec *spec, struct bloom *filter,
                     struct failure *failure);

#endif
