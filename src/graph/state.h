/* What the steps of a search share:
 *
 *     uses.c      makes the records of a document
 *     holders.c   reads a group: who holds the id, and then each use of it
 *     tallies.c   counts the uses that are alike
 *     sharing.c   finds the collections that have _ids in common
 *     rows.c      gathers the tallies by path, and judges them by the targets
 *     rules.c     chooses those targets
 *     faults.c    goes over the groups again for every bad value
 *     recheck.c   looks those up again in a live source
 */
#ifndef GRAPH_STATE_H
#define GRAPH_STATE_H

#include "document/id_key.h"
#include "exec/record_codec.h"
#include "graph/naming.h"
#include "graph/search.h"

#define USE_RECORD (GROUP_BUILD_SIDE + 1)

/* A site is a path's number, or this bit and a declaration's index. */
#define SITE_DECLARED (UINT32_C(1) << 31)

/* A pin is the collection that a DBRef names, or one of these. */
#define PIN_NONE UINT32_MAX
#define PIN_ABSENT (UINT32_MAX - 1)

enum use_flag {
    USE_IS_KEY = 1,    /* it is the name of a field */
    USE_IS_OWN_ID = 2, /* it is a subdocument's _id or id */
    USE_IS_PINNED = 4,
    USE_IS_TEXT = 8,  /* or an object: anything but an ObjectId */
    USE_IS_ZERO = 16, /* the all-zero id, which mostly means "none" */
    USE_IS_NO_ID = 32 /* a key of another kind, at a declared path */
};

/* An id value. Its record holds USE_RECORD, the site, the flags, the pin if it has one, the
 * spelling, the value unless the key tells it, and its document's _id. */
struct use {
    uint32_t site;
    uint32_t pin;
    uint8_t flags;
    struct span key;
    struct span spelling;
    struct span rest; /* of the record */
};

/* The collections that hold a value, as an array of uint32_t. Each is twice the collection's
 * number, plus one if it holds the value as it is, and not only its digits. */
struct holding {
    const uint32_t *items;
    size_t count;
};

#define HOLDING_OF_NONE 0

/* The uses at one site with one holding, pin and flags. */
struct tally {
    uint32_t site;
    uint32_t holding_number; /* in its worker's `holdings`, plus one, or HOLDING_OF_NONE */
    uint32_t pin;
    uint32_t flags;
    uint64_t count;
    uint64_t embedded; /* of those, how many are also some subdocument's own id */
    uint64_t in_group; /* how many the group in hand has added */
    uint64_t bar;      /* a key whose start is above this gives no example */
    struct examples examples;

    /* These are set once the groups are done. */
    struct holding holding;
    uint32_t row;
};

/* How many of a collection's _ids are of each form. */
struct id_counts {
    uint64_t objectids;
    uint64_t strings;
    uint64_t others;
};

/* A run of one worker's batches in one collection. */
struct stint {
    size_t collection;
    struct id_counts ids;
};

#define LONE_HOLDINGS 64

/* A holding that has only one item. */
struct lone_holding {
    uint32_t item; /* plus one, or 0 */
    uint32_t number;
};

struct refs_worker {
    /* For the pass. */
    WORKER_STATE struct outline outline;
    struct outline all_fields;
    struct id_key id_key;
    struct buffer record;
    size_t collection; /* of the batch in hand, or NO_COLLECTION if it takes no part */
    bool is_selected;
    struct buffer declarations; /* of uint32_t: the indexes of that collection's */
    struct buffer has_values;   /* a byte for each path */
    struct buffer undeclared;   /* of uint64_t: the values at each path that is declared as none */
    struct buffer has_fitted;   /* a byte for each declaration */
    struct buffer stints;       /* the last is for the batch in hand */
    uint64_t unchecked;

    /* For the group in hand. */
    struct buffer holders; /* each a collection's number and a spelling */
    size_t last_holder;    /* where the last of those starts */
    struct buffer holding;
    uint32_t holding_numbers[2]; /* for the two usual spellings, once they are known */
    struct buffer touched;       /* of size_t: its tallies, if it has no holder */
    bool has_own_id;
    struct buffer rank;

    struct names holdings;
    struct lone_holding lone_holdings[LONE_HOLDINGS];
    struct names sharings; /* the holdings of _ids that several collections have */
    struct buffer tallies;
    uint32_t *slots; /* a hash table of the tallies' numbers plus one */
    size_t slot_count;
};

