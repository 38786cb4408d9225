/* objectid: make, read and find MongoDB ObjectIds.
 *
 * SPDX-License-Identifier: MIT
 *
 * Unless a function says otherwise:
 *  - it may be called from any thread, with no set-up beforehand;
 *  - its pointers must not be NULL, though an array or text of length 0 may be;
 *  - it needs no terminator on a text, and reads no byte past the length given;
 *  - on failure it leaves its output as it was;
 *  - it never prints or aborts, and returns nothing that must be freed.
 */
#ifndef OBJECTID_H
#define OBJECTID_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define OBJECTID_VERSION "1.0.0"
#define OBJECTID_VERSION_NUMBER 10000 /* for #if: major * 10000 + minor * 100 + patch */

#if defined(OBJECTID_BUILDING_SHARED) && defined(_WIN32)
#define OBJECTID_API __declspec(dllexport)
#elif defined(OBJECTID_BUILDING_SHARED)
#define OBJECTID_API __attribute__((visibility("default")))
#elif defined(__GNUC__) && __GNUC__ >= 6 && defined(__ELF__) && !defined(__clang__)
/* Most calls take a few nanoseconds, of which a jump through the PLT would be a good part. */
#define OBJECTID_API __attribute__((noplt))
#else
#define OBJECTID_API
#endif

#if defined(__GNUC__)
#define OBJECTID_MUST_CHECK __attribute__((warn_unused_result))
#else
#define OBJECTID_MUST_CHECK
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The id ---------------------------------------------------------------------------------- */

#define OBJECTID_SIZE 12                         /* bytes in an id */
#define OBJECTID_HEX_LENGTH 24                   /* hex digits in its text */
#define OBJECTID_MAX_SECONDS INT64_C(4294967295) /* 2106-02-07T06:28:15Z */

/* 4 bytes of Unix seconds, 5 random bytes and a 3-byte counter, all big-endian: the same bytes as
 * in BSON and in libbson's bson_oid_t. Copy it by assignment. */
typedef struct {
    uint8_t bytes[OBJECTID_SIZE];
} objectid_t;

/* Later versions may add causes. A value keeps its number. */
typedef enum {
    OBJECTID_OK = 0,
    OBJECTID_ERROR_LENGTH = 1,     /* the text is not 24 bytes long */
    OBJECTID_ERROR_DIGIT = 2,      /* a byte of the text is not a hex digit */
    OBJECTID_ERROR_NOT_FOUND = 3,  /* the text holds no id */
    OBJECTID_ERROR_AMBIGUOUS = 4,  /* the text holds different ids */
    OBJECTID_ERROR_TIME_RANGE = 5, /* the seconds given lie outside 1970 to 2106 */
    OBJECTID_ERROR_CLOCK = 6,      /* the system's clock lies outside 1970 to 2106 */
    OBJECTID_ERROR_ENTROPY = 7,    /* the system gave no random bytes */
    OBJECTID_ERROR_EXHAUSTED = 8,  /* a sequence has no room left in this second */
    OBJECTID_ERROR_MAPPING = 9,    /* there is no such UUID mapping */
    OBJECTID_ERROR_UUID = 10       /* no id maps to this UUID */
} objectid_status_t;

/* A static English phrase for any value of `status`. */
OBJECTID_API const char *objectid_status_message(objectid_status_t status);

/* The OBJECTID_VERSION of the library that is running. */
OBJECTID_API const char *objectid_version(void);

/* The vector code in use: "avx512", "avx2", "ssse3", "neon" or "portable". It is chosen once: the
 * one that the environment variable OBJECTID_KERNEL names if this CPU can run it, otherwise the
 * fastest. */
OBJECTID_API const char *objectid_kernel_name(void);

/* ---- Making ids ------------------------------------------------------------------------------ */

/* Makes an id for the current second. Fails with OBJECTID_ERROR_ENTROPY or OBJECTID_ERROR_CLOCK.
 *
 * A process never gets one id twice: at any rate, from any number of threads, whatever the clock
 * does. All its ids have one random value and a counter that adds one, as the specification says,
 * while the seconds do not go back and fewer than 8 million ids carry any one second. Beyond that,
 * an id that might repeat takes another random value. A forked child draws its own.
 *
 * It takes no lock, and on Linux makes no system call after the first id. */
