/* A column is all the values of one key: a collection's _id, another field that may be referred to,
 * or the ids of some subdocuments. */
#ifndef GRAPH_COLUMNS_H
#define GRAPH_COLUMNS_H

#include "graph/collector.h"

/* How many values have one tag, and met one set of keys. */
struct match_count {
    uint32_t path;
    uint32_t tag;
    uint32_t set;
    uint64_t count;
};

/* The counts of one path. */
struct match_counts {
    const struct match_count *items;
    size_t count;
};

struct column {
    uint32_t path;
    uint32_t collection;
    uint64_t keys;
    uint64_t repeats;
    uint64_t of_kind[KIND_NONE];
    uint64_t as_text;       /* ObjectIds that are not stored in their own type */
    uint32_t uuid_spelling; /* the commonest */
    uint64_t with_uuid_spelling;
    uint64_t random_texts;
    uint64_t token_lengths;
    uint8_t reasons;    /* a bit for each enum key_reason; none for the ids of subdocuments */
    bool is_target;     /* inference may choose it */
    bool shares;        /* some random keys with another such column of its database */
    bool has_twins;     /* two of its keys are one, in any spelling */
    uint32_t candidate; /* inference's own */
};

struct columns {
    const struct collector *collector;
    ARRAY(struct column) list;
    uint32_array of_path;     /* the index plus one, or 0 */
    uint32_array shared_sets; /* the sets that have random keys of several columns */
};

/* The collector's join has been visited. The ids of subdocuments are no targets at first. */
void columns_start(struct columns *columns, const struct collector *collector,
                   struct match_counts all);
void columns_free(struct columns *columns);

/* NULL if the path has no keys. */
static inline struct column *columns_at(const struct columns *columns, uint32_t path)
{
    uint32_t number = path < columns->of_path.count ? columns->of_path.items[path] : 0;
    return number > 0 ? &columns->list.items[number - 1] : NULL;
}

/* Whether it is what its collection's documents go by, so that by inference it refers
 * to nothing. */
static inline bool column_is_own_key(const struct column *column)
{
    return column->reasons & KEY_IS_NAMED && 100 * column->repeats <= column->keys;
}

/* Whether this key of the column is too random to be met by chance. */
bool column_key_is_random(const struct column *column, const struct tag *key);

/* Adds the kinds of which the column has a tenth, or with `takes_rare` any. */
void key_look_add(struct key_look *look, const struct column *column, bool takes_rare);
bool key_look_fits(struct key_look look, const struct tag *value);

/* Whether the value is such a key that was cut or padded, or is what a bug leaves. */
bool key_look_is_damaged(struct key_look look, const struct tag *value);

/* for (struct key_cursor key = keys_of(collector, set); key_cursor_next(&key);) goes through the
 * tags of a set. */
struct key_cursor {
    const struct collector *collector;
    uint32_t rest;
    const struct tag *tag;
    size_t collection;
};

static inline struct key_cursor keys_of(const struct collector *collector, uint32_t set)
{
    return (struct key_cursor){.collector = collector, .rest = set};
}

static inline bool key_cursor_next(struct key_cursor *key)
{
    if (key->rest == EMPTY_SET)
        return false;
    const struct tag_set *set = &join_sets(key->collector->join)->sets.items[key->rest];
    key->rest = set->rest;
    key->tag = collector_tag(key->collector, set->tag);
    key->collection = collector_collection_of(key->collector, key->tag);
    return true;
}

static inline bool key_cursor_is_id(const struct key_cursor *key)
{
    return collector_is_id(key->collector, key->tag);
}

#endif
