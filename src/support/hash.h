/* A fast hash of bytes, for use within one run. */
#ifndef SUPPORT_HASH_H
#define SUPPORT_HASH_H

#include "support/span.h"

#include <stdint.h>

/* Each step is a bijection, so texts of one length that differ in one word never collide. */
static inline uint64_t hash_step(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9fb21c651e98df25);
    hash = (hash ^ (hash >> 32)) * UINT64_C(0xd6e8feb86659fd93);
    return hash ^ (hash >> 29);
}

static inline uint64_t hash_bytes(struct span bytes, uint64_t seed)
{
    /* Two lanes, so that one multiplication need not wait for the last. */
    uint64_t even = seed;
    uint64_t odd = ~seed + bytes.length;
    uint64_t words[2];
    for (; bytes.length >= sizeof words; bytes = span_after(bytes, sizeof words)) {
        memcpy(words, bytes.data, sizeof words);
        even = hash_step(even, words[0]);
        odd = hash_step(odd, words[1]);
    }
    words[0] = words[1] = 0;
    for (size_t i = 0; i < bytes.length; i++)
        words[i / 8] |= (uint64_t)(uint8_t)bytes.data[i] << i % 8 * 8;
    return hash_step(hash_step(even, words[0]), hash_step(odd, words[1]));
}

#endif
