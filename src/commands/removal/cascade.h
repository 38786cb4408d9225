/* Finds the documents that go: those that are chosen, those whose dangling values say so, and all
 * that `on-delete delete` takes with them. It reads only the collections that this can concern. */
#ifndef COMMANDS_REMOVAL_CASCADE_H
#define COMMANDS_REMOVAL_CASCADE_H

#include "change/choice.h"
#include "change/plan.h"
#include "graph/edges.h"

/* A document that goes. It gives others by their numbers among such documents. */
struct doomed {
    uint32_t document; /* its number among the edges' */
    uint32_t reason;   /* the value that takes it along; NO_EDGE if it is chosen or gone already */
    uint32_t parent;   /* the target of that value; NO_EDGE if the value dangles */
    uint32_t root;     /* the one that its parents lead back to, which may be itself */
    uint32_t depth;    /* above that of each that it refers to, apart from cycles */
    uint32_t pending;  /* while depths are found: its references to those that have none yet */
};

struct cascade_collection {
    bool may_lose; /* some of its documents may go */
    bool is_listed;
    bool has_doomed;
    bool has_risks; /* some of its values dangle, or have a target that goes */
};

/* Set the members down to the gap, and leave the rest as zeros. It must not move. */
struct cascade {
    struct change_plan *plan;
    const struct chooser *chooser; /* NULL if none is chosen */
    bool takes_dangling;
    int64_t
        young_from; /* an ObjectId of this second or later keeps a dangling value from its action */
    bool lists_all; /* every document that goes is listed, also if no reference leads to it */

    struct links *links; /* the plan's */
    struct edges edges;
    struct cascade_collection *collections;
    enum on_delete *actions; /* for each of the links' rules; unset where no edit may write */
    bool *is_at_risk;        /* for each of them too */
    bool *is_concerned; /* for each row of the graph: it has values that dangle, or targets that may
                           go */
    struct big_array doomed;
    uint32_t doomed_count;
    uint64_t chosen_count;
};

/* In a later round, what the earlier ones have deleted counts as going. The caller frees the
 * cascade, also after a failure. */
bool cascade_find(struct cascade *cascade, struct failure *failure);
void cascade_free(struct cascade *cascade);

static inline const struct doomed *cascade_doomed(const struct cascade *cascade, uint32_t number)
{
    return (const struct doomed *)cascade->doomed.items + number;
}

/* Of one of the edges' documents, or of NO_EDGE. It is NULL if the document stays. */
const struct doomed *cascade_doom_of(const struct cascade *cascade, uint32_t document);

/* Whether an earlier round has deleted it. */
bool cascade_is_gone(const struct cascade *cascade, const struct doomed *doomed);

enum value_state {
    VALUE_IS_SAFE, /* a target stays, or it is nothing that the command acts on */
    VALUE_IS_LOST, /* every document that has its key goes */
    VALUE_DANGLES,
    VALUE_IS_YOUNG /* it dangles, but its target may be on its way */
};

/* `is_young` is of the value's document. A lost value gets one of its targets. */
enum value_state cascade_judge(const struct cascade *cascade, const struct edge_value *value,
                               bool is_young, const struct doomed **target);

bool cascade_is_young(const struct cascade *cascade, struct value id);

#endif
