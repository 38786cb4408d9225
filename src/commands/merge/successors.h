/* Finds the documents that the pairs of a merge name, and the key that succeeds each of OLD's. */
#ifndef COMMANDS_MERGE_SUCCESSORS_H
#define COMMANDS_MERGE_SUCCESSORS_H

#include "change/plan.h"
#include "graph/links.h"

struct merge_options {
    const char *collection;
    struct buffer pairs;  /* OLD and NEW in turn, each as record_add_value writes it */
    bool may_have_header; /* the first pair is passed over if both are texts that are no _id */
};

enum merge_refusal {
    REFUSAL_NO_OLD = REFUSAL_OF_EDIT,
    REFUSAL_NO_NEW,
    REFUSAL_CHAIN,
    REFUSAL_OLD_TWICE,
    REFUSAL_PAIR_TWINS,
    REFUSAL_SELF_REFERENCE,
    REFUSAL_CANNOT_CHANGE
};

/* A key that the pairs name. */
struct merge_party {
    struct value given;
    struct join_key key;
    size_t into; /* of an OLD, the party that is its NEW; otherwise NO_NAME */
    bool is_new;
    bool is_void; /* an OLD whose pair is refused, or is a header */
};

struct merge_key {
    uint32_t path; /* as links_key_path gives it */
    struct fingerprint print;
    struct value value;
    bool is_in_array; /* it names one of several things, and so nothing of NEW's succeeds it */
};

/* The document that a party has in the merged collection, or in one that shares its _ids. */
struct merge_target {
    struct value id; /* missing if there is none */
    ARRAY(struct merge_key) keys;
    bool is_aside; /* an earlier run has set it aside */
    bool has_twin;
    bool takes_new_id; /* NEW has no document here, so this one of OLD's becomes it */
    size_t survivor;   /* of a NEW with no document here: one more than that OLD's party, or 0 */
};

/* What becomes of the references to one key. */
struct merge_successor {
    struct value before;
    struct value after; /* missing if NEW has no such key, or if two NEWs would succeed it */
    size_t collection;
    struct value survivor; /* the present _id of the document that has `after` */
    bool is_held;          /* a document that stays has the key too */
};

struct merge_state {
    size_t collection;
    uint64_t pairs;
    bool has_header;
    ARRAY(struct merge_party) parties;
    struct names party_numbers; /* by fingerprint */

    /* For each collection that is merged or shares its _ids, one for each party. Otherwise NULL. */
    struct merge_target **targets;
    size_t collection_count;

    struct links *links;
    ARRAY(struct merge_successor) successors;
    struct names successor_numbers; /* by the key's path and fingerprint */
    struct bloom old_keys;          /* a filter of those, which spares most look-ups */
    struct names copies;            /* the bytes of all values here */
};

/* The edit's `prepare` and `free_state`. */
bool merge_prepare(struct change_plan *plan, struct failure *failure);
void merge_free_state(void *own);

bool merge_find_collection(const struct catalog *catalog, const char *name, size_t *collection,
                           struct failure *failure);

/* The party whose key this is in any spelling, or NO_NAME. */
size_t merge_party_of(const struct merge_state *state, struct value id, struct buffer *scratch);

/* NULL if the link leads to no OLD. If it may also lead to a document that stays, `is_shared` is
 * set. */
const struct merge_successor *merge_successor_of(const struct merge_state *state,
                                                 const struct link *link, bool *is_shared);

static inline bool merge_is_old(const struct merge_state *state, size_t party)
{
    return party != NO_NAME && state->parties.items[party].into != NO_NAME &&
           !state->parties.items[party].is_void;
}

#endif