OBJECTID_API OBJECTID_MUST_CHECK objectid_status_t objectid_new(objectid_t *id);

/* Makes `count` ids, as that many calls of objectid_new would, but much faster. After a failure,
 * use none of `ids`. */
OBJECTID_API OBJECTID_MUST_CHECK objectid_status_t objectid_new_many(objectid_t *ids, size_t count);

/* Makes a unique id for the given Unix second. Fails with OBJECTID_ERROR_ENTROPY, or with
 * OBJECTID_ERROR_TIME_RANGE, as for a time in milliseconds. For a bound, see objectid_first_at. */
OBJECTID_API OBJECTID_MUST_CHECK objectid_status_t objectid_new_at(objectid_t *id, int64_t seconds);

/* Draws a new random value and counter, for the process and all its sequences. Call it after a
 * snapshot of the machine or process is restored; a fork needs no call. Fails with
 * OBJECTID_ERROR_ENTROPY, and then no id is made until a draw succeeds. */
OBJECTID_API OBJECTID_MUST_CHECK objectid_status_t objectid_reseed(void);

/* A generator whose every id is greater than its last. Start it as OBJECTID_SEQUENCE_INIT, use it
 * from one thread at a time, and do not copy it: both copies would give the same ids. */
typedef struct {
    uint64_t opaque[4];
} objectid_sequence_t;

/* clang-format off */
#define OBJECTID_SEQUENCE_INIT {{0}}
/* clang-format on */

/* Makes the sequence's next id. The counter carries into the random value, and the second holds
 * still while the clock is behind. After a fork or objectid_reseed the sequence jumps ahead by a
 * random distance. Fails as objectid_new does, or, after thousands of such jumps in one second,
 * with OBJECTID_ERROR_EXHAUSTED until the next. */
OBJECTID_API OBJECTID_MUST_CHECK objectid_status_t
objectid_sequence_next(objectid_sequence_t *sequence, objectid_t *id);

/* ---- Text ------------------------------------------------------------------------------------ */

/* Reads exactly 24 hex digits, in either case. On failure `*error_at`, unless `error_at` is NULL,
 * is where the text stops being an id: the first bad byte for OBJECTID_ERROR_DIGIT, and the lesser
 * of `length` and 24 for OBJECTID_ERROR_LENGTH. The length is checked first. */
OBJECTID_API OBJECTID_MUST_CHECK objectid_status_t objectid_parse(objectid_t *id, const char *text,
                                                                  size_t length, size_t *error_at);

/* Writes 24 lower-case hex digits and a NUL. */
OBJECTID_API void objectid_format(const objectid_t *id, char text[OBJECTID_HEX_LENGTH + 1]);

/* The bulk forms. Text i is the 24 bytes at `text + i * stride`, with `stride` at least 24. Bytes
 * between and after the texts are neither read nor written, so no NUL is added.
 * objectid_parse_many stops at the first bad text, returns how many came before it, and leaves the
 * later ids as they were. */
OBJECTID_API OBJECTID_MUST_CHECK size_t objectid_parse_many(objectid_t *ids, size_t count,
                                                            const char *text, size_t stride);
OBJECTID_API void objectid_format_many(const objectid_t *ids, size_t count, char *text,
                                       size_t stride);

/* Reads what a person pastes: a text that holds exactly one distinct id, either as the scanner
 * finds it or as a list of exactly 12 bytes, in hex or decimal. Fails with
 * OBJECTID_ERROR_NOT_FOUND or OBJECTID_ERROR_AMBIGUOUS. */
OBJECTID_API OBJECTID_MUST_CHECK objectid_status_t objectid_extract(objectid_t *id,
                                                                    const char *text,
                                                                    size_t length);

/* Finds every id in a text that may come in pieces. An id is a run of exactly 24 hex digits with no
 * ASCII letter or digit on either side. Before it, a prefix 0x, a backslash escape (\x, \n, \x22,
 * \u0022) or a percent escape (%22) also counts as a boundary.
 *
 * Start it as OBJECTID_SCANNER_INIT, and use it from one thread at a time. After each call of
 * objectid_scanner_feed, and after objectid_scanner_finish, call objectid_scanner_next until it
 * returns 0. */
