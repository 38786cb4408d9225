/* Chooses the targets of a path that no rule declares. A false alarm costs more than a miss. */
#ifndef GRAPH_INFER_H
#define GRAPH_INFER_H

#include "graph/judge.h"
#include "graph/naming.h"

/* How many values have one tag, and met one set of keys. */
struct match_count {
    uint32_t row;
    uint32_t tag;
    uint32_t set;
    uint64_t count;
};

struct collection_facts {
    uint64_t objectids; /* among its _ids */
    uint64_t hex_strings;
    uint64_t times_named; /* by paths that hold ids */
    bool shares;          /* some of its _ids, with another collection of its database */
    bool has_twins;       /* two of its _ids are one key, in any spelling */

    uint32_t candidate; /* for the row in hand: its number among the candidates plus one, or 0 */
};

struct inference {
    const struct collector *collector;
    struct naming naming;
    struct collection_facts *collections;
    uint32_array shared_sets; /* the sets that have the _ids of several collections */
};

/* The collector's join has been visited. */
void inference_start(struct inference *inference, const struct collector *collector);
void inference_free(struct inference *inference);

/* Call it for every path that holds ids, before any targets are chosen. */
void inference_note_path(struct inference *inference, size_t collection, struct span path);

/* Sets the row's kind, basis and targets. */
void inference_choose(struct inference *inference, struct ref_row *row,
                      const struct match_count *counts, size_t count);

#endif
