/* How everything below the command reports trouble: as words, for the caller to print. */
#ifndef SUPPORT_FAILURE_H
#define SUPPORT_FAILURE_H

#include <stdbool.h>
#include <stdio.h>

#ifdef __MINGW32__
#define PRINTF_LIKE(at) __attribute__((format(__MINGW_PRINTF_FORMAT, (at), (at) + 1)))
#else
#define PRINTF_LIKE(at) __attribute__((format(printf, (at), (at) + 1)))
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

struct failure {
    int code; /* MongoDB's number if a rule refused the request, or 0 if the work itself failed */
    bool is_systems; /* memory ran out, or a system call failed */
    char message[2048];
};

/* The outcome of asking for the next item of something. */
enum step { STEP_FAILED, STEP_END, STEP_OK };

PRINTF_LIKE(3) void failure_set(struct failure *failure, int code, const char *format, ...);

/* Puts a place, and a colon, before the message. */
PRINTF_LIKE(2) void failure_locate(struct failure *failure, const char *format, ...);

/* These are false, for `return fail(...)`. As macros, they let analysers see that. */
#define fail(failure, ...) (failure_set((failure), 0, __VA_ARGS__), false)
#define refuse(failure, code, ...) (failure_set((failure), (code), __VA_ARGS__), false)
#define fail_system(failure, ...)                                                                  \
    (failure_set((failure), 0, __VA_ARGS__), (failure)->is_systems = true, false)
#define fail_memory(failure) fail_system((failure), "out of memory")

#endif
