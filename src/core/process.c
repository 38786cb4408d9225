/* Seeds the process's state on first use and after a fork. No lock is taken, since a fork would
 * leave it held for ever: threads that race all do the work, and one result is kept. */
#include "process.h"

#include "os.h"

#include <objectid.h>

_Static_assert(sizeof(struct process_state) <= OS_PAGE_MIN, "the state must fit in one page");

struct process_state *_Atomic objectid_wiped_state;

/* The state where no memory is wiped on fork, and the process that its seed belongs to. */
static struct process_state watched_state;
static _Atomic uint32_t watched_owner;

static struct process_state *_Atomic chosen_state;

static void forget_watched_seed(void)
{
    atomic_store(&watched_state.seed, 0);
}

static struct process_state *choose_state(void)
{
    struct process_state *chosen = atomic_load(&chosen_state);
    if (chosen)
        return chosen;

    struct process_state *wiped = objectid_os_page_wiped_on_fork();
    if (!wiped)
        objectid_os_call_in_child(forget_watched_seed);
    struct process_state *offered = wiped ? wiped : &watched_state;
    if (atomic_compare_exchange_strong(&chosen_state, &chosen, offered)) {
        atomic_store(&objectid_wiped_state, wiped);
        return offered;
    }
    return chosen;
}

/* Catches _Fork and raw clone, which run no handlers. The seed goes before the owner changes, so
 * that no thread sees the new owner with the old seed. */
static void notice_new_owner(void)
{
    uint32_t self = objectid_os_process_id();
    uint64_t seed = atomic_load(&watched_state.seed);
    if (atomic_load(&watched_owner) != self) {
        atomic_compare_exchange_strong(&watched_state.seed, &seed, 0);
        atomic_store(&watched_owner, self);
    }
}

struct process objectid_process_prepare(void)
{
    struct process_state *state = choose_state();
    if (state == &watched_state)
        notice_new_owner();

    uint64_t seed = atomic_load(&state->seed);
    uint64_t drawn;
    if (seed == 0 && objectid_os_random(&drawn)) {
        drawn += drawn == 0;
        if (atomic_compare_exchange_strong(&state->seed, &seed, drawn))
            seed = drawn;
    }
    return (struct process){state, seed};
}

objectid_status_t objectid_reseed(void)
{
    atomic_store(&choose_state()->seed, 0);
    return objectid_process_prepare().seed ? OBJECTID_OK : OBJECTID_ERROR_ENTROPY;
}
