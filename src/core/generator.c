/* The process's generator: the specification's ids, without its repeats.
 *
 * Each id takes a ticket from a 64-bit count. The counter is the ticket plus a random start, so it
 * comes round once in a lap of 2^24 tickets, and two ids with one counter lie at least two
 * half-laps apart. A half-lap's "horizon" is a second at or above all that were stamped two or more
 * half-laps before it.
 *
 * An id beyond its horizon differs in its second from every earlier id with its counter, and keeps
 * the process's random value. Any other id takes a value that only its own lap uses.
 *
 * A second is recorded before its ticket is taken. So the thread that takes a half-lap's first
 * ticket sees every second of the earlier half-laps, and saves their highest as the next one's
 * horizon, tagged with that half-lap's number. If it is late, the tag is wrong, and ids take the
 * lap's value, which is always safe. */
#include "kernel.h"
#include "layout.h"
#include "os.h"
#include "process.h"

#define HALF_LAP_BITS (COUNTER_BITS - 1)
#define HALF_LAP (UINT64_C(1) << HALF_LAP_BITS)

/* The step between the random values of laps. It is odd, so 2^40 laps get 2^40 values. */
#define LAP_STEP UINT64_C(0x9e3779b97f)

/* Bulk calls take this many tickets at once: far less than a half-lap, so that horizons are saved
 * in time, and few enough that the clock is read often. */
#define MAX_TICKETS ((size_t)1 << 16)

/* Takes `count` tickets for ids of `second`, and returns the first. */
static inline uint64_t take_tickets(struct process_state *state, uint32_t second, size_t count)
{
    uint32_t highest = atomic_load(&state->highest_second);
    while (second > highest &&
           !atomic_compare_exchange_weak(&state->highest_second, &highest, second)) {
    }

    uint64_t first = atomic_fetch_add(&state->tickets, count);
    uint64_t last = first + count - 1;
    bool opens_half_lap = last % HALF_LAP < count;
    if (__builtin_expect(opens_half_lap, 0)) {
        uint64_t next = (last >> HALF_LAP_BITS) + 1;
        atomic_store(&state->horizons[next % HORIZONS],
                     next << 32 | atomic_load(&state->highest_second));
    }
    return first;
}

static inline uint64_t tail_for(struct process process, uint64_t ticket, uint32_t second)
{
    uint64_t half_lap = ticket >> HALF_LAP_BITS;
    uint64_t horizon = atomic_load(&process.state->horizons[half_lap % HORIZONS]);
    bool beyond_horizon = horizon >> 32 == (uint32_t)half_lap && second > (uint32_t)horizon;

    /* The first lap needs no horizon: its own value is the process's. */
    uint64_t value = process.seed >> COUNTER_BITS;
    if (!beyond_horizon)
        value += (ticket >> COUNTER_BITS) * LAP_STEP;
    return value << COUNTER_BITS | ((process.seed + ticket) & COUNTER_MASK);
}

static inline objectid_status_t make_id(objectid_t *id, uint32_t second)
{
    struct process process = this_process();
    if (!process.seed)
        return OBJECTID_ERROR_ENTROPY;
    id_set(id, second, tail_for(process, take_tickets(process.state, second, 1), second));
    return OBJECTID_OK;
}

objectid_status_t objectid_new(objectid_t *id)
{
    int64_t now = objectid_os_now();
    return seconds_fit(now) ? make_id(id, (uint32_t)now) : OBJECTID_ERROR_CLOCK;
}

objectid_status_t objectid_new_at(objectid_t *id, int64_t seconds)
{
    return seconds_fit(seconds) ? make_id(id, (uint32_t)seconds) : OBJECTID_ERROR_TIME_RANGE;
}

static size_t at_most(size_t count, uint64_t limit)
{
    return count < limit ? count : (size_t)limit;
}

static void make_ids(struct process process, objectid_t *ids, size_t count, uint32_t second)
{
    uint64_t ticket = take_tickets(process.state, second, count);
    while (count > 0) {
        /* Tails add one until the counter wraps or the half-lap ends. */
        uint64_t tail = tail_for(process, ticket, second);
        size_t run = at_most(count, COUNTER_MASK + 1 - (tail & COUNTER_MASK));
        run = at_most(run, HALF_LAP - ticket % HALF_LAP);
        active_kernel()->fill(ids, run, second, tail);
        ids += run;
        ticket += run;
        count -= run;
    }
}

objectid_status_t objectid_new_many(objectid_t *ids, size_t count)
{
    while (count > 0) {
        int64_t now = objectid_os_now();
        if (!seconds_fit(now))
            return OBJECTID_ERROR_CLOCK;
        struct process process = this_process();
        if (!process.seed)
            return OBJECTID_ERROR_ENTROPY;
        size_t batch = at_most(count, MAX_TICKETS);
        make_ids(process, ids, batch, (uint32_t)now);
        ids += batch;
        count -= batch;
    }
    return OBJECTID_OK;
}
