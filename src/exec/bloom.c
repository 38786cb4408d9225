/* A key sets five bits of one word. Its cache line goes by all of an ObjectId but the last bits of
 * its time and its counter, so the ids that a process makes in a row mostly share one. In the same
 * way a thousand such ids share a page, since to find a page costs as much as to fetch a line. */
#include "exec/bloom.h"

#include <bson/bson.h>
#include <stdatomic.h>

#define BITS_PER_KEY 8
#define WORDS_PER_LINE 8
#define LINE_SIZE (WORDS_PER_LINE * sizeof(uint64_t))
#define PAGE_BYTES 4096
#define SPARSE 8  /* a filter is so if fewer than one in so many bits are set */
#define GROUP 256 /* records whose words are fetched together */

struct bloom_probe {
    _Atomic uint64_t *word;
    uint64_t bits;
};

struct bloom bloom_new(size_t key_count, size_t memory)
{
    size_t size = LINE_SIZE;
    while (size < key_count * BITS_PER_KEY / 8 && 2 * size <= memory)
        size *= 2;
    unsigned page_bits = size > PAGE_BYTES ? (unsigned)__builtin_ctzll(size / PAGE_BYTES) : 0;
    return (struct bloom){pages_map(size), size / LINE_SIZE, page_bits};
}

void bloom_free(struct bloom *bloom)
{
    pages_unmap(bloom->words);
    *bloom = (struct bloom){0};
}

/* Lines go by the high bits of a hash, so two neighbours make one line of a filter half
 * the size. */
void bloom_shrink(struct bloom *bloom)
{
    uint64_t *words = bloom->words.start;
    uint64_t set_bits = 0;
    for (size_t i = 0; i < bloom->line_count * WORDS_PER_LINE; i++)
        set_bits += words[i] ? (uint64_t)__builtin_popcountll(words[i]) : 0;
    while (bloom->line_count > 1 && set_bits * SPARSE < bloom->line_count * LINE_SIZE * 8) {
        bloom->line_count /= 2;
        for (size_t i = 0; i < bloom->line_count * WORDS_PER_LINE; i++) {
            size_t first = 2 * i - i % WORDS_PER_LINE;
            words[i] = words[first] | words[first + WORDS_PER_LINE];
        }
    }
}

/* A hash of the key without the last ten bits of its time, and without some of its counter. */
ALWAYS_INLINE uint32_t rough_hash(const struct join_key *key, unsigned counter_bits)
{
    const uint32_t *words = key->words;
    return (uint32_t)(join_quick_hash(words[0] & BSON_UINT32_TO_BE(UINT32_MAX << 10), words[1],
                                      words[2] & BSON_UINT32_TO_BE(UINT32_MAX << counter_bits)) >>
                      32);
}

ALWAYS_INLINE struct bloom_probe probe_for(const struct bloom *bloom, const struct join_key *key)
{
    const uint32_t *words = key->words;
    uint32_t page = rough_hash(key, 10) & ~(UINT32_MAX >> bloom->page_bits);
    size_t line = join_scale(page | rough_hash(key, 4) >> bloom->page_bits, bloom->line_count);
    uint64_t hash = join_quick_hash(words[0], words[1], words[2]);
    uint64_t bits = 0;
    for (unsigned shift = 31; shift < 61; shift += 6)
        bits |= UINT64_C(1) << (hash >> shift) % 64;
    return (struct bloom_probe){
        (_Atomic uint64_t *)bloom->words.start + line * WORDS_PER_LINE + (hash >> 61), bits};
}

ALWAYS_INLINE bool is_set(struct bloom_probe probe)
{
    return (~atomic_load_explicit(probe.word, memory_order_relaxed) & probe.bits) == 0;
}

bool bloom_may_have(const struct bloom *bloom, const struct join_key *key)
{
    return is_set(probe_for(bloom, key));
}

/* No branch in these two depends on a record, since none could be predicted. */
void bloom_add(struct bloom *bloom, const struct join_record *records, size_t count)
{
    struct bloom_probe probes[GROUP];
    for (size_t start = 0; start < count; start += GROUP) {
        size_t size = count - start < GROUP ? count - start : GROUP;
        for (size_t i = 0; i < size; i++) {
            probes[i] = probe_for(bloom, &records[start + i].key);
            __builtin_prefetch(probes[i].word);
        }
        size_t missing = 0;
        for (size_t i = 0; i < size; i++) {
            probes[missing] = probes[i];
            missing += !is_set(probes[i]);
        }
        for (size_t i = 0; i < missing; i++)
            atomic_fetch_or_explicit(probes[i].word, probes[i].bits, memory_order_relaxed);
    }
}

void bloom_select(const struct bloom *bloom, const struct join_record *records, size_t count,
                  uint32_t mask, uint32_t flags, uint32_array *indexes)
{
    uint32_t group[GROUP];
    struct bloom_probe probes[GROUP];
    size_t selected = 0;
    array_reserve(indexes, count);
    for (size_t start = 0; start < count; start += GROUP) {
        size_t size = 0;
        for (size_t i = start; i < count && i < start + GROUP; i++) {
            join_fetch_ahead(&records[i]);
            group[size] = (uint32_t)i;
            size += (records[i].label & mask) == flags;
        }
        for (size_t i = 0; i < size; i++) {
            probes[i] = probe_for(bloom, &records[group[i]].key);
            __builtin_prefetch(probes[i].word);
        }
        for (size_t i = 0; i < size; i++) {
            indexes->items[selected] = group[i];
            selected += is_set(probes[i]);
        }
    }
    indexes->count = selected;
}
