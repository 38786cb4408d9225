/* The ordered sequence: a 64-bit tail that counts up, under a second that never goes back. */
#include "layout.h"
#include "os.h"
#include "process.h"

/* The words of objectid_sequence_t. SEED is the process's seed when the tail was drawn: a fork or
 * a reseed changes the one and not the other. */
enum { SEED, SECOND, TAIL };

/* A jump spans at most this share of the room above the tail, which leaves room for thousands. */
#define JUMP_SHARE 256
/* A jump with fewer places to land than there are random values would risk a repeat. */
#define MIN_JUMP_SPAN (UINT64_C(1) << 40)

/* Moves the tail to a random place from which the next id is greater than the last. */
static objectid_status_t redraw_tail(uint64_t *words, uint64_t seed, uint64_t now)
{
    uint64_t bits;
    if (!seed || !objectid_os_random(&bits))
        return OBJECTID_ERROR_ENTROPY;

    if (words[SEED] == 0 || now > words[SECOND]) {
        words[TAIL] = bits >> 1; /* the upper half is room to count and jump in */
    } else {
        uint64_t span = (UINT64_MAX - words[TAIL]) / JUMP_SHARE;
        if (span < MIN_JUMP_SPAN)
            return OBJECTID_ERROR_EXHAUSTED;
        words[TAIL] += COUNTER_MASK + 1 + bits % span;
    }
    words[SEED] = seed;
    return OBJECTID_OK;
}

objectid_status_t objectid_sequence_next(objectid_sequence_t *sequence, objectid_t *id)
{
    uint64_t *words = sequence->opaque;
    int64_t now = objectid_os_now();
    if (!seconds_fit(now))
        return OBJECTID_ERROR_CLOCK;

    uint64_t seed = this_process().seed;
    if (__builtin_expect(!seed || seed != words[SEED] || words[TAIL] == UINT64_MAX, 0)) {
        objectid_status_t status = redraw_tail(words, seed, (uint64_t)now);
        if (status != OBJECTID_OK)
            return status;
    }
    if ((uint64_t)now > words[SECOND])
        words[SECOND] = (uint64_t)now;
    id_set(id, (uint32_t)words[SECOND], ++words[TAIL]);
    return OBJECTID_OK;
}
