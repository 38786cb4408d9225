/* The join, against what is known of how its keys were made, in one table and in partitions. */
#include "samples.h"

#include "exec/join.h"

#include <stdatomic.h>

enum {
    KEYS = 40000,
    BLOCKS = 150,
    BLOCK_SIZE = 1000,
    TAG_IN_PAIRS = 3, /* Each of its keys comes twice in a row. */
    KEY_TAGS = 5,
    LAZY_TAG = KEY_TAGS,
    PROBE_TAG
};

/* The join's counts come from a visitor on several threads, where an assertion cannot jump. */
struct findings {
    const struct join *join;
    atomic_size_t records;
    atomic_size_t mistakes;
};

static struct join_record record_for(uint32_t number, uint32_t label)
{
    return (struct join_record){{{number % 7, 0, number / 7}}, label};
}

static uint32_t number_of(const struct join_record *record)
{
    return record->key.words[2] * 7 + record->key.words[0];
}

/* A number has each tag that divides it, counted from 2. Each block has one lazy key, above the
 * rest. */
static uint32_t expected_tags(uint32_t number)
{
    uint32_t tags = number >= KEYS && number < KEYS + BLOCKS ? 1U << LAZY_TAG : 0;
    for (uint32_t tag = 0; tag < KEY_TAGS && number < KEYS; tag++)
        tags |= number % (tag + 2) == 0 ? 1U << tag : 0;
    return tags;
}

static bool fill(struct join *join, struct failure *failure)
{
    uint64_t seed = 1;
    ARRAY(struct join_record) records = {0};
    bool is_fine = true;
    for (uint32_t round = 0; is_fine && round <= KEY_TAGS; round++) {
        uint32_t tag = round % KEY_TAGS; /* The first tag comes twice. */
        records.count = 0;
        for (uint32_t number = 0; number < KEYS; number += tag + 2) {
            array_push(&records, record_for(number, tag));
            if (tag == TAG_IN_PAIRS)
                array_push(&records, record_for(number, tag));
        }
        is_fine = join_add_keys(join, records.items, records.count, failure);
    }
    for (uint32_t block = 0; is_fine && block < BLOCKS; block++) {
        records.count = 0;
        array_push(&records, record_for(block, JOIN_PASSENGER));
        array_push(&records, record_for(KEYS + block, JOIN_LAZY_KEY | LAZY_TAG));
        array_push(&records, record_for(KEYS + (block + 1) % BLOCKS, PROBE_TAG));
        while (records.count < BLOCK_SIZE)
            array_push(&records, record_for((uint32_t)random_below(&seed, 2 * KEYS), PROBE_TAG));
        struct span payload = {(const char *)&block, sizeof block};
        is_fine = join_add_probes(
            join, (struct join_block){records.items, records.count, payload, NULL}, failure);
    }
    array_free(&records);
    return is_fine;
}

static bool check_block(void *context, size_t worker, const struct join_block *block,
                        struct failure *failure)
{
    (void)worker;
    (void)failure;
    struct findings *findings = context;
    const struct tag_set *sets = join_sets(findings->join)->sets.items;
    uint32_t number = number_of(&block->records[0]);
    findings->mistakes +=
        !span_equal(block->payload, (struct span){(const char *)&number, sizeof number});
    for (size_t i = 0; i < block->count; i++) {
        uint32_t tags = 0;
        for (uint32_t set = block->sets[i]; set != EMPTY_SET; set = sets[set].rest)
            tags += 1U << sets[set].tag;
        findings->mistakes += tags != (i == 0 ? 0 : expected_tags(number_of(&block->records[i])));
    }
    findings->records += block->count;
    return true;
}

static void every_probe_gets_its_tags_for_any_budget_and_threads(void **state)
{
    (void)state;
    const struct workspace workspaces[] = {
        {1, 1 << 30}, {4, 1 << 30}, {3, 5 << 20}, {1, 1 << 20}, {4, 1 << 16}};
    for (size_t i = 0; i < COUNT_OF(workspaces); i++) {
        struct failure failure;
        struct join *join = join_new(workspaces[i], i % 2 * KEYS);
        assert_true(fill(join, &failure));
        for (int visit = 0; visit < 2; visit++) {
            struct findings findings = {.join = join};
            assert_true(join_visit(join, check_block, &findings, &failure));
            assert_int_equal(findings.records, BLOCKS * BLOCK_SIZE);
            assert_int_equal(findings.mistakes, 0);
        }
        const struct tag_counts *counts = join_sets(join)->counts.items;
        assert_int_equal(counts[0].keys, KEYS);
        assert_int_equal(counts[0].repeats, KEYS / 2);
        assert_int_equal(counts[2].keys, KEYS / 4);
        assert_int_equal(counts[2].repeats, 0);
        assert_int_equal(counts[TAG_IN_PAIRS].keys, KEYS / 5 * 2);
        assert_int_equal(counts[TAG_IN_PAIRS].repeats, KEYS / 5);
        join_free(join);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_probe_gets_its_tags_for_any_budget_and_threads),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
