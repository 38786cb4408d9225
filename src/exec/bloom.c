/* A key sets three bits of one word. Its cache line goes by an ObjectId's rough time and counter,
 * so the ids that follow each other in a collection mostly share one. Keys that crowd a line only
 * make the filter err more often. */
#include "exec/bloom.h"

#include <stdatomic.h>

#define BITS_PER_KEY 8
#define WORDS_PER_LINE 8
#define LINE_SIZE (WORDS_PER_LINE * sizeof(uint64_t))
#define GROUP 256 /* records whose words are fetched together */

struct bloom_probe {
    _Atomic uint64_t *word;
    uint64_t bits;
};

struct bloom bloom_new(size_t key_count, size_t memory)
{
    size_t size = key_count * BITS_PER_KEY / 8;
    return (struct bloom){pages_map((size < memory ? size : memory) + LINE_SIZE)};
}

void bloom_free(struct bloom *bloom)
{
    pages_unmap(bloom->words);
    bloom->words = (struct pages){0};
}

ALWAYS_INLINE struct bloom_probe probe_for(const struct bloom *bloom, const struct join_key *key)
{
    static const uint8_t rough[sizeof *key] = {0xff, 0xff, 0xfc, 0,    0,    0,
                                               0,    0,    0,    0xff, 0xff, 0xf0};
    struct join_key mask;
    memcpy(&mask, rough, sizeof mask);
    uint64_t hash = join_hash(key);
    uint64_t place =
        (uint64_t)(key->words[0] & mask.words[0]) << 32 | (key->words[2] & mask.words[2]);
    place = (place ^ place >> 31) * UINT64_C(0x9fb21c651e98df25);
    place = (place ^ place >> 32) * UINT64_C(0xd6e8feb86659fd93);
    size_t line = (size_t)((place >> 32) * (bloom->words.size / LINE_SIZE) >> 32);
    return (struct bloom_probe){(_Atomic uint64_t *)bloom->words.start + line * WORDS_PER_LINE +
                                    (hash >> 32) % WORDS_PER_LINE,
                                UINT64_C(1) << (hash >> 26) % 64 |
                                    UINT64_C(1) << (hash >> 20) % 64 |
                                    UINT64_C(1) << (hash >> 14) % 64};
}

/* Finds the words of up to GROUP records from `*next` on, and starts to fetch them. No branch here
 * or in its callers depends on a record, since none could be predicted. */
ALWAYS_INLINE size_t fetch_group(const struct bloom *bloom, const struct join_record *records,
                                 size_t count, uint32_t mask, uint32_t flags, size_t *next,
                                 uint32_t *indexes, struct bloom_probe *probes)
{
    size_t found = 0;
    for (size_t end = count - *next < GROUP ? count : *next + GROUP; *next < end; ++*next) {
        __builtin_prefetch((const char *)&records[*next] + 2048);
        indexes[found] = (uint32_t)*next;
        found += (records[*next].label & mask) == flags;
    }
    for (size_t i = 0; i < found; i++) {
        probes[i] = probe_for(bloom, &records[indexes[i]].key);
        __builtin_prefetch(probes[i].word);
    }
    return found;
}

ALWAYS_INLINE bool is_set(struct bloom_probe probe)
{
    return (~atomic_load_explicit(probe.word, memory_order_relaxed) & probe.bits) == 0;
}

void bloom_add(struct bloom *bloom, const struct join_record *records, size_t count, uint32_t mask,
               uint32_t flags)
{
    uint32_t indexes[GROUP];
    struct bloom_probe probes[GROUP];
    for (size_t next = 0; next < count;) {
        size_t found = fetch_group(bloom, records, count, mask, flags, &next, indexes, probes);
        size_t missing = 0;
        for (size_t i = 0; i < found; i++) {
            probes[missing] = probes[i];
            missing += !is_set(probes[i]);
        }
        for (size_t i = 0; i < missing; i++)
            atomic_fetch_or_explicit(probes[i].word, probes[i].bits, memory_order_relaxed);
    }
}

size_t bloom_select(const struct bloom *bloom, const struct join_record *records, size_t count,
                    uint32_t mask, uint32_t flags, uint32_t *indexes)
{
    uint32_t group[GROUP];
    struct bloom_probe probes[GROUP];
    size_t selected = 0;
    for (size_t next = 0; next < count;) {
        size_t found = fetch_group(bloom, records, count, mask, flags, &next, group, probes);
        for (size_t i = 0; i < found; i++) {
            indexes[selected] = group[i];
            selected += is_set(probes[i]);
        }
    }
    return selected;
}
