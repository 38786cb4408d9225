/* The generator's promises within one process, and the ordered sequence. The tests share the
 * process's state, so each starts its clock later than the last one left it. */
#include "fake_os.h"
#include "testing.h"

#include <pthread.h>
#include <time.h>

#define MANY 40000000 /* more than two laps of the counter */
#define LAP (1 << 24)
#define MAX_BATCH 70000 /* more than one bulk call takes at once */
#define MAX_PREFIXES 64

static int64_t fresh_second(void)
{
    static int64_t second = INT64_C(3000000000);
    return second += 1000;
}

/* A set of ids: a bitmap of counters for each second and random value. */
struct census {
    objectid_t prefixes[MAX_PREFIXES];
    uint64_t *counters[MAX_PREFIXES];
    size_t prefix_count;
    size_t last;
};

static uint64_t *counters_for(struct census *census, const objectid_t *id)
{
    size_t at = census->last;
    if (census->prefix_count == 0 || memcmp(&census->prefixes[at], id, 9) != 0) {
        for (at = 0; at < census->prefix_count && memcmp(&census->prefixes[at], id, 9) != 0;)
            at++;
    }
    if (at == census->prefix_count) {
        require(at < MAX_PREFIXES, "too many random values");
        census->prefixes[census->prefix_count++] = *id;
        census->counters[at] = calloc(LAP / 64, sizeof(uint64_t));
        require(census->counters[at], "out of memory");
    }
    census->last = at;
    return census->counters[at];
}

/* Counts the distinct ids in all, and frees them. */
static size_t count_distinct(struct census *censuses, size_t count)
{
    size_t distinct = 0;
    struct census all = {0};
    for (struct census *census = censuses; census < censuses + count; census++) {
        for (size_t i = 0; i < census->prefix_count; i++) {
            uint64_t *seen = counters_for(&all, &census->prefixes[i]);
            for (size_t word = 0; word < LAP / 64; word++) {
                distinct += (size_t)__builtin_popcountll(census->counters[i][word] & ~seen[word]);
                seen[word] |= census->counters[i][word];
            }
            free(census->counters[i]);
        }
    }
    for (size_t i = 0; i < all.prefix_count; i++)
        free(all.counters[i]);
    return distinct;
}

/* Makes up to `limit` ids, by single or bulk calls as chance has it, and returns how many. */
static size_t make_some(objectid_t ids[MAX_BATCH], size_t limit, uint64_t *seed)
{
    bool singly = random_below(seed, 2);
    size_t count = 1 + random_below(seed, singly ? MAX_BATCH / 16 : MAX_BATCH);
    count = count < limit ? count : limit;
    for (size_t i = 0; singly && i < count; i++)
        require(objectid_new(&ids[i]) == OBJECTID_OK, "objectid_new failed");
    require(singly || objectid_new_many(ids, count) == OBJECTID_OK, "objectid_new_many failed");
    return count;
}

static void make_into(struct census *census, size_t count, uint64_t seed)
{
    objectid_t *ids = malloc(MAX_BATCH * sizeof *ids);
    require(ids, "out of memory");
    while (count > 0) {
        size_t made = make_some(ids, count, &seed);
        for (size_t i = 0; i < made; i++) {
            require(objectid_timestamp(&ids[i]) == fake_now, "not the clock's second");
            uint64_t counter = counter_of(&ids[i]);
            counters_for(census, &ids[i])[counter / 64] |= UINT64_C(1) << counter % 64;
        }
        count -= made;
    }
    free(ids);
}

