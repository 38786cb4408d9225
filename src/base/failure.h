/* How everything below the command line reports trouble. A failure is data: only src/cli/ turns it
 * into words on stderr and an exit status, or names a command or an option. */
#ifndef BASE_FAILURE_H
#define BASE_FAILURE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __MINGW32__
#define PRINTF_LIKE(at) __attribute__((format(__MINGW_PRINTF_FORMAT, (at), (at) + 1)))
#else
#define PRINTF_LIKE(at) __attribute__((format(printf, (at), (at) + 1)))
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum failure_kind {
    FAILURE_INPUT,   /* the data is damaged, or of a kind that cannot be read */
    FAILURE_LIMIT,   /* it is larger or deeper than a stated limit */
    FAILURE_REQUEST, /* the caller asked for something that cannot be done */
    FAILURE_SYSTEM,  /* a file could not be opened, read or written */
    FAILURE_SERVER,  /* a server could not be reached, or failed */
    FAILURE_REFUSAL  /* a rule of the database refused a request, which changed nothing */
};

/* What the user could do about it, for the command line to put into its own words. */
enum cure {
    CURE_NONE,
    CURE_GIVE_PASSWORD,
    CURE_USE_REPLACE,
    CURE_USE_UPDATE,
    CURE_READ_AS_STORE,
    CURE_WRITE_BSON,
    CURE_CHOOSE_MAPPING,
    CURE_MOVE_TEMPORARY_FILES,
    CURE_EXCLUDE
};

enum place_unit {
    PLACE_FILE, /* the file as a whole */
    PLACE_LINE, /* counted from 1 */
    PLACE_BYTE  /* counted from 0, in the unpacked data */
};

struct place {
    const char *file;
    enum place_unit unit;
    uint64_t position;
};

/* It holds no pointer, so it may be copied, and outlives what it speaks of. */
struct failure {
    enum failure_kind kind;
    int code; /* MongoDB's number for the error, or 0 */
    enum cure cure;
    char file[1024]; /* "" if the failure has no place */
    enum place_unit unit;
    uint64_t position;
    uint64_t column; /* counted from 1, or 0 if it is not known */
    char message[2048];
};

/* The outcome of asking for the next item of something. */
enum step { STEP_FAILED, STEP_END, STEP_OK };

/* Starts a new failure, which has no code, cure or place yet. */
PRINTF_LIKE(3)
void failure_set(struct failure *failure, enum failure_kind kind, const char *format, ...);

/* Starts a failure from errno, with the file as its place. */
void failure_set_errno(struct failure *failure, const char *file);

/* Gives the failure its place, unless it has one. */
void failure_at(struct failure *failure, struct place place);

/* Puts some context, and a colon, before the message. */
PRINTF_LIKE(2) void failure_within(struct failure *failure, const char *format, ...);

/* "users.json: line 3" and "users.json: line 3, column 9: expected a value". Each is for use within
 * one expression, as in puts(failure_text(&failure).text). */
struct failure_text {
    char text[3200];
};
struct failure_text failure_place_text(struct place place);
struct failure_text failure_text(const struct failure *failure);

/* Whether the machine is at fault, so that the same data might be read another time. */
static inline bool failure_is_environmental(const struct failure *failure)
{
    return failure->kind == FAILURE_SYSTEM;
}

/* These are false, for `return failure_input(...)`. As macros, they let analysers see that. */
#define failure_input(failure, ...) (failure_set((failure), FAILURE_INPUT, __VA_ARGS__), false)
#define failure_limit(failure, ...) (failure_set((failure), FAILURE_LIMIT, __VA_ARGS__), false)
#define failure_request(failure, ...) (failure_set((failure), FAILURE_REQUEST, __VA_ARGS__), false)
#define failure_system(failure, ...) (failure_set((failure), FAILURE_SYSTEM, __VA_ARGS__), false)
#define failure_server(failure, ...) (failure_set((failure), FAILURE_SERVER, __VA_ARGS__), false)
#define failure_errno(failure, file) (failure_set_errno((failure), (file)), false)
#define failure_refusal(failure, number, ...)                                                      \
    (failure_set((failure), FAILURE_REFUSAL, __VA_ARGS__), (failure)->code = (number), false)

/* These are false too, and add to the failure that has just been set. */
#define failure_locate(failure, place) (failure_at((failure), (place)), false)
#define failure_suggest(failure, remedy) ((failure)->cure = (remedy), false)

#endif
