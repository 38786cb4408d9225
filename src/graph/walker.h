/* Walks one thread's documents, finds the path of each field, and gives the values to a recorder.
 */
#ifndef GRAPH_WALKER_H
#define GRAPH_WALKER_H

#include "exec/pair_map.h"
#include "exec/scan.h"
#include "graph/recorder.h"

/* Set the recorder's schema, and leave the rest as zeros. */
struct walker {
    WORKER_STATE struct recorder recorder;
    bool is_checked; /* the whole document is known to be sound */

    struct path_labeller labeller;
    ARRAY(struct walked_path) paths; /* those that it has met lately */
    struct pair_map path_indexes;
    uint32_t root; /* the index of the collection's root */
    struct outline outline;
    struct buffer padded;
};

/* Hands its notes on the paths over to the schema. */
void walker_free(struct walker *walker);

/* Call it before the documents of each batch. */
void walker_start_batch(struct walker *walker, const struct task *task);

/* Takes a document that has not been checked but for its length, and returns whether it is sound.
 * OUTLINE_PADDING bytes after it must be readable. */
bool walker_take(struct walker *walker, struct span document);

/* Takes a document that has been outlined. */
void walker_take_sound(struct walker *walker, const struct outline *outline);

/* Takes a sound document, and what an edit makes of it: the same span, another, or no bytes. */
void walker_take_edited(struct walker *walker, const struct outline *before, struct span after);

#endif
