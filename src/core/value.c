/* What follows from an id's bytes alone: its time, its order and its hash. */
#include "layout.h"

_Static_assert(sizeof(objectid_t) == OBJECTID_SIZE, "the kernels treat arrays of ids as bytes");

int64_t objectid_timestamp(const objectid_t *id)
{
    return id_seconds(id);
}

static objectid_status_t bound_at(objectid_t *id, int64_t seconds, uint64_t tail)
{
    if (!seconds_fit(seconds))
        return OBJECTID_ERROR_TIME_RANGE;
    id_set(id, (uint32_t)seconds, tail);
    return OBJECTID_OK;
}

objectid_status_t objectid_first_at(objectid_t *id, int64_t seconds)
{
    return bound_at(id, seconds, 0);
}

objectid_status_t objectid_last_at(objectid_t *id, int64_t seconds)
{
    return bound_at(id, seconds, UINT64_MAX);
}

int objectid_compare(const objectid_t *a, const objectid_t *b)
{
    return id_compare(a, b);
}

bool objectid_equal(const objectid_t *a, const objectid_t *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* A bijection with full avalanche. The constants are those of SplitMix64. */
static uint64_t avalanche(uint64_t x)
{
    x = (x ^ (x >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ (x >> 27)) * UINT64_C(0x94d049bb133111eb);
    return x ^ (x >> 31);
}

uint64_t objectid_hash(const objectid_t *id, uint64_t seed)
{
    /* The seed is mixed on its own, or neighbouring seeds would only swap neighbouring ids. */
    uint64_t hash = avalanche(seed + UINT64_C(0x9e3779b97f4a7c15));
    hash = avalanche(hash ^ id_seconds(id));
    return avalanche(hash ^ id_tail(id));
}
