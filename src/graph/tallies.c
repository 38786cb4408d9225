/* Counts the uses that are alike. A database has few kinds of them, however large it is. */
#include "exec/record_codec.h"
#include "graph/state.h"

#define FIRST_SLOT_COUNT 64

static struct tally *tally_at(const struct refs_worker *worker, size_t number)
{
    return &BUFFER_ITEMS(worker->tallies, struct tally)[number];
}

static uint64_t pair(uint32_t low, uint32_t high)
{
    return (uint64_t)high << 32 | low;
}

/* A tally is known by two pairs: its site and holding, and its pin and flags. */
ALWAYS_INLINE uint32_t *find_slot(const struct refs_worker *worker, uint64_t first, uint64_t second)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    for (size_t at = (size_t)((first * odd + second) * odd >> 40);; at++) {
        uint32_t *slot = &worker->slots[at & (worker->slot_count - 1)];
        if (*slot == 0)
            return slot;
        const struct tally *tally = tally_at(worker, *slot - 1);
        if (pair(tally->site, tally->holding_number) == first &&
            pair(tally->pin, tally->flags) == second)
            return slot;
    }
}

static uint32_t *slot_of(const struct refs_worker *worker, const struct tally *tally)
{
    return find_slot(worker, pair(tally->site, tally->holding_number),
                     pair(tally->pin, tally->flags));
}

static bool grow_slots(struct refs_worker *worker)
{
    size_t slot_count = worker->slot_count ? 2 * worker->slot_count : FIRST_SLOT_COUNT;
    uint32_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return false;
    free(worker->slots);
    worker->slots = slots;
    worker->slot_count = slot_count;
    for (uint32_t i = 0; i < BUFFER_COUNT(worker->tallies, struct tally); i++)
        *slot_of(worker, tally_at(worker, i)) = i + 1;
    return true;
}

/* Returns the tally's number, or NO_NAME if memory ran out. */
ALWAYS_INLINE size_t find_tally(struct refs_worker *worker, const struct use *use,
                                uint32_t holding_number)
{
    uint32_t number = worker->slots ? *find_slot(worker, pair(use->site, holding_number),
                                                 pair(use->pin, use->flags))
                                    : 0;
    if (number > 0)
        return number - 1;

    size_t count = BUFFER_COUNT(worker->tallies, struct tally);
    if (count >= worker->slot_count / 4 && !grow_slots(worker))
        return NO_NAME;
    struct tally *tally = buffer_extend(&worker->tallies, sizeof *tally);
    if (!tally)
        return NO_NAME;
    *tally = (struct tally){use->site, holding_number, use->pin, use->flags, .bar = UINT64_MAX};
    *slot_of(worker, tally) = (uint32_t)count + 1;
    return count;
}

/* Most values have one holder, which spares a lookup by hash. NO_NAME if memory ran out. */
static size_t find_holding(struct refs_worker *worker)
{
    struct holding holding = holding_of_bytes(buffer_span(&worker->holding));
    struct lone_holding *lone = &worker->lone_holdings[*holding.items % LONE_HOLDINGS];
    if (holding.count == 1 && lone->item == *holding.items + 1)
        return lone->number;
    size_t number = names_add(&worker->holdings, 0, buffer_span(&worker->holding));
    if (holding.count == 1 && number != NO_NAME)
        *lone = (struct lone_holding){*holding.items + 1, (uint32_t)number};
    return number;
}

ALWAYS_INLINE bool number_holding(struct refs_worker *worker, struct span spelling,
                                  uint32_t *number, struct failure *failure)
{
    uint8_t usual = (uint8_t)*spelling.data;
    if (worker->holders.length == 0) {
        *number = HOLDING_OF_NONE;
        return true;
    }
    if (usual != SPELLING_OTHER && worker->holding_numbers[usual] != HOLDING_OF_NONE) {
        *number = worker->holding_numbers[usual];
        return true;
    }
    if (!holders_find(worker, spelling, failure))
        return false;
    size_t found = find_holding(worker);
    if (found == NO_NAME)
        return failure_memory(failure);
    *number = (uint32_t)found + 1;
    if (usual != SPELLING_OTHER)
        worker->holding_numbers[usual] = *number;
    return true;
}

