#include "exec/pair_map.h"

#define FIRST_SIZE 256
#define LARGE_SIZE 2048

struct pair_entry *pair_map_add(struct pair_map *map, uint32_t first, uint32_t second)
{
    /* A small map is kept sparse for speed, and a large one dense for memory. */
    size_t capacity = map->entries.count / 4 * (map->entries.count < LARGE_SIZE ? 1 : 3);
    if (map->used >= capacity) {
        size_t size = map->used > 0 ? 2 * map->entries.count : FIRST_SIZE;
        struct pair_map grown = {{xcalloc(size, sizeof(struct pair_entry)), size, size}, map->used};
        FOR_EACH (entry, &map->entries) {
            if (entry->is_used)
                *pair_map_probe(&grown, entry->first, entry->second) = *entry;
        }
        pair_map_free(map);
        *map = grown;
    }
    map->used++;
    struct pair_entry *entry = pair_map_probe(map, first, second);
    *entry = (struct pair_entry){first, second, .is_used = true};
    return entry;
}
