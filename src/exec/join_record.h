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

/* A document that is edited gives its key twice in a row, and the second takes no slot. */
ALWAYS_INLINE bool join_repeats_key(const struct join_record *records, size_t index)
{
    return index > 0 &&
           memcmp(&records[index - 1].key, &records[index].key, sizeof records->key) == 0;
}

/* For a loop over stored records. The processor's own prefetcher stops at the end of each page. */
ALWAYS_INLINE void join_fetch_ahead(const struct join_record *record)
{
    __builtin_prefetch((const char *)record + 2048);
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

/* Its high bits are good enough to tell apart keys that are in one place already. */
ALWAYS_INLINE uint64_t join_quick_hash(uint32_t first, uint32_t second, uint32_t third)
{
    return (((uint64_t)second << 32 | (first ^ second)) ^ (uint64_t)third << 16) *
           UINT64_C(0x9e3779b97f4a7c15);
}

/* A process counts its ObjectIds up, so ids that are made together differ only in the time and in
 * the last bits. A series is 16384 such ids, and this hash is the same for all of them. Documents
 * are stored in about that order, so whatever is laid out by series is mostly in the cache. */
ALWAYS_INLINE uint32_t join_series_hash(const struct join_key *key)
{
    static const uint8_t bytes[8] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xc0, 0};
    uint64_t mask;
    uint64_t hash;
    memcpy(&mask, bytes, sizeof mask);
    memcpy(&hash, &key->words[1], sizeof hash);
    hash &= mask;
    return (uint32_t)((hash ^ hash >> 29) * UINT64_C(0x9fb21c651e98df25) >> 32);
}

/* A number below `count`, from a hash. */
ALWAYS_INLINE uint32_t join_scale(uint32_t hash, size_t count)
{
    return (uint32_t)((uint64_t)hash * count >> 32);
}

#endif
