/* Open addressing, with four slots of 16 bytes to a cache line. A key's search starts at a line's
 * first slot, so that it seldom needs a second line. The table is far larger than the caches, and
 * each line is fetched some records ahead of its use. */
#include "exec/key_table.h"

#include <sched.h>
#include <stdatomic.h>

#define PREFETCH_DISTANCE 32
#define PROBE_GROUP 1024
#define SLOTS_PER_LINE 4
#define SET_BEING_WRITTEN UINT32_MAX

struct key_slot {
    struct join_key key;
    _Atomic uint32_t set; /* EMPTY_SET in a free slot */
};

void tag_sets_start(struct tag_sets *sets)
{
    *sets = (struct tag_sets){.lock = PTHREAD_MUTEX_INITIALIZER};
    array_push(&sets->sets, (struct tag_set){0});
}

void tag_sets_free(struct tag_sets *sets)
{
    array_free(&sets->sets);
    pair_map_free(&sets->numbers);
    array_free(&sets->counts);
    pthread_mutex_destroy(&sets->lock);
}

/* Tags mostly come in ascending order, so the walk ends at once, however large the set is. */
static bool set_has(const struct tag_set *sets, uint32_t set, uint32_t tag)
{
    for (; set != EMPTY_SET && sets[set].highest >= tag; set = sets[set].rest) {
        if (sets[set].tag == tag)
            return true;
    }
    return false;
}

__attribute__((noinline)) static uint32_t set_with(struct tag_sets *sets, uint32_t set,
                                                   uint32_t tag)
{
    pthread_mutex_lock(&sets->lock);
    struct pair_entry *known = pair_map_at(&sets->numbers, set, tag);
    if (known->result == EMPTY_SET && set_has(sets->sets.items, set, tag)) {
        known->result = set;
    } else if (known->result == EMPTY_SET) {
        uint32_t highest = sets->sets.items[set].highest;
        known->result = (uint32_t)sets->sets.count;
        array_push(&sets->sets, (struct tag_set){tag, set, tag > highest ? tag : highest, 0});
    }
    uint32_t result = known->result;
    pthread_mutex_unlock(&sets->lock);
    return result;
}

void tag_sets_merge(struct tag_sets *sets, struct pair_map *insertions)
{
    FOR_EACH (entry, &insertions->entries) {
        if (!entry->is_used)
            continue;
        /* A count may pass below zero, until all threads are merged. */
        sets->sets.items[entry->first].keys -= entry->first == EMPTY_SET ? 0 : entry->count;
        sets->sets.items[entry->result].keys += entry->count;
        array_pad(&sets->counts, (size_t)entry->second + 1);
        sets->counts.items[entry->second].keys += entry->count;
        sets->counts.items[entry->second].repeats +=
            entry->result == entry->first ? entry->count : 0;
    }
    pair_map_free(insertions);
}

size_t key_table_capacity(size_t memory)
{
    size_t slot_count = memory / sizeof(struct key_slot);
    return (slot_count < UINT32_MAX ? slot_count : UINT32_MAX) / 4 * 3;
}

void key_table_start(struct key_table *table, struct tag_sets *sets, size_t key_count,
                     size_t memory)
{
    size_t slot_count = 2 * key_count <= key_table_capacity(memory) / 3 * 4
                            ? 2 * key_count
                            : key_count + key_count / 3;
    slot_count += SLOTS_PER_LINE - slot_count % SLOTS_PER_LINE;
    if (slot_count > UINT32_MAX)
        memory_exhausted();
    *table = (struct key_table){sets, pages_map(slot_count * sizeof(struct key_slot)), slot_count};
}

void key_table_free(struct key_table *table)
{
    pages_unmap(table->slots);
}

ALWAYS_INLINE uint32_t home_of(const struct key_table *table, const struct join_key *key)
{
    return (uint32_t)((join_hash(key) >> 32) * table->slot_count >> 32) / SLOTS_PER_LINE *
           SLOTS_PER_LINE;
}

