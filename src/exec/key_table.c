/* Open addressing, with four slots to a cache line, which are compared at once. A key's search
 * starts at a line's first slot, so that it seldom needs a second line.
 *
 * The table is far larger than the caches. So each series of ids has a region, which is as large as
 * its keys need: ids that follow each other meet the same few pages, and an id whose region is
 * empty meets none. The lines of a group of records are fetched before any is used. */
#include "exec/key_table.h"

#include <sched.h>
#include <stdatomic.h>

#define GROUP 256
#define SLOTS_PER_LINE 4
#define KEYS_PER_REGION 64
#define SET_BEING_WRITTEN UINT32_MAX

typedef uint32_t slot_words __attribute__((vector_size(SLOTS_PER_LINE * sizeof(uint32_t))));

/* These are no vectors, since a store to one element of a vector may rewrite its neighbours. */
struct key_line {
    _Alignas(slot_words) uint32_t words[3][SLOTS_PER_LINE];
    _Atomic uint32_t sets[SLOTS_PER_LINE]; /* EMPTY_SET in a free slot */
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
    size_t slot_count = memory / sizeof(struct key_line) * SLOTS_PER_LINE;
    return (slot_count < UINT32_MAX ? slot_count : UINT32_MAX) / 4 * 3;
}

void key_table_start(struct key_table *table, struct tag_sets *sets, size_t key_count,
                     size_t memory)
{
    bool is_sparse = key_count / 2 < key_table_capacity(memory) / 3;
    size_t line_count = key_count / (is_sparse ? 2 : 3) + 1;
    size_t region_count = key_count / KEYS_PER_REGION + 1;
    if (line_count > UINT32_MAX / SLOTS_PER_LINE)
        memory_exhausted();
    *table = (struct key_table){sets, pages_map(line_count * sizeof(struct key_line)),
                                line_count * SLOTS_PER_LINE,
                                xcalloc(region_count + 1, sizeof *table->regions), region_count};
}

void key_table_free(struct key_table *table)
{
    pages_unmap(table->lines);
    free((void *)table->regions);
}

ALWAYS_INLINE _Atomic uint32_t *region_of(const struct key_table *table, const struct join_key *key)
{
    return &table->regions[join_scale(join_series_hash(key), table->region_count)];
}

/* Keys come in a few series at a time, whose counts are gathered before they are shared. */
void key_table_count(struct key_table *table, const struct join_record *records, size_t count)
{
    struct region_count {
        _Atomic uint32_t *region;
        uint32_t keys;
    } pending[64] = {{0}};
    for (size_t i = 0; i < count; i++) {
        join_fetch_ahead(&records[i]);
        if (join_repeats_key(records, i))
            continue;
        _Atomic uint32_t *region = region_of(table, &records[i].key);
        struct region_count *own = &pending[(size_t)(region - table->regions) % COUNT_OF(pending)];
        if (own->region != region && own->keys > 0)
            *own->region += own->keys;
        own->keys = (own->region == region ? own->keys : 0) + 1;
        own->region = region;
    }
    for (size_t i = 0; i < COUNT_OF(pending); i++) {
        if (pending[i].keys > 0)
            *pending[i].region += pending[i].keys;
    }
}

void key_table_lay_out(struct key_table *table)
{
    uint64_t total = 0;
    for (size_t i = 0; i < table->region_count; i++)
        total += table->regions[i];
    uint64_t before = 0;
    for (size_t i = 0; total > 0 && i <= table->region_count; i++) {
        uint64_t start = before * table->slot_count / total;
        before += table->regions[i];
        atomic_store_explicit(&table->regions[i], (uint32_t)start, memory_order_relaxed);
    }
}

ALWAYS_INLINE uint32_t start_of(const _Atomic uint32_t *region)
{
    return atomic_load_explicit(region, memory_order_relaxed);
}

ALWAYS_INLINE struct key_line *fetch_home(const struct key_table *table, const struct join_key *key,
                                          const _Atomic uint32_t *region)
{
    uint64_t hash = join_quick_hash(key->words[0], key->words[1], key->words[2]);
    uint32_t slot = start_of(region) +
                    join_scale((uint32_t)(hash >> 32), start_of(region + 1) - start_of(region));
    struct key_line *line = (struct key_line *)table->lines.start + slot / SLOTS_PER_LINE;
    __builtin_prefetch(line);
    return line;
}

ALWAYS_INLINE struct key_line *line_after(const struct key_table *table, struct key_line *line)
{
    struct key_line *first = table->lines.start;
    return line + 1 == first + table->slot_count / SLOTS_PER_LINE ? first : line + 1;
}

