/* The one judge of whether a reference matches. */
#ifndef GRAPH_JUDGE_H
#define GRAPH_JUDGE_H

#include "graph/collector.h"
#include "graph/row.h"

#define NO_ROW UINT32_MAX

struct judge {
    const struct collector *collector;
    const row_array *rows;
    uint32_array path_rows; /* for each path: the number of its row plus one, or 0 */
};

/* The tag's row, or NO_ROW. */
static inline uint32_t judge_row_of(const struct judge *judge, uint32_t tag)
{
    uint32_t path = collector_tag(judge->collector, tag)->path;
    return (path < judge->path_rows.count ? judge->path_rows.items[path] : 0) - 1;
}

static inline void judge_set_row(struct judge *judge, uint32_t path, size_t row)
{
    array_pad(&judge->path_rows, (size_t)path + 1);
    judge->path_rows.items[path] = (uint32_t)row + 1;
}

/* Judges the values of a tag that has a row, if they met this set of keys. `side` is TAG_BEFORE or
 * TAG_AFTER, and says which of the keys count. */
enum ref_verdict judge_value(const struct judge *judge, uint32_t tag, uint32_t set, uint8_t side);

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

#endif
