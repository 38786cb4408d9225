/* What indexes, sorts, joins and partitions need: order and hashes. */
#include "datum.h"

#include "core/layout.h"

#include <utils/sortsupport.h>

#define COMPARISON(name, holds)                                                                    \
    SQL_FUNCTION(name)                                                                             \
    {                                                                                              \
        int order = id_compare(ID_ARGUMENT(0), ID_ARGUMENT(1));                                    \
        PG_RETURN_BOOL(holds);                                                                     \
    }

COMPARISON(lt, order < 0)
COMPARISON(le, order <= 0)
COMPARISON(eq, order == 0)
COMPARISON(ne, order != 0)
COMPARISON(ge, order >= 0)
COMPARISON(gt, order > 0)

SQL_FUNCTION(cmp)
{
    PG_RETURN_INT32(id_compare(ID_ARGUMENT(0), ID_ARGUMENT(1)));
}

SQL_FUNCTION(smaller)
{
    return PG_GETARG_DATUM(id_compare(ID_ARGUMENT(0), ID_ARGUMENT(1)) <= 0 ? 0 : 1);
}

SQL_FUNCTION(larger)
{
    return PG_GETARG_DATUM(id_compare(ID_ARGUMENT(0), ID_ARGUMENT(1)) >= 0 ? 0 : 1);
}

/* Hash indexes and partitions store these. The first must be the low half of the second's answer
 * for a seed of 0. */
SQL_FUNCTION(hash)
{
    PG_RETURN_UINT32((uint32)objectid_hash(ID_ARGUMENT(0), 0));
}

SQL_FUNCTION(hash_extended)
{
    PG_RETURN_UINT64(objectid_hash(ID_ARGUMENT(0), (uint64)PG_GETARG_INT64(1)));
}

/* How far the second id lies above the first. A minmax-multi index joins the nearest ranges. */
SQL_FUNCTION(minmax_multi_distance)
{
    const objectid_t *low = ID_ARGUMENT(0);
    const objectid_t *high = ID_ARGUMENT(1);
    /* Subtracting comes first, since as doubles the ids of one process and second are equal. */
    bool borrows = id_tail(high) < id_tail(low);
    uint32 seconds = id_seconds(high) - id_seconds(low) - borrows;
    PG_RETURN_FLOAT8(seconds * 0x1p64 + (double)(id_tail(high) - id_tail(low)));
}

static int compare_ids(Datum a, Datum b, SortSupport sort)
{
    (void)sort;
    return id_compare((const objectid_t *)DatumGetPointer(a),
                      (const objectid_t *)DatumGetPointer(b));
}

#define NO_RANDOM_VALUE UINT64_MAX

/* A 64-bit key in the order of the ids, which spares a sort from following pointers. An id's first
 * 8 bytes would be alike for all that a process makes in a second, so in a bulk load. Instead, ids
 * with the first random value seen keep their counter, and the others, ranked below or above them,
 * keep 30 bits of their value. */
static Datum abbreviate(Datum datum, SortSupport sort)
{
    const objectid_t *id = (const objectid_t *)DatumGetPointer(datum);
    uint64 tail = id_tail(id);
    uint64 value = tail >> COUNTER_BITS;
    uint64 *first_value = sort->ssup_extra;
    if (*first_value == NO_RANDOM_VALUE)
        *first_value = value;

    uint64 rank = (uint64)(value >= *first_value) + (value > *first_value);
    uint64 rest = value == *first_value ? tail & COUNTER_MASK : tail >> 34;
    return (Datum)((uint64)id_seconds(id) << 32 | rank << 30 | rest);
}

/* A key costs too little to be worth a count of how many are distinct. */
static bool never_abort(int count, SortSupport sort)
{
    (void)count;
    (void)sort;
    return false;
}

#if PG_VERSION_NUM < 150000 /* later servers have this one, and sort faster when they see it */
static int ssup_datum_unsigned_cmp(Datum a, Datum b, SortSupport sort)
{
    (void)sort;
    return (a > b) - (a < b);
}
#endif

SQL_FUNCTION(sortsupport)
{
    SortSupport sort = (SortSupport)PG_GETARG_POINTER(0);
    sort->comparator = compare_ids;
    if (sort->abbreviate && sizeof(Datum) == sizeof(uint64)) {
        uint64 *first_value = MemoryContextAlloc(sort->ssup_cxt, sizeof *first_value);
        *first_value = NO_RANDOM_VALUE;
        sort->ssup_extra = first_value;
        sort->comparator = ssup_datum_unsigned_cmp;
        sort->abbrev_converter = abbreviate;
        sort->abbrev_abort = never_abort;
        sort->abbrev_full_comparator = compare_ids;
    }
    PG_RETURN_VOID();
}
