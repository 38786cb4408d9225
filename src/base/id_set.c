#include "base/id_set.h"

#include "base/memory.h"

#include <string.h>

#define FIRST_CAPACITY 1024

static bool is_zero(const objectid_t *id)
{
    return memcmp(id, &(objectid_t){{0}}, sizeof *id) == 0;
}

/* The slot that holds `id`, or the empty one where it belongs. */
static objectid_t *find_slot(const struct id_set *set, const objectid_t *id)
{
    for (size_t at = (size_t)objectid_hash(id, set->seed);; at++) {
        objectid_t *slot = &set->slots[at & (set->capacity - 1)];
        if (is_zero(slot) || objectid_equal(slot, id))
            return slot;
    }
}

static void grow(struct id_set *set)
{
    struct id_set larger = *set;
    larger.capacity = set->capacity ? 2 * set->capacity : FIRST_CAPACITY;
    larger.slots = xcalloc(larger.capacity, sizeof *larger.slots);
    /* An address differs from run to run, so no input can be made to collide. */
    if (!set->slots)
        larger.seed = (uintptr_t)larger.slots;

    for (size_t i = 0; set->slots && i < set->capacity; i++) {
        if (!is_zero(&set->slots[i]))
            *find_slot(&larger, &set->slots[i]) = set->slots[i];
    }
    free(set->slots);
    *set = larger;
}

bool id_set_add(struct id_set *set, const objectid_t *id)
{
    if (is_zero(id)) {
        bool is_new = !set->has_zero;
        set->has_zero = true;
        return is_new;
    }
    if (set->count >= set->capacity / 4 * 3)
        grow(set);

    objectid_t *slot = find_slot(set, id);
    if (!is_zero(slot))
        return false;
    *slot = *id;
    set->count++;
    return true;
}

void id_set_free(struct id_set *set)
{
    free(set->slots);
    *set = (struct id_set){0};
}
