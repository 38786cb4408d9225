/* The few cmocka calls that the core's tests use, for targets that have no cmocka package. It
 * prints TAP, and a failure ends the program. */
#ifndef TESTS_PORTABLE_CMOCKA_H
#define TESTS_PORTABLE_CMOCKA_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct CMUnitTest {
    const char *name;
    void (*run)(void **state);
};

static int test_was_skipped;

static inline void check_at(int holds, const char *text, const char *file, int line)
{
    if (!holds) {
        printf("not ok - %s:%d: %s\n", file, line, text);
        exit(EXIT_FAILURE);
    }
}

static inline int run_each(const struct CMUnitTest *tests, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        test_was_skipped = 0;
        tests[i].run(NULL);
        printf("ok %zu - %s%s\n", i + 1, tests[i].name, test_was_skipped ? " # SKIP" : "");
        fflush(stdout);
    }
    return 0;
}

#define assert_true(condition) check_at((condition) != 0, #condition, __FILE__, __LINE__)
#define assert_false(condition) assert_true(!(condition))
#define assert_int_equal(a, b) assert_true((uintmax_t)(a) == (uintmax_t)(b))
#define assert_int_not_equal(a, b) assert_true((uintmax_t)(a) != (uintmax_t)(b))
#define assert_string_equal(a, b) assert_true(strcmp((a), (b)) == 0)
#define assert_memory_equal(a, b, size) assert_true(memcmp((a), (b), (size)) == 0)
#define skip() (test_was_skipped = 1)
/* clang-format off */
#define cmocka_unit_test(function) {#function, function}
/* clang-format on */
#define cmocka_run_group_tests(tests, setup, teardown)                                             \
    run_each((tests), sizeof(tests) / sizeof *(tests))

#endif