ALWAYS_INLINE struct pair_entry *
find_insertion(struct key_table *table, struct pair_map *insertions, uint32_t set, uint32_t tag)
{
    struct pair_entry *insertion = pair_map_at(insertions, set, tag);
    if (insertion->result == EMPTY_SET)
        insertion->result = set_with(table->sets, set, tag);
    return insertion;
}

/* False if the slot has another key. */
ALWAYS_INLINE bool insert_at(struct key_table *table, struct pair_map *insertions,
                             struct key_line *line, size_t slot, const struct join_record *record)
{
    const uint32_t *words = record->key.words;
    for (;;) {
        uint32_t set = atomic_load_explicit(&line->sets[slot], memory_order_acquire);
        if (set == SET_BEING_WRITTEN) {
            sched_yield();
            continue;
        }
        if (set != EMPTY_SET &&
            (line->words[2][slot] != words[2] || line->words[1][slot] != words[1] ||
             line->words[0][slot] != words[0]))
            return false;
        struct pair_entry *insertion = find_insertion(table, insertions, set, join_tag(record));
        if (!atomic_compare_exchange_weak(&line->sets[slot], &set,
                                          set == EMPTY_SET ? SET_BEING_WRITTEN : insertion->result))
            continue;
        if (set == EMPTY_SET) {
            for (size_t i = 0; i < COUNT_OF(line->words); i++)
                line->words[i][slot] = words[i];
            atomic_store_explicit(&line->sets[slot], insertion->result, memory_order_release);
        }
        insertion->count++;
        return true;
    }
}

void key_table_insert(struct key_table *table, struct pair_map *insertions,
                      const struct join_record *records, size_t count)
{
    struct key_line *homes[GROUP];
    for (size_t size; count > 0; count -= size, records += size) {
        size = count < GROUP ? count : GROUP;
        for (size_t i = 0; i < size; i++) {
            join_fetch_ahead(&records[i]);
            homes[i] = fetch_home(table, &records[i].key, region_of(table, &records[i].key));
        }
        for (size_t i = 0; i < size; i++) {
            struct key_line *line = homes[i];
            for (size_t slot = 0; !insert_at(table, insertions, line, slot, &records[i]);) {
                slot = (slot + 1) % SLOTS_PER_LINE;
                line = slot == 0 ? line_after(table, line) : line;
            }
        }
    }
}

ALWAYS_INLINE slot_words load_slots(const void *words)
{
    slot_words slots;
    memcpy(&slots, words, sizeof slots);
    return slots;
}

/* Whether and where a key is found cannot be predicted, so a line is searched without a branch. */
ALWAYS_INLINE uint32_t probe(const struct key_table *table, struct key_line *line,
                             const struct join_key *key)
{
    for (;; line = line_after(table, line)) {
        slot_words sets = load_slots((const void *)line->sets);
        slot_words found = sets & (slot_words)((load_slots(line->words[0]) == key->words[0]) &
                                               (load_slots(line->words[1]) == key->words[1]) &
                                               (load_slots(line->words[2]) == key->words[2]));
        uint64_t halves[2];
        memcpy(halves, &found, sizeof halves);
        uint64_t set = halves[0] | halves[1];
        if ((set != EMPTY_SET) | (sets[SLOTS_PER_LINE - 1] == EMPTY_SET))
            return (uint32_t)(set | set >> 32);
    }
}

static void probe_group(struct key_table table, const struct join_record *records, size_t count,
                        uint32_t *restrict sets)
{
    const _Atomic uint32_t *regions[GROUP];
    for (size_t i = 0; i < count; i++) {
        join_fetch_ahead(&records[i]);
        regions[i] = region_of(&table, &records[i].key);
        __builtin_prefetch((const void *)regions[i]);
    }
    uint32_t indexes[GROUP] = {0};
    size_t size = 0;
    for (uint32_t i = 0; i < count; i++) {
        indexes[size] = i;
        size += !(records[i].label & JOIN_PASSENGER) &
                (start_of(regions[i]) < start_of(regions[i] + 1));
    }
    struct key_line *homes[GROUP];
    for (size_t i = 0; i < size; i++)
        homes[i] = fetch_home(&table, &records[indexes[i]].key, regions[indexes[i]]);
    for (size_t i = 0; i < size; i++)
        sets[indexes[i]] = probe(&table, homes[i], &records[indexes[i]].key);
}

void key_table_probe(const struct key_table *table, const struct join_record *records, size_t count,
                     uint32_t *sets)
{
    memset(sets, 0, count * sizeof *sets);
    for (size_t start = 0; start < count; start += GROUP)
        probe_group(*table, records + start, count - start < GROUP ? count - start : GROUP,
                    sets + start);
}
