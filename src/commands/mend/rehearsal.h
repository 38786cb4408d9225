/* The records of a rehearsal, and what its workers find in them. An id's records share the key that
 * it has in any form, and tell its form before and after the mend by spellings. */
#ifndef COMMANDS_MEND_REHEARSAL_H
#define COMMANDS_MEND_REHEARSAL_H

#include "commands/mend/mender.h"
#include "commands/mend/rules.h"
#include "exec/grouping.h"

#define CONTENT_HASH_SIZE 16
#define MEND_EXAMPLES 3

enum record_flag {
    /* Of a holder. */
    HOLDER_IS_TARGET = 1,   /* references may match it under this key */
    HOLDER_MAY_BE_TWIN = 2, /* this key stands for the _id that it will have */
    HOLDER_IS_LOSER = 4,
    HOLDER_IS_ASIDE = 8, /* it goes to NAME.set_aside, or is there already */
    /* Of a use. */
    USE_OF_KEY = 1
};

/* A document's _id. Its record holds GROUP_BUILD_SIDE and then the members in order; those from
 * `entry` on only if it may be a twin. */
struct holder {
    size_t collection;
    uint8_t flags;
    struct span before;
    struct span after;
    size_t entry;
    uint64_t position;
    struct span content; /* a hash of the document with all its ids in the new form */
    struct value id;
};

/* Any other id. Its record holds a byte that is not GROUP_BUILD_SIDE, and then the members in
 * order. */
struct use {
    uint32_t place;
    uint32_t dbref;
    uint8_t stay;
    uint8_t flags;
    struct span before;
    struct span after;
};

struct objection {
    uint64_t count;
    struct examples examples;
};

/* What one worker has found at one place. */
struct place_outcome {
    struct mend_counts counts;
    struct objection *objections; /* for each kind of refusal, or NULL while there is none */
};

struct rehearser {
    WORKER_STATE struct rehearsal *rehearsal;
    size_t number;
    struct place_outcome *places;
    struct mend_collection *collections;
    struct buffer record;

    /* For the document in hand. */
    struct outline outline;
    struct mender mender;
    struct id_key before;
    struct id_key after;
    bool has_odd_forms; /* some id is not left in the new form */
    struct buffer uniform;

    /* For the group in hand. */
    struct buffer holder_bytes;
    struct buffer holders;
};

struct rehearsal {
    const struct job *job;
    struct mend_plan *plan;
    bool has_several_databases;
    struct grouping *grouping;
    struct table *losers; /* NULL if the twins have been settled before */
    atomic_bool has_losers;
    struct rehearser *workers;
};

/* Gives the worker its arrays, unless it has them. */
bool rehearser_start(struct rehearser *worker, struct failure *failure);

/* Keeps the first few distinct values. False means that memory ran out. */
bool mend_offer_example(struct examples *examples, struct value value, struct buffer *scratch);

/* Counts a reason to refuse at the place, with the value as an example. */
bool rehearser_object(struct rehearser *worker, enum refusal_kind kind, uint32_t place,
                      struct value value, struct failure *failure);

bool records_take_batch(void *rehearsal, struct task *task, struct failure *failure);
group_visitor outcome_take_group;

/* Settles two or more holders of one collection that may be twins. */
bool twins_settle(struct rehearser *worker, const struct holder *twins, size_t count,
                  struct failure *failure);

#endif
