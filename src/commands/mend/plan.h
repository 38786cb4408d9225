/* Plans a mend: which ids and references change, and whether that is safe. A plan writes nothing.
 * Once made, it gives the new form of any document of its sources. */
#ifndef COMMANDS_MEND_PLAN_H
#define COMMANDS_MEND_PLAN_H

#include "database/live.h"
#include "document/id_key.h"
#include "document/splice.h"
#include "graph/graph.h"

/* The twins that lose go to a collection with this after its name. */
#define MEND_SET_ASIDE ".set_aside"

/* In place, the twins of one _id change together, and each but one may need two swaps. */
#define MEND_MAX_TWINS_IN_PLACE ((EXCHANGE_MAX_SWAPS + 1) / 2)

enum twin_policy { TWINS_REFUSE, TWINS_KEEP_OBJECTID, TWINS_KEEP_STRING };

/* A collection, and a path in it with the escapes of document/path.h, or no bytes for all of it. */
struct mend_spot {
    size_t collection;
    struct span path;
};

/* Only the catalog's selected collections change. */
struct mend_options {
    enum id_shape to;
    enum twin_policy twins;
    struct buffer fields; /* of struct mend_spot: paths whose strings change, references or not */
    struct buffer keeps;  /* of struct mend_spot: what stays, with all below it */
    struct graph_options refs;
    bool bypasses_validation;
    bool bypasses_filters;  /* those of views and partial indexes */
    bool allows_idle_keeps; /* an earlier plan has checked their spelling */
    bool is_in_place; /* the result is not a new dump, so a server's limits on changes apply */
};

/* Why the ids at a place stay as they are. */
enum mend_stay {
    STAY_NEVER,        /* they all take their new form */
    STAY_NO_REFERENCE, /* only its ObjectIds do: nothing shows that its strings are ids */
    STAY_KEPT,
    STAY_INTERNAL, /* admin, config, local, system.* and *.set_aside */
    STAY_LEFT_OUT,
    STAY_EXCLUDED,
    STAY_CAPPED,
    STAY_SHARD_KEY,
    STAY_TIME_SERIES,
    STAY_UNJUDGED /* their target may be an excluded collection that is not read */
};

struct mend_counts {
    uint64_t changes;       /* values that take another form */
    uint64_t stays;         /* values that are not in the new form, and stay so */
    uint64_t matched_after; /* of a reference */
    uint32_t types;         /* mend_type_bit of each value that changes, before and after */
};

static inline uint32_t mend_type_bit(bson_type_t type)
{
    return type <= BSON_TYPE_DECIMAL128 ? UINT32_C(1) << type : 0;
}

/* A collection's _id, or a path that holds ids. */
struct mend_place {
    size_t collection;
    const char *path;
    const struct ref_row *row; /* NULL for the _id */
    enum mend_stay stay;
    struct mend_counts counts;
};

struct mend_collection {
    enum mend_stay stay;
    uint32_t id_place; /* the number of its _id's place, which its other places follow */
    uint64_t documents;
    uint64_t changed;   /* documents that stay in it, with other bytes */
    uint64_t new_ids;   /* those of them whose _id changes */
    uint64_t merged;    /* twins that differ from the one that is kept only in the form of ids */
    uint64_t set_aside; /* other twins */
    uint64_t bytes_before;
    uint64_t bytes_after;
};

enum refusal_kind {
    REFUSAL_BREAKS,         /* references that match would stop matching, since they stay */
    REFUSAL_HELD,           /* ids that change elsewhere are also held here, where they stay */
    REFUSAL_HELD_IN_TEXT,   /* or within longer text, which would no longer spell them */
    REFUSAL_FIXED_ID,       /* _ids are to change, and a server cannot do that in place */
    REFUSAL_UNREAD,         /* it was not read, and may hold documents */
    REFUSAL_EXCLUDED,       /* it is excluded, and is known to refer to _ids that change */
    REFUSAL_TWINS,          /* the policy does not single one out, or there is none */
    REFUSAL_TOO_MANY_TWINS, /* for one atomic change in place */
    REFUSAL_ASIDE_TAKEN,    /* twins that are set aside would share an _id there */
    REFUSAL_TOO_LARGE,
    REFUSAL_KEYS_COLLIDE,    /* two keys of one map would become the same */
    REFUSAL_COMPOUND_TARGET, /* compound _ids would change that a declared reference points at */
    REFUSAL_TOO_MANY_PATHS,
    REFUSAL_OPLOG,
    REFUSAL_UNIQUE_INDEX,
    REFUSAL_CAPPED,
    REFUSAL_VALIDATOR,
    REFUSAL_PARTIAL_INDEX,
    REFUSAL_VIEW,            /* the collection is the view, and the place is one that it reads */
    REFUSAL_NO_TRANSACTIONS, /* an _id would change on a standalone server */
    REFUSAL_KINDS
};

struct mend_refusal {
    enum refusal_kind kind;
    size_t collection;
    const struct mend_place *place; /* NULL if it concerns the whole collection */
    const char *index;              /* the name of an index, or NULL */
    const char *text_path;          /* for REFUSAL_HELD_IN_TEXT; "" stands for top-level names */
    uint64_t count;
    struct examples examples; /* ids or _ids, for mend_example */
};

/* It refers to the job's catalog and to the options, which must outlive it. Collections go by their
 * numbers in the catalog, and those of one name by the first, as in struct ref_row. */
struct mend_plan {
    const struct catalog *catalog;
    const struct mend_options *options;
    struct graph refs; /* of all collections, selected or not, before the mend */
    struct mend_collection *collections;
    struct buffer places;
    struct buffer idle_fields; /* of struct mend_spot: the options' fields that hold no id */
    struct buffer refusals;    /* if there is any, the plan must not be carried out */

    struct mend_rules *rules;
};

/* It reads the sources several times, so none may be a pipe. A refusal is no failure. The caller
 * frees the plan, also after a failure. */
bool mend_plan_make(const struct job *job, const struct mend_options *options,
                    struct mend_plan *plan, struct failure *failure);
void mend_plan_free(struct mend_plan *plan);

/* Whether it is among the collections of STAY_INTERNAL. */
bool mend_is_internal(struct collection_name name);

/* Whether any document would change, or leave its collection. */
bool mend_plan_has_changes(const struct mend_plan *plan);

/* Whether all was read and checked, apart from what the user has excluded or kept. */
bool mend_plan_is_complete(const struct mend_plan *plan);

/* Adds a refusal with a count of 0 and no examples, or gives NULL if memory ran out. */
struct mend_refusal *mend_plan_refuse(struct mend_plan *plan, enum refusal_kind kind,
                                      size_t collection);

/* An example is a value, as record_add_value writes it. */
struct value mend_example(const struct mend_refusal *refusal, size_t index);

/* The part of the job's memory that a plan leaves to the work that follows it. */
size_t mend_plan_spare_memory(const struct job *job);

static inline size_t mend_place_count(const struct mend_plan *plan)
{
    return BUFFER_COUNT(plan->places, struct mend_place);
}

static inline struct mend_place *mend_place_at(const struct mend_plan *plan, size_t number)
{
    return &BUFFER_ITEMS(plan->places, struct mend_place)[number];
}

static inline struct mend_collection *mend_collection_of(const struct mend_plan *plan, size_t entry)
{
    return &plan->collections[catalog_at(plan->catalog, entry)->namesake];
}

#endif
