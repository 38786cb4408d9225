/* An id as two numbers: the seconds, and the "tail" of random value and counter. */
#ifndef OBJECTID_LAYOUT_H
#define OBJECTID_LAYOUT_H

#include <objectid.h>

#include <string.h>

#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define BIG_ENDIAN_32(value) __builtin_bswap32(value)
#define BIG_ENDIAN_64(value) __builtin_bswap64(value)
#else
#define BIG_ENDIAN_32(value) (value)
#define BIG_ENDIAN_64(value) (value)
#endif

#define COUNTER_BITS 24
#define COUNTER_MASK ((UINT64_C(1) << COUNTER_BITS) - 1)

static inline uint32_t load_be32(const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return BIG_ENDIAN_32(value);
}

static inline uint64_t load_be64(const uint8_t *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return BIG_ENDIAN_64(value);
}

static inline void store_be32(uint8_t *bytes, uint32_t value)
{
    value = BIG_ENDIAN_32(value);
    memcpy(bytes, &value, sizeof value);
}

static inline void store_be64(uint8_t *bytes, uint64_t value)
{
    value = BIG_ENDIAN_64(value);
    memcpy(bytes, &value, sizeof value);
}

static inline bool seconds_fit(int64_t seconds)
{
    return seconds >= 0 && seconds <= OBJECTID_MAX_SECONDS;
}

static inline uint32_t id_seconds(const objectid_t *id)
{
    return load_be32(id->bytes);
}

static inline uint64_t id_tail(const objectid_t *id)
{
    return load_be64(id->bytes + 4);
}

static inline void id_set(objectid_t *id, uint32_t seconds, uint64_t tail)
{
    store_be32(id->bytes, seconds);
    store_be64(id->bytes + 4, tail);
}

static inline int id_compare(const objectid_t *a, const objectid_t *b)
{
    uint64_t x = id_seconds(a);
    uint64_t y = id_seconds(b);
    if (x == y) {
        x = id_tail(a);
        y = id_tail(b);
    }
    return (x > y) - (x < y);
}

#endif
