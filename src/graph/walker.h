/* Walks one thread's documents, finds the path of each field, and gives the values to
 * a recorder. */
#ifndef GRAPH_WALKER_H
#define GRAPH_WALKER_H

#include "exec/pair_map.h"
#include "exec/scan.h"
#include "graph/recorder.h"

/* Set the recorder's schema, and leave the rest as zeros. */
struct walker {
    WORKER_STATE struct recorder recorder;
    bool is_checked;     /* the whole document is known to be sound */
    bool has_both_sides; /* walker_take has taken the document in hand for both */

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

/* These two take a document that is outlined or skimmed. They return false if a part that they
 * read is not sound, and a schema that infers reads all. */
bool walker_take(struct walker *walker, const struct outline *outline, uint8_t side);

/* `after` is what an edit makes of the document: the same span, another, or no bytes. If the
 * document has just been taken for both sides, its records are kept or replaced. */
bool walker_take_edited(struct walker *walker, const struct outline *before, struct span after);

#endif
