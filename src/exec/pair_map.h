/* A hash table from pairs of numbers to a count and a result, for one thread. */
#ifndef EXEC_PAIR_MAP_H
#define EXEC_PAIR_MAP_H

#include "base/buffer.h"

struct pair_entry {
    uint32_t first;
    uint32_t second;
    uint32_t result;
    bool is_used;
    bool has_result;
    uint64_t count;
};

/* Start it as all zeros. To go through the entries, pass over those that are not used. */
struct pair_map {
    ARRAY(struct pair_entry) entries;
    size_t used;
};

struct pair_entry *pair_map_add(struct pair_map *map, uint32_t first, uint32_t second);

/* The entry that holds the pair, or the unused one where it belongs. */
ALWAYS_INLINE struct pair_entry *pair_map_probe(const struct pair_map *map, uint32_t first,
                                                uint32_t second)
{
    uint64_t hash = ((uint64_t)first << 32 | second) * UINT64_C(0x9e3779b97f4a7c15);
    for (size_t at = (size_t)(hash >> 36);; at++) {
        struct pair_entry *entry = &map->entries.items[at & (map->entries.count - 1)];
        if (!entry->is_used || (entry->first == first && entry->second == second))
            return entry;
    }
}

/* Finds the pair's entry, or adds one with zeros. It stays in place until another is added. */
ALWAYS_INLINE struct pair_entry *pair_map_at(struct pair_map *map, uint32_t first, uint32_t second)
{
    struct pair_entry *entry = map->used > 0 ? pair_map_probe(map, first, second) : NULL;
    return entry && entry->is_used ? entry : pair_map_add(map, first, second);
}

static inline void pair_map_free(struct pair_map *map)
{
    array_free(&map->entries);
    map->used = 0;
}

#endif
