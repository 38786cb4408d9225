/* The kernel that OBJECTID_KERNEL names, against the portable one and against guard pages. */
#include "core/kernel.h"
#include "guarded.h"

#include <ctype.h>

#define MAX_COUNT 33 /* enough for whole rounds of every loop, and each remainder */

static const struct kernel *const portable = &objectid_kernel_portable;
static const size_t strides[] = {24, 25, 26, 37};
static struct guarded text_page;
static struct guarded id_page;

static bool cpu_lacks(const char *name)
{
#ifdef KERNELS_X86
    return (strcmp(name, "avx512") == 0 && !__builtin_cpu_supports("avx512vbmi")) ||
           (strcmp(name, "avx2") == 0 && !__builtin_cpu_supports("avx2")) ||
           (strcmp(name, "ssse3") == 0 && !__builtin_cpu_supports("ssse3"));
#else
    (void)name;
    return false;
#endif
}

TEST(the_named_kernel_runs)
{
    const char *wanted = getenv("OBJECTID_KERNEL");
    require(wanted, "set OBJECTID_KERNEL");
    if (cpu_lacks(wanted))
        skip_because("this CPU cannot run the kernel, so these tests repeat another");
    assert_string_equal(objectid_kernel_name(), wanted);
}

TEST(parse_judges_every_byte_at_every_position)
{
    char *const places[] = {text_page.start, text_page.end - 24};
    objectid_t *id = (objectid_t *)id_page.end - 1;
    for (size_t at = 0; at < 24; at++) {
        for (int byte = 0; byte < 256; byte++) {
            char *text = memcpy(places[byte % 2], KNOWN_HEX, 24);
            text[at] = (char)byte;
            objectid_t expected = *id = (objectid_t){{7}};
            size_t error_at = 99;
            objectid_status_t status = objectid_parse(id, text, 24, &error_at);
            assert_int_equal(status, isxdigit(byte) ? OBJECTID_OK : OBJECTID_ERROR_DIGIT);
            assert_int_equal(error_at, isxdigit(byte) ? 99 : at);
            assert_int_equal(portable->parse(&expected, text, NULL), status);
            assert_memory_equal(id, &expected, sizeof expected);
        }
    }
}

TEST(parse_refuses_every_other_length)
{
    memset(text_page.start, 'a', GUARDED_SIZE);
    for (size_t length = 0; length < 50; length++) {
        objectid_t id;
        size_t error_at = 24;
        assert_int_equal(objectid_parse(&id, text_page.end - length, length, &error_at),
                         length == 24 ? OBJECTID_OK : OBJECTID_ERROR_LENGTH);
        assert_int_equal(error_at, length < 24 ? length : 24);
    }
}

TEST(format_prints_every_byte_at_every_position)
{
    objectid_t *id = (objectid_t *)id_page.end - 1;
    char *text = text_page.end - 25;
    for (size_t at = 0; at < OBJECTID_SIZE; at++) {
        for (int byte = 0; byte < 256; byte++) {
            *id = KNOWN_ID;
            id->bytes[at] = (uint8_t)byte;
            char expected[25];
            for (size_t i = 0; i < OBJECTID_SIZE; i++)
                snprintf(expected + 2 * i, 3, "%02x", id->bytes[i]);
            memset(text, '!', 25);
            objectid_format(id, text);
            assert_memory_equal(text, expected, 25);

            objectid_t back;
            assert_ok(objectid_parse(&back, text, 24, NULL));
            assert_true(objectid_equal(&back, id));
        }
    }
}

/* Random ids and room for their texts, both ending at a guard page. */
struct row {
    objectid_t *ids;
    char *text;
    size_t size;
};

static struct row random_row(size_t count, size_t stride, uint64_t *seed)
{
    size_t size = count ? (count - 1) * stride + 24 : 0;
    struct row row = {(objectid_t *)id_page.end - count, text_page.end - size, size};
    for (size_t i = 0; i < count; i++)
        row.ids[i] = random_id(seed);
    memset(row.text, '!', size);
    return row;
}

