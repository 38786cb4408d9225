/* Time, bounds, order, hash, UUID mappings and messages. */
#include "testing.h"

static objectid_t id_of(const char *hex)
{
    objectid_t id;
    assert_ok(objectid_parse(&id, hex, strlen(hex), NULL));
    return id;
}

static int sign(int value)
{
    return (value > 0) - (value < 0);
}

/* Two ids that share a prefix of random length. */
static void random_pair(objectid_t *a, objectid_t *b, uint64_t *seed)
{
    *a = random_id(seed);
    *b = random_id(seed);
    memcpy(b, a, random_below(seed, OBJECTID_SIZE + 1));
}

TEST(seconds_are_unsigned_and_big_endian)
{
    static const struct {
        const char *hex;
        int64_t seconds;
    } cases[] = {
        {KNOWN_HEX, 1350508407},
        {"615cc1b3f72d5c4b1e9b1e2a", 1633468851},
        {"00000000ffffffffffffffff", 0},
        {"7fffffff0000000000000000", INT64_C(2147483647)},
        {"800000000000000000000000", INT64_C(2147483648)},
        {"ffffffff0000000000000000", INT64_C(4294967295)},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        objectid_t id = id_of(cases[i].hex);
        assert_int_equal(objectid_timestamp(&id), cases[i].seconds);
    }
}

TEST(bounds_enclose_a_second)
{
    objectid_t id;
    char text[25];
    assert_ok(objectid_first_at(&id, 1350508407));
    objectid_format(&id, text);
    assert_string_equal(text, "507f1f770000000000000000");
    assert_ok(objectid_last_at(&id, OBJECTID_MAX_SECONDS));
    objectid_format(&id, text);
    assert_string_equal(text, "ffffffffffffffffffffffff");
}

TEST(times_out_of_range_are_refused_not_wrapped)
{
    const int64_t times[] = {-1, OBJECTID_MAX_SECONDS + 1, INT64_C(1350508407000), INT64_MIN};
    for (size_t i = 0; i < sizeof times / sizeof *times; i++) {
        objectid_t id = KNOWN_ID;
        assert_int_equal(objectid_first_at(&id, times[i]), OBJECTID_ERROR_TIME_RANGE);
        assert_int_equal(objectid_last_at(&id, times[i]), OBJECTID_ERROR_TIME_RANGE);
        assert_int_equal(objectid_new_at(&id, times[i]), OBJECTID_ERROR_TIME_RANGE);
        assert_true(objectid_equal(&id, &KNOWN_ID));
    }
}

TEST(order_is_byte_order)
{
    uint64_t seed = 1;
    for (int i = 0; i < 100000; i++) {
        objectid_t a;
        objectid_t b;
        random_pair(&a, &b, &seed);
        int order = sign(memcmp(&a, &b, sizeof a));
        assert_int_equal(objectid_compare(&a, &b), order);
        assert_int_equal(objectid_equal(&a, &b), order == 0);
    }
}

TEST(the_hash_is_the_same_everywhere)
{
    assert_int_equal(objectid_hash(&KNOWN_ID, 0), UINT64_C(0xffea52e941135331));
    assert_int_equal(objectid_hash(&KNOWN_ID, 42), UINT64_C(0x58171ea8dfbeee0e));
}

TEST(ids_in_a_row_spread_over_a_table)
{
    enum { BITS = 20, BUCKETS = 1 << BITS };
    static bool low[BUCKETS];
    static bool high[BUCKETS];
    size_t low_used = 0;
    size_t high_used = 0;
    for (int i = 0; i < BUCKETS; i++) {
        objectid_t id = KNOWN_ID;
        for (int byte = 0; byte < 3; byte++)
            id.bytes[11 - byte] = (uint8_t)(i >> 8 * byte);
        uint64_t hash = objectid_hash(&id, 0);
        low_used += !low[hash % BUCKETS];
        high_used += !high[hash >> (64 - BITS)];
        low[hash % BUCKETS] = high[hash >> (64 - BITS)] = true;
    }
    /* Chance fills 1 - 1/e of them, which is 63.2%. */
    assert_true(low_used > (size_t)BUCKETS * 63 / 100);
    assert_true(high_used > (size_t)BUCKETS * 63 / 100);
}

