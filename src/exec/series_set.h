/* Tells quickly whether any of some keys is of a series, as join_series_hash has them. It errs only
 * towards yes. Several threads may use it at once. */
#ifndef EXEC_SERIES_SET_H
#define EXEC_SERIES_SET_H

#include "exec/join_record.h"

#include <stdatomic.h>

#define SERIES_SET_BITS ((size_t)1 << 21)

/* Start it as all zeros. */
struct series_set {
    _Atomic uint64_t words[SERIES_SET_BITS / 64];
};

ALWAYS_INLINE bool series_set_has(const struct series_set *set, const struct join_key *key)
{
    uint32_t bit = join_scale(join_series_hash(key), SERIES_SET_BITS);
    return atomic_load_explicit(&set->words[bit / 64], memory_order_relaxed) >> bit % 64 & 1;
}

/* Most calls only read, so the threads do not fight over a cache line. */
ALWAYS_INLINE void series_set_add(struct series_set *set, const struct join_key *key)
{
    uint32_t bit = join_scale(join_series_hash(key), SERIES_SET_BITS);
    if (!series_set_has(set, key))
        set->words[bit / 64] |= UINT64_C(1) << bit % 64;
}

#endif