TEST(without_entropy_there_is_an_error_and_no_id)
{
    objectid_t id = KNOWN_ID;
    objectid_sequence_t sequence = OBJECTID_SEQUENCE_INIT;
    for (int round = 0; round < 2; round++) { /* on first use, then after a reseed */
        fake_no_entropy = true;
        if (round > 0)
            assert_int_equal(objectid_reseed(), OBJECTID_ERROR_ENTROPY);
        assert_int_equal(objectid_new(&id), OBJECTID_ERROR_ENTROPY);
        assert_int_equal(objectid_new_many(&id, 1), OBJECTID_ERROR_ENTROPY);
        assert_int_equal(objectid_new_at(&id, 5), OBJECTID_ERROR_ENTROPY);
        assert_int_equal(objectid_sequence_next(&sequence, &id), OBJECTID_ERROR_ENTROPY);
        assert_true(objectid_equal(&id, &KNOWN_ID));

        fake_no_entropy = false;
        objectid_t later;
        assert_ok(objectid_sequence_next(&sequence, &later));
    }
}

TEST(ids_carry_the_real_time_and_count_up)
{
    objectid_t ids[3];
    int64_t before = (int64_t)time(NULL);
    assert_ok(objectid_new_many(NULL, 0));
    assert_ok(objectid_new(&ids[0]));
    assert_ok(objectid_new_many(&ids[1], 2));
    assert_true(objectid_timestamp(&ids[0]) >= before - 1);
    assert_true(objectid_timestamp(&ids[2]) <= (int64_t)time(NULL) + 1);
    for (size_t i = 1; i < 3; i++) {
        assert_int_equal(random_value_of(&ids[i]), random_value_of(&ids[0]));
        assert_int_equal(counter_of(&ids[i]), (counter_of(&ids[0]) + i) % LAP);
    }
}

TEST(a_clock_out_of_range_is_an_error)
{
    const int64_t times[] = {-1, OBJECTID_MAX_SECONDS + 1};
    objectid_sequence_t sequence = OBJECTID_SEQUENCE_INIT;
    for (size_t i = 0; i < 2; i++) {
        objectid_t id;
        fake_now = times[i];
        assert_int_equal(objectid_new(&id), OBJECTID_ERROR_CLOCK);
        assert_int_equal(objectid_new_many(&id, 1), OBJECTID_ERROR_CLOCK);
        assert_int_equal(objectid_sequence_next(&sequence, &id), OBJECTID_ERROR_CLOCK);
    }
}

TEST(a_calm_rate_keeps_one_value_and_adds_one_across_wraps)
{
    static objectid_t ids[MAX_BATCH];
    uint64_t seed = 6;
    objectid_t first;
    fake_now = fresh_second();
    assert_ok(objectid_new(&first));
    uint64_t counter = counter_of(&first);
    for (int second = 0; second < 6; second++) {
        fake_now++;
        for (size_t left = 7999999; left > 0;) {
            size_t made = make_some(ids, left, &seed);
            for (size_t i = 0; i < made; i++) {
                counter = (counter + 1) % LAP;
                require(memcmp(ids[i].bytes + 4, first.bytes + 4, 5) == 0, "another value");
                require(counter_of(&ids[i]) == counter, "the counter did not add one");
            }
            left -= made;
        }
    }
}

TEST(a_frozen_clock_gives_no_repeat)
{
    struct census census = {0};
    fake_now = fresh_second();
    make_into(&census, MANY, 7);
    assert_int_equal(count_distinct(&census, 1), MANY);
}

TEST(a_clock_that_steps_back_gives_no_repeat)
{
    /* A calm rate, and each second comes again just one lap later. */
    struct census census = {0};
    int64_t start = fresh_second();
    for (int step = 0; step < 10; step++) {
        fake_now = start + step % 4;
        make_into(&census, LAP / 4, 8);
    }
    assert_int_equal(count_distinct(&census, 1), 10 * (LAP / 4));
}

TEST(a_given_second_gives_no_repeat_a_lap_later)
{
    objectid_t first;
    objectid_t again;
    struct census census = {0};
    int64_t second = fresh_second();
    assert_ok(objectid_new_at(&first, second));
    fake_now = second + 1;
    make_into(&census, LAP - 1, 9);
    assert_ok(objectid_new_at(&again, second));
    assert_int_equal(count_distinct(&census, 1), LAP - 1);
    assert_int_equal(objectid_timestamp(&again), second);
    assert_int_equal(counter_of(&again), counter_of(&first));
    assert_false(objectid_equal(&again, &first));
}

