/* The edges between documents: which documents hold the target of each reference value, and which
 * values refer to each document. A value leads to its key in either type. One scan finds them, and
 * only the documents that a search may reach are listed. Then each step in either direction takes
 * constant time.
 *
 *     edges_start
 *     edges_add_document, for any that are in no source, and then edges_scan
 *     edges_spread, for each search
 *     edges_seal
 *     edges_next_target, edges_next_referrer and edges_find_document, on any number of threads
 *     edges_free
 *
 * Documents and values have numbers, which vary from run to run. */
#ifndef GRAPH_EDGES_H
#define GRAPH_EDGES_H

#include "exec/big_array.h"
#include "graph/links.h"
#include "graph/sweep.h"

#define NO_EDGE UINT32_MAX

/* Its keys and its values end where those of the next document start. */
struct edge_document {
    uint64_t hash; /* of its bytes */
    uint32_t collection;
    uint32_t first_key;
    uint32_t first_value;
    uint32_t stored_id; /* for edges_stored */
    uint32_t mark;      /* the caller's own */
};

struct edge_key {
    struct join_key key;
    uint32_t path;
    uint32_t document;
    uint32_t first; /* These three have the same fingerprint. */
    uint32_t next;
    uint32_t first_value; /* only the first key has it */
};

struct edge_value {
    struct join_key key;
    uint32_t named;
    uint32_t document;
    uint32_t first_key; /* These two have the same fingerprint. */
    uint32_t next;
    uint32_t stored;    /* for edges_stored */
    unsigned rule : 28; /* its number among the links' rules */
    unsigned kind : 3;
    unsigned is_like_key : 1;
};

struct first_mark {
    uint32_t mark;
    bool is_start; /* of a search */
};

/* Set the members down to the gap, and leave the rest as zeros. It must not move. */
struct edges {
    const struct job *job;
    struct links *links;
    const bool *wanted_rules; /* those whose values are listed */
    bool stores_values;       /* each _id and each value is kept as it is, too */
    /* Is called on several threads at once. The document may be skimmed. */
    bool (*mark)(void *context, struct task *task, struct first_mark *mark,
                 struct failure *failure);
    void *context;
    /* As graph_new_filter makes it. Searches also start at its keys, and the edges free it. */
    struct bloom filter;

    bool *paths; /* for the readers of links */
    struct sweep sweep;
    ARRAY(struct edge_value) tags; /* what the values with each tag have in common */
    uint32_t document_count;
    struct big_array documents;
    struct big_array keys;
    struct big_array values;
    struct big_array stored;
    struct big_array slots;
    size_t slot_mask;
    pthread_mutex_t lock;
    struct edge_worker *workers;
};

/* The memory is for the sealed edges. Until then they use as much again. */
void edges_start(struct edges *edges, size_t memory);

/* The edges may be all zeros. */
void edges_free(struct edges *edges);

/* Lists the keys of a sound document that is in no source. Searches start at it. */
bool edges_add_document(struct edges *edges, size_t collection, struct span document, uint32_t mark,
                        struct failure *failure);

/* Reads the wanted entries of the catalog. */
bool edges_scan(struct edges *edges, const bool *wanted, struct failure *failure);

/* Reaches all that a search may, if it goes from targets down to their referrers by the rules whose
 * flags are set, and perhaps up by any listed value. Documents with one _id go together. */
bool edges_spread(struct edges *edges, const bool *leads_down, bool goes_up,
                  struct failure *failure);

/* Lists the documents that are reached. */
bool edges_seal(struct edges *edges, struct failure *failure);

/* Whether every document with this key is listed. That holds for each key that a search meets. */
static inline bool edges_cover(const struct edges *edges, const struct join_key *key)
{
    return bloom_may_have(&edges->filter, key);
}

static inline struct edge_document *edges_document(const struct edges *edges, uint32_t number)
{
    return (struct edge_document *)edges->documents.items + number;
}

static inline const struct edge_key *edges_key(const struct edges *edges, uint32_t number)
{
    return (const struct edge_key *)edges->keys.items + number;
}

static inline const struct edge_value *edges_value(const struct edges *edges, uint32_t number)
{
    return (const struct edge_value *)edges->values.items + number;
}

static inline const struct rule *edges_rule(const struct edges *edges,
                                            const struct edge_value *value)
{
    return &edges->links->rules.list.items[value->rule];
}

/* An _id, or the key that a value spells. It is missing unless the edges store values. */
struct value edges_stored(const struct edges *edges, uint32_t stored);

/* A link that has a rule, as a value of no document. */
struct edge_value edges_value_of(const struct edges *edges, const struct link *link);

/* The first of the keys with this fingerprint, at any path, or NO_EDGE. */
uint32_t edges_find_key(const struct edges *edges, const struct join_key *key);

/* The number of the task's document, whose links the reader has just read. It is NO_EDGE if no
 * document with those bytes was listed, and that of the latest if several were. */
uint32_t edges_find_document(const struct edges *edges, const struct link_reader *reader,
                             const struct task *task);

/* Start it with just `value` set. Each call gives another document that has the value's key, and
 * then NO_EDGE. */
struct target_cursor {
    const struct edge_value *value;
    bool has_started;
    uint32_t key;
};

uint32_t edges_next_target(const struct edges *edges, struct target_cursor *cursor);

/* Start it with just `document` set. Each call gives another listed value that refers to one of the
 * document's keys, and then NULL. */
struct referrer_cursor {
    uint32_t document;
    uint32_t keys_taken;
    const struct edge_value *value;
};

const struct edge_value *edges_next_referrer(const struct edges *edges,
                                             struct referrer_cursor *cursor);

#endif
