/* A mend's options, and what they mean for each path of a plan: whether its ids change, and if not,
 * why. */
#ifndef COMMANDS_MEND_PATHS_H
#define COMMANDS_MEND_PATHS_H

#include "change/plan.h"

enum twin_policy { TWINS_REFUSE, TWINS_KEEP_OBJECTID, TWINS_KEEP_STRING };

/* Each is COLLECTION[.PATH], as the user wrote it. */
typedef ARRAY(const char *) mend_name_array;

struct mend_options {
    enum twin_policy twins;
    mend_name_array fields; /* paths whose strings change, references or not */
    mend_name_array keeps;  /* what stays, with all below it */
};

enum mend_refusal_kind {
    REFUSAL_HELD = REFUSAL_OF_EDIT, /* ids that change elsewhere are also held here, and stay */
    REFUSAL_HELD_IN_TEXT,           /* or within longer text, which would no longer spell them */
    REFUSAL_FIXED_ID,               /* _ids are to change, and a server cannot do that in place */
    REFUSAL_TWINS,                  /* the policy does not single one out, or there is none */
    REFUSAL_COMPOUND_TARGET /* compound _ids would change that a declared reference points at */
};

/* Why the ids at a path stay as they are. */
enum mend_skip {
    SKIP_NONE,         /* they all take their new form */
    SKIP_NO_REFERENCE, /* only its ObjectIds do: nothing shows that its strings are ids */
    SKIP_KEPT,
    SKIP_IN_REFERENCE, /* they lie within a declared reference, which points at a compound _id */
    SKIP_INTERNAL,
    SKIP_LEFT_OUT,
    SKIP_EXCLUDED,
    SKIP_CAPPED,
    SKIP_SHARD_KEY,
    SKIP_TIME_SERIES,
    SKIP_UNJUDGED /* their target may be an excluded collection that is not read */
};

/* Whether its ObjectIds change, at least. */
static inline bool mend_skip_allows_change(enum mend_skip skip)
{
    return skip == SKIP_NONE || skip == SKIP_NO_REFERENCE;
}

/* Whether the user has accepted that its ids may match no more. */
static inline bool mend_skip_is_accepted(enum mend_skip skip)
{
    return skip == SKIP_KEPT || skip == SKIP_IN_REFERENCE;
}

/* Whether all its ids stay, for a reason whose consequences the user has not accepted. */
static inline bool mend_skip_is_imposed(enum mend_skip skip)
{
    return !mend_skip_allows_change(skip) && !mend_skip_is_accepted(skip) && skip != SKIP_INTERNAL;
}

enum mark_kind { MARK_KEEP, MARK_FIELD, MARK_SHARD_KEY, MARK_REFERENCE, MARK_NO_TARGET };

/* A path that an option, a rule or a shard key names. */
struct path_mark {
    enum mark_kind kind;
    size_t collection;
    struct span text;
    atomic_bool holds_ids;
};

struct mend_collection {
    enum mend_skip skip;
    bool has_marks;
    bool is_declared_target;
};

struct mend_paths {
    const struct change_plan *plan;
    ARRAY(struct path_mark) marks;
    struct mend_collection *collections;
    enum mend_skip *skips; /* for each path of the plan */
};

/* It also tells the plan what is kept. The caller frees the paths, also after a failure. */
bool mend_paths_start(struct mend_paths *paths, struct change_plan *plan, struct failure *failure);
void mend_paths_free(struct mend_paths *paths);

/* Fails if a path to keep leads to no id, since a slip there would let the real one change. */
bool mend_paths_check_keeps(const struct mend_paths *paths, struct failure *failure);

/* For ids at a path that the plan lacks. A path to keep that leads there then counts as holding
 * ids. Several threads may call this at once. */
enum mend_skip mend_skip_at(const struct mend_paths *paths, size_t collection, struct span text);

static inline enum mend_skip mend_skip_of(const struct mend_paths *paths,
                                          const struct change_path *path)
{
    return paths->skips[path - paths->plan->paths.items];
}

/* That of a collection's _ids. */
static inline enum mend_skip mend_id_skip(const struct mend_paths *paths, size_t collection)
{
    const struct change_collection *own = &paths->plan->collections[collection];
    return own->first_path < own->end_path ? paths->skips[own->first_path] : SKIP_EXCLUDED;
}

#endif
