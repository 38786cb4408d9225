/* What the steps of a plan share:
 *
 *     places.c      says for each place whether its ids change
 *     spots.c       checks the places that the user has named
 *     text_ids.c    finds the ids within text that would lose their meaning
 *     fixed_ids.c   lists the _ids of targets that stay, whose form their references must take
 *     mender.c      changes one document by those rules
 *     rehearsal.c   changes every document, writes none, and counts the outcome
 *     records.c     makes the records of each document for that
 *     outcome.c     finds in the groups what would match, break or collide
 *     twins.c       settles the documents that would get one _id
 *     metadata.c    checks validators, caps and, with unique.c, indexes
 *     selections.c  checks views and partial indexes
 *     plan.c        runs those in turn
 */
#ifndef COMMANDS_MEND_RULES_H
#define COMMANDS_MEND_RULES_H

#include "commands/mend/plan.h"
#include "exec/table.h"

#define NO_BRANCH UINT32_MAX
#define NO_PLACE UINT32_MAX

/* A part of some paths. Together they make a tree for each collection. */
struct branch {
    uint32_t place;
    enum mend_stay stay; /* of all below it, if that is not STAY_NEVER */
    bool is_field;
};

struct collection_rules {
    uint32_t end_place;
    bool has_declared; /* places, which may match more than one path of the tree */
    bool is_declared_target;
    bool has_losers; /* among its twins */
};

struct mend_rules {
    struct catalog all; /* the job's, but with all selected that can be read */
    bool has_excluded;  /* something that is excluded and unread may hold documents */
    struct names tree;
    struct buffer branches;
    size_t foreign_branches; /* if the new form is foreign, how many the user's own paths made */
    struct collection_rules *collections;
    struct table *fixed_ids;     /* NULL if every target changes. Its values are _ids. */
    struct table *losers;        /* NULL if there are no twins. Its values are fates. */
    atomic_bool *keeps_text_ids; /* for each of the options' keeps: it covers some id in text */
    struct names text_paths;     /* those of the refusals */
};

/* A real name holds no NUL, so it is never taken for one of these. */
#define BRANCH_ANY_ID SPAN("\0*\0\0\0\0\0\0")
#define BRANCH_KEY SPAN("\0$\0\0\0\0\0\0")

/* A top-level name lies in an odd scope for its collection, any other in an even one for its
 * parent. */
static inline size_t rules_scope(size_t collection, uint32_t parent)
{
    return parent == NO_BRANCH ? 2 * collection + 1 : 2 * (size_t)parent;
}

static inline struct branch *rules_branch(const struct mend_rules *rules, size_t number)
{
    return &BUFFER_ITEMS(rules->branches, struct branch)[number];
}

static inline bool rules_fix_ids(const struct mend_plan *plan, size_t collection)
{
    return mend_place_at(plan, plan->collections[collection].id_place)->stay != STAY_NEVER;
}

static inline bool place_is_reference(const struct mend_place *place)
{
    return place->row && place->row->kind == REF_REFERENCE;
}

/* Gives BRANCH_ANY_ID for a key that has the new form already, where a path of the user's has a `*`
 * that stood for it before it was mended. Otherwise it gives the name. */
struct span places_fold_key(const struct mend_plan *plan, size_t scope, struct span name);

bool places_make(struct mend_plan *plan, struct failure *failure);

bool text_ids_check(const struct job *job, struct mend_plan *plan, struct failure *failure);

/* Fails if a path to keep leads to no id, since a slip there would let the real one change. */
bool spots_check(struct mend_plan *plan, struct failure *failure);

bool fixed_ids_list(const struct job *job, struct mend_plan *plan, struct failure *failure);

/* Appends the start of a key of `fixed_ids`, which the _id's spelling ends. */
void fixed_ids_append_key(struct buffer *out, size_t collection, objectid_t id);

/* Appends a key of `losers`. A live source's documents have no lasting position, and give 0. */
void twins_append_key(struct buffer *out, size_t entry, uint64_t position, struct value id);
uint64_t twins_position(const struct mend_plan *plan, size_t entry, struct place place);

/* Fills in the plan's counts, and adds its refusals. If it settles twins, it sets `losers`, and
 * must be run again for what is left without them. */
bool rehearsal_run(const struct job *job, struct mend_plan *plan, struct failure *failure);

#endif