static void *make_a_quarter(void *census)
{
    static _Atomic uint64_t seed = 10;
    make_into(census, MANY / 4, seed++);
    return NULL;
}

TEST(four_threads_give_no_repeat)
{
    static struct census censuses[4];
    pthread_t threads[4];
    fake_now = fresh_second();
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, make_a_quarter, &censuses[i]), 0);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    assert_int_equal(count_distinct(censuses, 4), MANY);
}

TEST(reseed_draws_a_new_value_and_counter)
{
    objectid_t ids[3];
    for (size_t i = 0; i < 3; i++) {
        assert_ok(objectid_reseed());
        assert_ok(objectid_new(&ids[i]));
    }
    assert_int_not_equal(random_value_of(&ids[0]), random_value_of(&ids[1]));
    assert_false(counter_of(&ids[0]) + 1 == counter_of(&ids[1]) &&
                 counter_of(&ids[1]) + 1 == counter_of(&ids[2]));
}

static objectid_t next_after(objectid_sequence_t *sequence, const objectid_t *last)
{
    objectid_t id;
    assert_ok(objectid_sequence_next(sequence, &id));
    assert_int_equal(objectid_compare(&id, last), 1);
    return id;
}

TEST(a_sequence_carries_its_counter_and_holds_its_second)
{
    objectid_sequence_t sequence = OBJECTID_SEQUENCE_INIT;
    fake_now = 1000;
    fake_next_random = UINT64_C(0x1122334455fffffe) << 1;
    objectid_t id = next_after(&sequence, &(objectid_t){{0}});
    assert_int_equal(id_part(&id, 4, 12), UINT64_C(0x1122334455ffffff));

    fake_now = 900;
    id = next_after(&sequence, &id);
    assert_int_equal(id_part(&id, 4, 12), UINT64_C(0x1122334456000000));
    assert_int_equal(objectid_timestamp(&id), 1000);

    fake_now = 1001;
    id = next_after(&sequence, &id);
    assert_int_equal(objectid_timestamp(&id), 1001);
}

TEST(a_sequence_jumps_ahead_on_reseed_until_there_is_no_room)
{
    objectid_sequence_t sequence = OBJECTID_SEQUENCE_INIT;
    fake_now = 1000;
    objectid_t last = next_after(&sequence, &(objectid_t){{0}});
    for (int jumps = 0;; jumps++) {
        objectid_t id;
        assert_ok(objectid_reseed());
        objectid_status_t status = objectid_sequence_next(&sequence, &id);
        if (status != OBJECTID_OK) {
            assert_int_equal(status, OBJECTID_ERROR_EXHAUSTED);
            assert_true(jumps > 4000);
            break;
        }
        assert_true(random_value_of(&id) > random_value_of(&last));
        last = id;
    }
    fake_now++;
    next_after(&sequence, &last);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_entropy_there_is_an_error_and_no_id),
        cmocka_unit_test(ids_carry_the_real_time_and_count_up),
        cmocka_unit_test(a_clock_out_of_range_is_an_error),
        cmocka_unit_test(a_calm_rate_keeps_one_value_and_adds_one_across_wraps),
        cmocka_unit_test(a_frozen_clock_gives_no_repeat),
        cmocka_unit_test(a_clock_that_steps_back_gives_no_repeat),
        cmocka_unit_test(a_given_second_gives_no_repeat_a_lap_later),
        cmocka_unit_test(four_threads_give_no_repeat),
        cmocka_unit_test(reseed_draws_a_new_value_and_counter),
        cmocka_unit_test(a_sequence_carries_its_counter_and_holds_its_second),
        cmocka_unit_test(a_sequence_jumps_ahead_on_reseed_until_there_is_no_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
