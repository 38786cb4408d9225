/* A fast hash of bytes, for use within one run. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include "base/span.h"

#include <stdint.h>

static inline uint64_t hash_step(uint64_t hash, uint64_t word)
{
    hash += word * UINT64_C(0x9fb21c651e98df25);
    return (hash << 31 | hash >> 33) * UINT64_C(0xd6e8feb86659fd93);
}

static inline uint64_t hash_bytes(struct span bytes, uint64_t seed)
{
    /* Two lanes, so that one multiplication need not wait for the last. */
    uint64_t even = seed;
    uint64_t odd = ~seed + bytes.length;
    uint64_t words[2] = {0};
    if (bytes.length < sizeof words) {
        for (size_t i = 0; i < bytes.length; i++) {
            words[1] = words[1] << 8 | words[0] >> 56;
            words[0] = words[0] << 8 | (uint8_t)bytes.data[i];
        }
    } else {
        for (size_t at = 0; at + sizeof words < bytes.length; at += sizeof words) {
            memcpy(words, bytes.data + at, sizeof words);
            even = hash_step(even, words[0]);
            odd = hash_step(odd, words[1]);
        }
        memcpy(words, span_end(bytes) - sizeof words, sizeof words);
    }
    odd = hash_step(odd, words[1]);
    even = hash_step(hash_step(even, words[0]), odd ^ odd >> 32);
    return even ^ even >> 32;
}

#endif