TEST(bulk_calls_round_trip_and_leave_the_gaps_alone)
{
    uint64_t seed = 3;
    for (int round = 0; round < 8000; round++) {
        size_t count = random_below(&seed, MAX_COUNT + 1);
        size_t stride = strides[round % 4];
        struct row row = random_row(count, stride, &seed);
        char expected[MAX_COUNT * 37];
        memset(expected, '!', sizeof expected);
        portable->format_many(row.ids, count, expected, stride);
        objectid_format_many(row.ids, count, row.text, stride);
        assert_memory_equal(row.text, expected, row.size);

        objectid_t original[MAX_COUNT];
        memcpy(original, row.ids, count * sizeof *original);
        memset(row.ids, 0, count * sizeof *original);
        assert_int_equal(objectid_parse_many(row.ids, count, row.text, stride), count);
        assert_memory_equal(row.ids, original, count * sizeof *original);
    }
}

TEST(parse_many_judges_every_byte_at_every_position)
{
    enum { COUNT = 9 };
    uint64_t seed = 4;
    for (size_t stride = 24; stride <= 25; stride++) {
        struct row row = random_row(COUNT, stride, &seed);
        portable->format_many(row.ids, COUNT, row.text, stride);
        for (size_t at = 0; at < row.size; at++) {
            char saved = row.text[at];
            for (int byte = 0; byte < 256; byte++) {
                row.text[at] = (char)byte;
                objectid_t expected[COUNT] = {0};
                memset(row.ids, 0, sizeof expected);
                size_t good = isxdigit(byte) || at % stride >= 24 ? COUNT : at / stride;
                assert_int_equal(portable->parse_many(expected, COUNT, row.text, stride), good);
                assert_int_equal(objectid_parse_many(row.ids, COUNT, row.text, stride), good);
                assert_memory_equal(row.ids, expected, sizeof expected);
            }
            row.text[at] = saved;
        }
    }
}

TEST(fill_counts_up_across_byte_carries)
{
    const uint64_t tails[] = {0, UINT64_C(0xbcf86cd79900fff8), UINT64_C(0x123456787fffffe0),
                              UINT64_MAX - MAX_COUNT};
    for (size_t t = 0; t < 4; t++) {
        for (size_t count = 0; count <= MAX_COUNT; count++) {
            objectid_t *ids = (objectid_t *)id_page.end - count;
            active_kernel()->fill(ids, count, 0x807f1f77, tails[t]);
            for (size_t i = 0; i < count; i++) {
                assert_int_equal(id_part(&ids[i], 0, 4), 0x807f1f77);
                assert_int_equal(id_part(&ids[i], 4, 12), tails[t] + i);
            }
        }
    }
}

TEST(run_ends_follow_every_byte_at_every_position)
{
    enum { BLOCKS = 2, SIZE = BLOCKS * BLOCK_SIZE };
    char *text = text_page.end - SIZE;
    for (ptrdiff_t at = -8; at < SIZE - 24; at++) {
        for (int byte = 0; byte < 256; byte++) {
            /* 23 digits after the byte, so a run is marked only if the byte is one too. */
            memset(text - BLOCK_SIZE, ' ', BLOCK_SIZE + SIZE);
            memset(text + at, 'C', 24);
            text[at] = (char)byte;
            uint64_t expected[BLOCKS] = {0};
            expected[(at + 24) / 64] = (uint64_t)(isxdigit(byte) != 0) << (at + 24) % 64;
            uint64_t ends[BLOCKS];
            active_kernel()->mark_run_ends(ends, text, BLOCKS);
            assert_memory_equal(ends, expected, sizeof ends);
        }
    }
}

int main(void)
{
    text_page = guarded_new();
    id_page = guarded_new();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_named_kernel_runs),
        cmocka_unit_test(parse_judges_every_byte_at_every_position),
        cmocka_unit_test(parse_refuses_every_other_length),
        cmocka_unit_test(format_prints_every_byte_at_every_position),
        cmocka_unit_test(bulk_calls_round_trip_and_leave_the_gaps_alone),
        cmocka_unit_test(parse_many_judges_every_byte_at_every_position),
        cmocka_unit_test(fill_counts_up_across_byte_carries),
        cmocka_unit_test(run_ends_follow_every_byte_at_every_position),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
