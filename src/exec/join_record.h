/* What a join is made of: a key of 12 bytes, and a label. */
#ifndef EXEC_JOIN_RECORD_H
#define EXEC_JOIN_RECORD_H

#include "base/buffer.h"

struct join_key {
    uint32_t words[3];
};

/* A record's label is its tag and some flags. */
struct join_record {
    struct join_key key;
    uint32_t label;
};

#define JOIN_TAG_LIMIT (UINT32_C(1) << 28)
#define JOIN_OWN_FLAG(n) (UINT32_C(1) << (28 + (n))) /* the caller's, for 0 and 1 */
#define JOIN_LAZY_KEY                                                                              \
    (UINT32_C(1) << 30) /* the probe is also a key, for probes without this flag */
#define JOIN_PASSENGER (UINT32_C(1) << 31) /* it is only carried along */

static inline uint32_t join_tag(const struct join_record *record)
{
    return record->label % JOIN_TAG_LIMIT;
}

/* The high half chooses a slot, and the low half is free for other uses. */
ALWAYS_INLINE uint64_t join_hash(const struct join_key *key)
{
    uint64_t hash;
    memcpy(&hash, key, sizeof hash);
    hash = (hash ^ hash >> 29) * UINT64_C(0x9fb21c651e98df25) + key->words[2];
    hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
}

#endif
