/* The state that a process's threads share, and that a forked child must not inherit. */
#ifndef OBJECTID_PROCESS_H
#define OBJECTID_PROCESS_H

#include "hidden.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define CACHE_LINE 128
/* One each for this half-lap, the next, and the last, whose tickets may still be in use. */
#define HORIZONS 4

/* All zeros is the state before the first id. generator.c explains the tickets and horizons. */
struct process_state {
    /* Every id writes this, so it lies apart from what every id only reads. */
    _Alignas(CACHE_LINE) _Atomic uint64_t tickets;
    char padding[CACHE_LINE - sizeof(uint64_t)];

    _Atomic uint64_t seed; /* the random value and the counter's start; 0 until drawn */
    _Atomic uint32_t highest_second;
    _Atomic uint64_t horizons[HORIZONS];
};

struct process {
    struct process_state *state;
    uint64_t seed; /* 0 if the system gave no entropy */
};

/* NULL before first use, and for good where the system cannot wipe memory on fork. */
HIDDEN struct process_state *_Atomic objectid_wiped_state;

HIDDEN struct process objectid_process_prepare(void);

/* The state and seed of this very process. Two loads, once it is prepared. */
static inline struct process this_process(void)
{
    struct process_state *state = atomic_load_explicit(&objectid_wiped_state, memory_order_acquire);
    uint64_t seed = state ? atomic_load_explicit(&state->seed, memory_order_relaxed) : 0;
    if (__builtin_expect(seed != 0, 1))
        return (struct process){state, seed};
    return objectid_process_prepare();
}

#endif