ALWAYS_INLINE struct key_slot *slot_after(const struct key_table *table, struct key_slot *slot)
{
    struct key_slot *slots = table->slots.start;
    return slot + 1 == slots + table->slot_count ? slots : slot + 1;
}

ALWAYS_INLINE struct pair_entry *
find_insertion(struct key_table *table, struct pair_map *insertions, uint32_t set, uint32_t tag)
{
    struct pair_entry *insertion = pair_map_at(insertions, set, tag);
    if (insertion->result == EMPTY_SET)
        insertion->result = set_with(table->sets, set, tag);
    return insertion;
}

ALWAYS_INLINE void insert(struct key_table *table, struct pair_map *insertions,
                          const struct join_record *record)
{
    struct key_slot *slot = (struct key_slot *)table->slots.start + home_of(table, &record->key);
    for (;;) {
        uint32_t set = atomic_load_explicit(&slot->set, memory_order_acquire);
        if (set == SET_BEING_WRITTEN) {
            sched_yield();
            continue;
        }
        if (set != EMPTY_SET && memcmp(&slot->key, &record->key, sizeof slot->key) != 0) {
            slot = slot_after(table, slot);
            continue;
        }
        struct pair_entry *insertion = find_insertion(table, insertions, set, join_tag(record));
        if (!atomic_compare_exchange_weak(&slot->set, &set,
                                          set == EMPTY_SET ? SET_BEING_WRITTEN : insertion->result))
            continue;
        if (set == EMPTY_SET) {
            slot->key = record->key;
            atomic_store_explicit(&slot->set, insertion->result, memory_order_release);
        }
        insertion->count++;
        return;
    }
}

void key_table_insert(struct key_table *table, struct pair_map *insertions,
                      const struct join_record *records, size_t count)
{
    const struct key_slot *slots = table->slots.start;
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count)
            __builtin_prefetch(&slots[home_of(table, &records[i + PREFETCH_DISTANCE].key)], 1);
        insert(table, insertions, &records[i]);
    }
}

/* Whether and where a key is found cannot be predicted, so a line is searched without a branch. */
ALWAYS_INLINE uint32_t probe(const struct key_table *table, struct key_slot *line,
                             const struct join_key *key)
{
    for (;; line = slot_after(table, line + SLOTS_PER_LINE - 1)) {
        uint32_t found = EMPTY_SET;
        uint32_t set = EMPTY_SET;
#pragma GCC unroll 4
        for (size_t i = 0; i < SLOTS_PER_LINE; i++) {
            uint64_t heads[2];
            memcpy(&heads[0], &line[i].key, sizeof *heads);
            memcpy(&heads[1], key, sizeof *heads);
            set = atomic_load_explicit(&line[i].set, memory_order_relaxed);
            found |=
                set &
                -(uint32_t)(((heads[0] ^ heads[1]) | (line[i].key.words[2] ^ key->words[2])) == 0);
        }
        if (((found == EMPTY_SET) & (set != EMPTY_SET)) == 0)
            return found;
    }
}

void key_table_probe(const struct key_table *table, const struct join_record *records, size_t count,
                     uint32_t *sets)
{
    struct key_slot *slots = table->slots.start;
    for (size_t start = 0; start < count; start += PROBE_GROUP) {
        uint32_t indexes[PROBE_GROUP];
        uint32_t homes[PROBE_GROUP + PREFETCH_DISTANCE] = {0};
        size_t found = 0;
        for (size_t i = start; i < count && i < start + PROBE_GROUP; i++) {
            indexes[found] = (uint32_t)i;
            homes[found] = home_of(table, &records[i].key);
            found += !(records[i].label & JOIN_PASSENGER);
            sets[i] = EMPTY_SET;
        }
        for (size_t i = 0; i < PREFETCH_DISTANCE; i++)
            __builtin_prefetch(&slots[homes[i]]);
        for (size_t i = 0; i < found; i++) {
            __builtin_prefetch(&slots[homes[i + PREFETCH_DISTANCE]]);
            sets[indexes[i]] = probe(table, &slots[homes[i]], &records[indexes[i]].key);
        }
    }
}
