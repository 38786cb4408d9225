/* What every C test includes. */
#ifndef TESTS_TESTING_H
#define TESTS_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <objectid.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#undef fail /* the product has a macro of this name */

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* Unlike cmocka's assertions, this is cheap in a loop and explains itself. */
#define require(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("# " __VA_ARGS__);                                                              \
            printf("\n");                                                                          \
            assert_true(false);                                                                    \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define skip_because(reason)                                                                       \
    do {                                                                                           \
        printf("# %s skipped: %s\n", __func__, reason);                                            \
        skip();                                                                                    \
        return;                                                                                    \
    } while (0)

#define assert_ok(status) assert_int_equal((status), OBJECTID_OK)

#define KNOWN_HEX "507f1f77bcf86cd799439011"
#define KNOWN_ID                                                                                   \
    ((objectid_t){{0x50, 0x7f, 0x1f, 0x77, 0xbc, 0xf8, 0x6c, 0xd7, 0x99, 0x43, 0x90, 0x11}})

/* A seeded xorshift64*, so that a failure can be repeated. */
static inline uint64_t next_random(uint64_t *seed)
{
    *seed ^= *seed >> 12;
    *seed ^= *seed << 25;
    *seed ^= *seed >> 27;
    return *seed * UINT64_C(0x2545f4914f6cdd1d);
}

static inline size_t random_below(uint64_t *seed, size_t limit)
{
    return (size_t)((next_random(seed) >> 32) % limit);
}

static inline objectid_t random_id(uint64_t *seed)
{
    objectid_t id;
    for (size_t i = 0; i < OBJECTID_SIZE; i++)
        id.bytes[i] = (uint8_t)random_below(seed, 256);
    return id;
}

/* Bytes `start` to `end` of an id, as a big-endian number. */
static inline uint64_t id_part(const objectid_t *id, size_t start, size_t end)
{
    uint64_t value = 0;
    for (size_t i = start; i < end; i++)
        value = value << 8 | id->bytes[i];
    return value;
}

#define random_value_of(id) id_part((id), 4, 9)
#define counter_of(id) id_part((id), 9, 12)

#endif
