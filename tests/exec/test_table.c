/* The table, against a search of the sorted records. */
#include "samples.h"

#include "exec/table.h"

static struct table *fill(const struct samples *samples, size_t memory, struct failure *failure)
{
    struct table *table = table_new(memory);
    assert_non_null(table);
    bool is_filled = true;
    for (size_t i = 0; is_filled && i < samples->count; i++)
        is_filled = table_add(table, samples->records[i].key, samples->records[i].value, failure);
    if (is_filled && table_finish(table, failure))
        return table;
    table_free(table);
    return NULL;
}

static const struct record *find_plainly(const struct samples *samples, struct span prefix)
{
    for (size_t i = 0; i < samples->count; i++) {
        struct span key = samples->sorted[i].key;
        if (key.length >= prefix.length && memcmp(key.data, prefix.data, prefix.length) == 0)
            return &samples->sorted[i];
    }
    return NULL;
}

static void expect_found(const struct table *table, const struct samples *samples,
                         struct span prefix)
{
    const struct record *record = find_plainly(samples, prefix);
    struct buffer scratch = {0};
    struct failure failure;
    struct span value;
    assert_int_equal(table_find(table, prefix, &scratch, &value, &failure),
                     record ? STEP_OK : STEP_END);
    assert_true(!record || span_equal(value, record->value));
    buffer_free(&scratch);
}

static void keys_prefixes_and_strangers_are_told_in_memory_and_beyond(void **state)
{
    (void)state;
    const size_t counts[] = {0, 1, 3000};
    for (size_t i = 0; i < 2 * COUNT_OF(counts); i++) {
        struct samples samples = make_samples((struct shape){counts[i / 2], 2000, 20, 60, 0, 5});
        size_t memory = i % 2 ? 40000 : 16 * MEGABYTE;
        size_t descriptors = count_descriptors();
        struct failure failure;
        struct table *table = fill(&samples, memory, &failure);
        assert_non_null(table);
        assert_int_equal(count_descriptors(), descriptors + (i % 2 && samples.count > 1));

        uint64_t seed = 1;
        char room[20];
        expect_found(table, &samples, SPAN("\xff\xff\xff\xff"));
        for (size_t r = 0; r < samples.count; r++) {
            struct span key = samples.records[r].key;
            expect_found(table, &samples, key);
            expect_found(table, &samples, (struct span){key.data, key.length / 2});
            expect_found(table, &samples, make_bytes(room, r % sizeof room, &seed));
        }
        table_free(table);
        assert_int_equal(count_descriptors(), descriptors);
        free_samples(&samples);
    }
}

static void a_full_disk_is_a_failure(void **state)
{
    (void)state;
    /* The sorter has room for these, so it is the table's own file that fills. */
    struct samples samples = make_samples((struct shape){100, 100, 20, 6000, 0, 0});
    struct failure failure;
    rlim_t before = limit_files(1000);
    struct table *table = fill(&samples, MEGABYTE, &failure);
    limit_files(before);
    assert_null(table);
    expect_blame(&failure, folder, "cannot write");
    free_samples(&samples);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_prefixes_and_strangers_are_told_in_memory_and_beyond),
        cmocka_unit_test(a_full_disk_is_a_failure),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
