/* What the threads that read a database learn and share: which collections take part, their paths,
 * and the tags of their records. */
#ifndef GRAPH_SCHEMA_H
#define GRAPH_SCHEMA_H

#include "document/path_tree.h"
#include "graph/naming.h"
#include "graph/tags.h"

#include <stdatomic.h>

/* How many distinct texts and numbers of a path are kept, to judge what share of them a key has. */
#define SAMPLE_SIZE 64

struct schema_collection {
    bool is_in_scope; /* its database is read, and it is not excluded */
    bool takes_part;
    bool has_known_ids;  /* it takes part, and its _ids are read */
    bool is_live;        /* it may change while it is read, and can be queried by _id */
    bool has_live_part;  /* some entry of its name can */
    bool has_other_part; /* some entry of its name cannot */
    bool has_required;   /* some rule of its paths is `required` */
    bool has_other_keys; /* some rule has a key here that is not the _id */
    uint32_t id_path;
    _Atomic uint64_t documents;
};

/* Why a path may be a key. */
enum key_reason { KEY_IS_ID = 1, KEY_IS_DECLARED = 2, KEY_IS_INDEXED = 4, KEY_IS_NAMED = 8 };

/* The distinct values with the lowest hashes, in that order. */
typedef ARRAY(struct join_record) value_sample;

/* What the threads have seen at a path, beside its records. */
struct path_notes {
    uint64_t unrecorded; /* values that have no record */
    value_sample sample;
    uint8_t key_reasons;
    bool was_array;
    bool was_last; /* it has been the last of several fields */
};

struct path_rule {
    uint32_t path;
    uint32_t rule;
    uint32_t narrowness; /* of a path's rules, the narrower is tried first */
};

typedef ARRAY(struct path_rule) path_rule_array;

/* Some rules, in their order. */
struct rule_run {
    const struct path_rule *items;
    uint32_t count;
};

/* Set the members down to the gap, and leave the rest as zeros. */
struct schema {
    const struct catalog *catalog;
    const struct rules *rules;
    bool infers; /* values are recorded at every path, and not only at those of the rules */
    bool notes_positions; /* each value's payload has its path with array positions and real keys */
    /* If this is foreign, an _id in this shape is also a key for its id, in the wrong type. */
    enum id_shape mended_shape;
    /* The paths, scoped by collection, all of whose texts are recorded though their names say
     * nothing. NULL stands for every path. */
    const struct names *text_paths;

    struct naming naming;
    struct path_tree paths;
    struct tags tags;
    struct schema_collection *collections; /* for each entry of the catalog */
    uint32_array rule_paths;               /* for each rule */
    uint32_array rule_keys;                /* the paths of all the rules' keys */
    uint32_array first_keys;               /* for each rule: where its own start */
    path_rule_array by_path;
    path_rule_array by_key;
    ARRAY(uint8_t) given_keys;  /* the reasons of given paths */
    atomic_bool *has_fitted;    /* for each rule */
    _Atomic uint64_t unchecked; /* DBRefs whose target is not read */

    pthread_mutex_t lock; /* guards the notes */
    ARRAY(struct path_notes) notes;
};

/* Targets are sought in every collection of a database that has a selected one, or a
 * rule's target. */
void schema_start(struct schema *schema);
void schema_free(struct schema *schema);

/* Gives the rules that `by_path` or `by_key` has for the path. */
struct rule_run schema_find_rules(const path_rule_array *index, uint32_t path);

static inline const struct rule *schema_rule(const struct schema *schema, struct rule_run run,
                                             size_t index)
{
    return &schema->rules->list.items[run.items[index].rule];
}

/* Adds what one thread has seen, and frees that. */
void schema_add_notes(struct schema *schema, uint32_t path, struct path_notes *notes);

static inline struct path_notes schema_notes(const struct schema *schema, uint32_t path)
{
    return path < schema->notes.count ? schema->notes.items[path] : (struct path_notes){0};
}

/* The record's place in the sample, or SAMPLE_SIZE if it has none to take. */
size_t sample_place(const value_sample *values, const struct join_key *key);
void sample_insert(value_sample *values, size_t place, struct join_record record);

#endif
