/* A 128-bit hash under a secret key: SipHash-1-3. No data can be made to collide, and the sum of
 * some digests stands for their multiset. */
#ifndef COMMANDS_DIFF_DIGEST_H
#define COMMANDS_DIFF_DIGEST_H

#include "base/failure.h"
#include "base/span.h"

struct digest {
    uint64_t low;
    uint64_t high;
};

bool digest_choose_secret(struct digest *secret, struct failure *failure);
struct digest digest_of(struct span bytes, struct digest secret);

static inline void digest_add(struct digest *sum, struct digest digest)
{
    sum->low += digest.low;
    sum->high += digest.high;
}

static inline bool digest_equal(struct digest a, struct digest b)
{
    return a.low == b.low && a.high == b.high;
}

#endif
