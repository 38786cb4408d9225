#include "commands/diff/digest.h"

#include "base/buffer.h"
#include "document/value.h"

#include <sys/random.h>

bool digest_choose_secret(struct digest *secret, struct failure *failure)
{
    return getentropy(secret, sizeof *secret) == 0 ||
           failure_system(failure, "the system gives no random bytes");
}

ALWAYS_INLINE uint64_t rotate(uint64_t word, unsigned bits)
{
    return word << bits | word >> (64 - bits);
}

ALWAYS_INLINE void mix(uint64_t state[4])
{
    state[0] += state[1];
    state[2] += state[3];
    state[1] = rotate(state[1], 13) ^ state[0];
    state[3] = rotate(state[3], 16) ^ state[2];
    state[0] = rotate(state[0], 32) + state[3];
    state[2] += state[1];
    state[1] = rotate(state[1], 17) ^ state[2];
    state[3] = rotate(state[3], 21) ^ state[0];
    state[2] = rotate(state[2], 32);
}

ALWAYS_INLINE void absorb(uint64_t state[4], uint64_t word)
{
    state[3] ^= word;
    mix(state);
    state[0] ^= word;
}

ALWAYS_INLINE uint64_t squeeze(uint64_t state[4])
{
    mix(state);
    mix(state);
    mix(state);
    return state[0] ^ state[1] ^ state[2] ^ state[3];
}

struct digest digest_of(struct span bytes, struct digest secret)
{
    uint64_t state[4] = {
        secret.low ^ UINT64_C(0x736f6d6570736575),
        secret.high ^ UINT64_C(0x646f72616e646f6d) ^ 0xee,
        secret.low ^ UINT64_C(0x6c7967656e657261),
        secret.high ^ UINT64_C(0x7465646279746573),
    };
    uint64_t last = (uint64_t)bytes.length << 56;
    for (; bytes.length >= sizeof last; bytes = span_after(bytes, sizeof last))
        absorb(state, value_load64(bytes.data));
    for (size_t i = 0; i < bytes.length; i++)
        last |= (uint64_t)(uint8_t)bytes.data[i] << 8 * i;
    absorb(state, last);

    state[2] ^= 0xee;
    uint64_t low = squeeze(state);
    state[1] ^= 0xdd;
    return (struct digest){low, squeeze(state)};
}