typedef struct {
    const char *opaque_piece;
    uint64_t opaque[3];
    char opaque_history[64];
} objectid_scanner_t;

/* clang-format off */
#define OBJECTID_SCANNER_INIT {NULL, {0}, {0}}
/* clang-format on */

/* Gives the next piece of the text, which must stay in place until objectid_scanner_next returns
 * 0. Pieces may be cut anywhere. */
OBJECTID_API void objectid_scanner_feed(objectid_scanner_t *scanner, const char *text,
                                        size_t length);

/* Says that the text has ended, which releases an id at its very end. */
OBJECTID_API void objectid_scanner_finish(objectid_scanner_t *scanner);

/* Stores up to `capacity` more ids, and returns how many. Unless `offsets` is NULL, it gets the
 * place of each id's first digit, counted from the start of the whole text. An id is reported with
 * the piece that holds the byte after it. */
OBJECTID_API OBJECTID_MUST_CHECK size_t objectid_scanner_next(objectid_scanner_t *scanner,
                                                              objectid_t *ids, uint64_t *offsets,
                                                              size_t capacity);

/* ---- Time and order -------------------------------------------------------------------------- */

/* The id's Unix second, from 0 to OBJECTID_MAX_SECONDS. */
OBJECTID_API int64_t objectid_timestamp(const objectid_t *id);

/* The least and the greatest id of a second, as bounds for a query. They are not unique, so do not
 * store them. Both fail with OBJECTID_ERROR_TIME_RANGE. */
OBJECTID_API OBJECTID_MUST_CHECK objectid_status_t objectid_first_at(objectid_t *id,
                                                                     int64_t seconds);
OBJECTID_API OBJECTID_MUST_CHECK objectid_status_t objectid_last_at(objectid_t *id,
                                                                    int64_t seconds);

/* -1, 0 or 1, in byte order, which is MongoDB's order and the order of the seconds. */
OBJECTID_API int objectid_compare(const objectid_t *a, const objectid_t *b);
OBJECTID_API bool objectid_equal(const objectid_t *a, const objectid_t *b);

/* A hash in which every bit depends on every bit of the id and the seed. It is the same on every
 * platform and in every version, so it may be stored. It is not cryptographic. */
OBJECTID_API uint64_t objectid_hash(const objectid_t *id, uint64_t seed);

/* ---- UUIDs ----------------------------------------------------------------------------------- */

#define OBJECTID_UUID_SIZE 16

/* Each mapping is reversible and keeps the order of ids. */
typedef enum {
    /* "uuid": a valid version 7. The seconds times 1000, the other 64 bits, then 10 zero bits. */
    OBJECTID_UUID_V7 = 0,
    OBJECTID_UUID_ZEROS_AFTER = 1, /* "uuid-zeros-after": the id, then 4 zero bytes */
    OBJECTID_UUID_ZEROS_BEFORE = 2 /* "uuid-zeros-before": 4 zero bytes, then the id */
} objectid_uuid_mapping_t;

/* Looks up a mapping by the name quoted above. Fails with OBJECTID_ERROR_MAPPING. */
OBJECTID_API OBJECTID_MUST_CHECK objectid_status_t
objectid_uuid_mapping_named(objectid_uuid_mapping_t *mapping, const char *name, size_t length);

/* Fails only with OBJECTID_ERROR_MAPPING, for a value that is none of the above. */
OBJECTID_API objectid_status_t objectid_to_uuid(uint8_t uuid[OBJECTID_UUID_SIZE],
                                                const objectid_t *id,
                                                objectid_uuid_mapping_t mapping);

/* Fails with OBJECTID_ERROR_UUID if no id maps to `uuid`, or with OBJECTID_ERROR_MAPPING. */
OBJECTID_API OBJECTID_MUST_CHECK objectid_status_t objectid_from_uuid(
    objectid_t *id, const uint8_t uuid[OBJECTID_UUID_SIZE], objectid_uuid_mapping_t mapping);

#ifdef __cplusplus
}
#endif

#endif