static const struct {
    const char *name;
    const char *uuid;
} mappings[] = {
    {"uuid", "\x01\x3a\x70\x92\xe8\xd8\x7b\xcf\xa1\xb3\x5e\x65\x0e\x40\x44\x00"},
    {"uuid-zeros-after", "\x50\x7f\x1f\x77\xbc\xf8\x6c\xd7\x99\x43\x90\x11\0\0\0\0"},
    {"uuid-zeros-before", "\0\0\0\0\x50\x7f\x1f\x77\xbc\xf8\x6c\xd7\x99\x43\x90\x11"},
};

TEST(uuid_mappings_are_as_documented_reversible_and_ordered)
{
    uint64_t seed = 2;
    for (size_t m = 0; m < 3; m++) {
        objectid_uuid_mapping_t mapping;
        uint8_t x[OBJECTID_UUID_SIZE];
        uint8_t y[OBJECTID_UUID_SIZE];
        assert_ok(
            objectid_uuid_mapping_named(&mapping, mappings[m].name, strlen(mappings[m].name)));
        assert_ok(objectid_to_uuid(x, &KNOWN_ID, mapping));
        assert_memory_equal(x, mappings[m].uuid, sizeof x);

        for (int i = 0; i < 20000; i++) {
            objectid_t a;
            objectid_t b;
            random_pair(&a, &b, &seed);
            assert_ok(objectid_to_uuid(x, &a, mapping));
            assert_ok(objectid_to_uuid(y, &b, mapping));
            assert_int_equal(sign(memcmp(x, y, sizeof x)), objectid_compare(&a, &b));
            assert_ok(objectid_from_uuid(&b, x, mapping));
            assert_true(objectid_equal(&a, &b));
        }
    }
}

TEST(a_uuid_that_no_id_maps_to_is_refused)
{
    /* Only the 64 bits of the tail, or the 96 of the id, may be flipped on their own. */
    const int free_bits[] = {64, 96, 96};
    for (size_t m = 0; m < 3; m++) {
        int accepted = 0;
        for (int bit = 0; bit < 128; bit++) {
            uint8_t uuid[OBJECTID_UUID_SIZE];
            memcpy(uuid, mappings[m].uuid, sizeof uuid);
            uuid[bit / 8] ^= (uint8_t)(1 << bit % 8);
            objectid_t id;
            objectid_status_t status = objectid_from_uuid(&id, uuid, (objectid_uuid_mapping_t)m);
            assert_true(status == OBJECTID_OK || status == OBJECTID_ERROR_UUID);
            accepted += status == OBJECTID_OK;
        }
        assert_int_equal(accepted, free_bits[m]);
    }
}

TEST(an_unknown_mapping_is_refused)
{
    objectid_uuid_mapping_t mapping = (objectid_uuid_mapping_t)3;
    uint8_t uuid[OBJECTID_UUID_SIZE] = {0};
    objectid_t id;
    assert_int_equal(objectid_uuid_mapping_named(&mapping, "uuid-", 5), OBJECTID_ERROR_MAPPING);
    assert_int_equal(objectid_to_uuid(uuid, &KNOWN_ID, mapping), OBJECTID_ERROR_MAPPING);
    assert_int_equal(objectid_from_uuid(&id, uuid, mapping), OBJECTID_ERROR_MAPPING);
}

TEST(each_status_has_its_own_message)
{
    for (int a = 0; a <= OBJECTID_ERROR_UUID + 1; a++) {
        for (int b = 0; b < a; b++)
            assert_true(strcmp(objectid_status_message((objectid_status_t)a),
                               objectid_status_message((objectid_status_t)b)) != 0);
    }
    assert_string_equal(objectid_version(), OBJECTID_VERSION);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seconds_are_unsigned_and_big_endian),
        cmocka_unit_test(bounds_enclose_a_second),
        cmocka_unit_test(times_out_of_range_are_refused_not_wrapped),
        cmocka_unit_test(order_is_byte_order),
        cmocka_unit_test(the_hash_is_the_same_everywhere),
        cmocka_unit_test(ids_in_a_row_spread_over_a_table),
        cmocka_unit_test(uuid_mappings_are_as_documented_reversible_and_ordered),
        cmocka_unit_test(a_uuid_that_no_id_maps_to_is_refused),
        cmocka_unit_test(an_unknown_mapping_is_refused),
        cmocka_unit_test(each_status_has_its_own_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
