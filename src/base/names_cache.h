/* Remembers the latest lookups in a table of names, for a thread that meets the same few field
 * names over and over. */
#ifndef BASE_NAMES_CACHE_H
#define BASE_NAMES_CACHE_H

#include "base/names.h"

#define NAMES_CACHE_BITS 10

/* Eight bytes of each name that is sought must be readable, however short it is. */
struct names_cache_slot {
    uint64_t head;    /* the name's first bytes */
    const char *text; /* the table's own copy */
    size_t scope;     /* plus one, so that 0 marks an empty slot */
    uint32_t length;
    uint32_t number;
};

/* Start it as all zeros. */
struct names_cache {
    struct names_cache_slot slots[1 << NAMES_CACHE_BITS];
};

ALWAYS_INLINE uint64_t names_cache_head(struct span name)
{
    static const uint8_t masks[16] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff};
    uint64_t head;
    uint64_t mask;
    memcpy(&head, name.data, sizeof head);
    memcpy(&mask, masks + (name.length < sizeof head ? sizeof head - name.length : 0), sizeof mask);
    return head & mask;
}

/* Gives the name's slot, and returns whether it holds the name. */
ALWAYS_INLINE bool names_cache_find(struct names_cache *cache, size_t scope, struct span name,
                                    struct names_cache_slot **slot)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t head = names_cache_head(name);
    uint64_t hash = (head + ((uint64_t)scope << 8 | name.length) * odd) * odd;
    *slot = &cache->slots[hash >> (64 - NAMES_CACHE_BITS)];
    return (*slot)->head == head && (*slot)->scope == scope + 1 && (*slot)->length == name.length &&
           (name.length <= sizeof head ||
            span_equal((struct span){(*slot)->text, name.length}, name));
}

/* Fills the slot with a name that the table has under this number. */
static inline void names_cache_keep(struct names_cache_slot *slot, const struct names *names,
                                    struct span name, size_t number)
{
    const struct name *kept = names_at(names, number);
    *slot = (struct names_cache_slot){names_cache_head(name), kept->text.data, kept->scope + 1,
                                      (uint32_t)name.length, (uint32_t)number};
}

#endif
