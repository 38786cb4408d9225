/* The sorter, against qsort. */
#include "samples.h"

#include "exec/sorter.h"
#include "io/workers.h"

#include <stdatomic.h>

struct filling {
    struct sorter *sorter;
    const struct samples *samples;
    atomic_size_t next;
    atomic_bool has_failed;
    struct failure failure;
};

static void add_samples(void *context, __attribute__((unused)) size_t worker)
{
    struct filling *filling = context;
    for (size_t i; (i = atomic_fetch_add(&filling->next, 1)) < filling->samples->count;) {
        struct record record = filling->samples->records[i];
        struct failure failure;
        if (sorter_add(filling->sorter, record.key, record.value, &failure))
            continue;
        if (!atomic_exchange(&filling->has_failed, true))
            filling->failure = failure;
        return;
    }
}

/* False if the sorter failed. A wrong record fails the test. */
static bool sorts(const struct samples *samples, size_t memory, size_t threads,
                  struct failure *failure)
{
    size_t descriptors = count_descriptors();
    struct filling filling = {.sorter = sorter_new(memory), .samples = samples};
    assert_non_null(filling.sorter);
    workers_run(threads, add_samples, &filling);
    *failure = filling.failure;
    enum step step = filling.has_failed ? STEP_FAILED : STEP_OK;
    size_t count = 0;
    for (struct record record; step == STEP_OK; count += step == STEP_OK) {
        step = sorter_next(filling.sorter, &record.key, &record.value, failure);
        require(step != STEP_OK || (count < samples->count &&
                                    compare_records(&record, &samples->sorted[count]) == 0),
                "record %zu is wrong with %zu bytes", count, memory);
    }
    if (step == STEP_END) {
        struct record record;
        assert_int_equal(count, samples->count);
        assert_int_equal(sorter_next(filling.sorter, &record.key, &record.value, failure),
                         STEP_END);
    }
    assert_int_equal(count_entries(folder), 0);
    assert_true(count_descriptors() <= descriptors + 1);
    sorter_free(filling.sorter);
    assert_int_equal(count_descriptors(), descriptors);
    return step == STEP_END;
}

/* The smallest budget takes many merges, the next one merge, and the last none. */
static void check_budgets(const struct samples *samples)
{
    const size_t budgets[] = {20000, MEGABYTE / 2, 64 * MEGABYTE};
    for (size_t i = 0; i < COUNT_OF(budgets); i++) {
        struct failure failure;
        require(sorts(samples, budgets[i], 1 + 2 * i, &failure), "%s", failure.message);
    }
}

TEST(records_of_any_number_and_size_come_in_order)
{
    const struct shape shapes[] = {
        {0, 1, 1, 1, 0, 0},       {1, 1, 1, 1, 0, 0},           {20000, 20000, 24, 8, 50, 0},
        {20000, 30, 3, 3, 50, 0}, {3000, 900, 300, 300, 0, 10}, {20, 9, MEGABYTE, MEGABYTE, 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct samples samples = make_samples(shapes[i]);
        check_budgets(&samples);
        free_samples(&samples);
    }
}

TEST(sorted_and_reversed_records_come_in_order)
{
    struct samples samples = make_samples((struct shape){10000, 10000, 24, 8, 50, 0});
    memcpy(samples.records, samples.sorted, samples.count * sizeof *samples.records);
    check_budgets(&samples);
    for (size_t i = 0; i < samples.count; i++)
        samples.records[i] = samples.sorted[samples.count - 1 - i];
    check_budgets(&samples);
    free_samples(&samples);
}

TEST(a_disk_that_fills_at_any_time_is_a_failure)
{
    struct samples samples = make_samples((struct shape){3000, 3000, 24, 24, 50, 0});
    size_t failures = 0;
    for (rlim_t size = 0;; size += 19997, failures++) {
        struct failure failure;
        rlim_t before = limit_files(size);
        bool sorted = sorts(&samples, 20000, 2, &failure);
        limit_files(before);
        if (sorted)
            break;
        expect_blame(&failure, folder, "cannot write");
    }
    assert_true(failures > 8); /* so some came while merging */
    free_samples(&samples);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_of_any_number_and_size_come_in_order),
        cmocka_unit_test(sorted_and_reversed_records_come_in_order),
        cmocka_unit_test(a_disk_that_fills_at_any_time_is_a_failure),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