static uint64_t start_of(struct span key)
{
    if (key.length >= sizeof(uint64_t))
        return BSON_UINT64_SWAP_LE_BE(value_load64(key.data));
    char padded[sizeof(uint64_t)] = {0};
    memcpy(padded, key.data, key.length);
    return BSON_UINT64_SWAP_LE_BE(value_load64(padded));
}

__attribute__((noinline)) static bool offer_example(struct refs_worker *worker, struct tally *tally,
                                                    struct span key, struct span record,
                                                    struct failure *failure)
{
    const struct use use = holders_read_use(key, record);
    worker->rank.length = worker->record.length = 0;
    holders_append_rank(&worker->rank, &use);
    if (!examples_wants(&tally->examples, REFS_EXAMPLES, buffer_span(&worker->rank)))
        return buffer_check(&worker->rank, failure);
    holders_append_use(&worker->record, &use);
    examples_add(&tally->examples, REFS_EXAMPLES, buffer_span(&worker->rank),
                 buffer_span(&worker->record));
    if (worker->rank.failed || worker->record.failed)
        return failure_memory(failure);
    if (examples_count(&tally->examples) == REFS_EXAMPLES)
        tally->bar = start_of(examples_rank(&tally->examples, REFS_EXAMPLES - 1));
    return true;
}

bool refs_search_take_record(struct refs_search *search, size_t worker_number, struct span key,
                             struct span record, struct failure *failure)
{
    struct refs_worker *worker = &search->workers[worker_number];
    if (*record.data == GROUP_BUILD_SIDE)
        return holders_add(search, worker, record, failure);

    struct use use = holders_read_use(key, record);
    uint32_t holding_number;
    if (!number_holding(worker, use.spelling, &holding_number, failure))
        return false;
    size_t number = find_tally(worker, &use, holding_number);
    if (number == NO_NAME)
        return failure_memory(failure);
    struct tally *tally = tally_at(worker, number);
    tally->count++;
    if (use.flags & USE_IS_OWN_ID)
        worker->has_own_id = true;
    else if (holding_number == HOLDING_OF_NONE && tally->in_group++ == 0)
        buffer_add(&worker->touched, &number, sizeof number);
    return start_of(key) > tally->bar || offer_example(worker, tally, key, record, failure);
}

bool refs_search_end_group(struct refs_search *search, size_t worker_number, struct span key,
                           struct failure *failure)
{
    struct refs_worker *worker = &search->workers[worker_number];
    for (size_t i = 0; i < BUFFER_COUNT(worker->touched, size_t); i++) {
        struct tally *tally = tally_at(worker, BUFFER_ITEMS(worker->touched, size_t)[i]);
        tally->embedded += worker->has_own_id ? tally->in_group : 0;
        tally->in_group = 0;
    }
    if (worker->holders.length > 0 && worker->last_holder > 0 && id_key_is_of_id(key)) {
        if (!holders_find(worker, SPAN(""), failure))
            return false;
        if (names_add(&worker->sharings, 0, buffer_span(&worker->holding)) == NO_NAME)
            return failure_memory(failure);
    }
    worker->holders.length = worker->touched.length = 0;
    worker->holding_numbers[SPELLING_PLAIN] = worker->holding_numbers[SPELLING_DIGITS] =
        HOLDING_OF_NONE;
    worker->has_own_id = false;
    return buffer_check(&worker->touched, failure);
}

bool refs_search_take_group(void *search, size_t worker, struct group *group,
                            struct failure *failure)
{
    struct span record;
    enum step step;
    while ((step = group_next(group, &record, failure)) == STEP_OK) {
        if (group->is_single && *record.data == GROUP_BUILD_SIDE)
            return true;
        if (!refs_search_take_record(search, worker, group->key, record, failure))
            return false;
    }
    return step == STEP_END && refs_search_end_group(search, worker, group->key, failure);
}