/* What the search knows of an entry of the catalog. */
struct member {
    uint32_t collection; /* the first entry of its name, or NO_COLLECTION if it takes no part */
    bool is_live;        /* the entry can be queried by _id, through an index */
    bool has_live_part;  /* some entry of its name can */
    bool has_other_part; /* some entry of its name cannot */
    bool is_declared_target;
    bool shares; /* some of its _ids with another collection of its database */
    uint64_t times_named;
    struct id_counts ids;
};

#define NO_COLLECTION UINT32_MAX

struct refs_search {
    const struct job *job;
    const struct refs_options *options;
    struct path_tree *paths;
    struct grouping *grouping;
    struct member *members;
    bool *is_read; /* for each database */
    struct naming naming;
    struct refs_worker *workers;

    struct names sharings;
    struct graph *refs;
    uint32_t *rows_of_sites; /* for each path, and then each declaration */
};

#define NO_ROW UINT32_MAX /* for a site in a collection that is not selected */

static inline size_t refs_declaration_count(const struct refs_options *options)
{
    return BUFFER_COUNT(options->declarations, struct ref_declaration);
}

static inline struct ref_declaration *refs_declaration_at(const struct refs_options *options,
                                                          size_t index)
{
    return &BUFFER_ITEMS(options->declarations, struct ref_declaration)[index];
}

static inline size_t refs_site_index(const struct refs_search *search, uint32_t site)
{
    return site & SITE_DECLARED ? path_tree_count(search->paths) + (site & ~SITE_DECLARED) : site;
}

static inline struct holding holding_of_bytes(struct span bytes)
{
    return (struct holding){(const void *)bytes.data, bytes.length / sizeof(uint32_t)};
}

static inline bool holding_has(struct holding holding, size_t collection)
{
    for (size_t i = 0; i < holding.count; i++) {
        if (holding.items[i] / 2 == collection)
            return true;
    }
    return false;
}

/* ---- holders.c */

/* Notes a holder's record in the worker's group. */
bool holders_add(const struct refs_search *search, struct refs_worker *worker, struct span record,
                 struct failure *failure);

ALWAYS_INLINE struct use holders_read_use(struct span key, struct span record)
{
    static const char zero_key[1 + OBJECTID_SIZE] = {KEY_OBJECTID};
    struct use use = {.key = key, .pin = PIN_NONE};
    record = span_after(record, 1);
    memcpy(&use.site, record_take_bytes(&record, sizeof use.site).data, sizeof use.site);
    use.flags = (uint8_t)record_take_number(&record, 1);
    if (use.flags & USE_IS_PINNED)
        memcpy(&use.pin, record_take_bytes(&record, sizeof use.pin).data, sizeof use.pin);
    if (key.length == sizeof zero_key && memcmp(key.data, zero_key, sizeof zero_key) == 0)
        use.flags |= USE_IS_ZERO;
    if (!id_key_is_of_id(key))
        use.flags |= USE_IS_NO_ID;
    use.spelling = id_key_take_spelling(&record);
    use.rest = record;
    return use;
}

/* Fills the worker's `holding` for a value with this spelling. */
bool holders_find(struct refs_worker *worker, struct span spelling, struct failure *failure);

/* Appends the use's document's _id and then its value, each as record_add_value does. */
void holders_append_use(struct buffer *out, const struct use *use);

/* Appends what orders the use among those of its row. */
void holders_append_rank(struct buffer *out, const struct use *use);

/* ---- sharing.c */

/* Sets each member's `shares`. */
bool sharing_find(struct refs_search *search, struct failure *failure);

/* ---- rules.c */

/* Sets the row's kind, basis and targets from its tallies. */
bool rules_apply(const struct refs_search *search, struct ref_row *row,
                 struct tally *const *tallies, size_t tally_count, struct failure *failure);

/* ---- rows.c */

static inline struct ref_row *rows_at(const struct refs_search *search, size_t index)
{
    return &BUFFER_ITEMS(search->refs->rows, struct ref_row)[index];
}

bool rows_make(struct refs_search *search, struct failure *failure);
bool rows_has_target(const struct ref_row *row, size_t collection);

/* Whether the value counts, and if so its verdict. `row` is a reference. */
bool rows_judge(const struct ref_row *row, struct holding holding, uint32_t pin, uint32_t flags,
                enum ref_verdict *verdict);

/* A fault's bytes are its verdict, and then what holders_append_use gives. */
void rows_append_fault(struct buffer *out, const struct ref_fault *fault);
struct ref_fault rows_take_fault(struct span *bytes);

/* ---- faults.c */

bool faults_are_needed(const struct job *job, const struct refs_options *options);
bool faults_settle(struct refs_search *search, struct failure *failure);

#endif
