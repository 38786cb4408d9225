/* Results on stdout, messages on stderr, and the exit status. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "base/failure.h"
#include "base/span.h"

#include <stdint.h>

enum exit_status {
    EXIT_DONE = 0,
    EXIT_NO = 1,     /* the answer is no */
    EXIT_TROUBLE = 2 /* a wrong call, input or output that failed, or a check that is incomplete */
};

#define OUTPUT_SIZE ((size_t)128 * 1024)

/* Call this before any other function here. Messages start with the command's name, unless it is
 * NULL. */
void output_start(const char *command);

/* output_reserve returns room for `length` bytes, which may be at most OUTPUT_SIZE. Write there,
 * and then tell output_commit how many of them to print. */
char *output_reserve(size_t length);
void output_commit(size_t length);

void output_span(struct span text);
void output_string(const char *text);
void output_number(uint64_t number);
PRINTF_LIKE(1) void output_format(const char *format, ...);
/* Prints a user's text with its control characters escaped, so that no terminal obeys them. */
void output_printable(struct span text);

/* Writes what is buffered. If stdout fails, this and the functions above say so and exit. */
void output_flush(void);

/* Returns the escape sequence for a colour, or "" where stdout takes no colours. */
enum colour { PLAIN, BOLD, DIM, RED, GREEN, YELLOW, BLUE };
const char *colour(enum colour which);

/* Prints one line on stderr. */
PRINTF_LIKE(1) void complain(const char *format, ...);
/* Prints one line on stderr, and then exits with EXIT_TROUBLE. */
PRINTF_LIKE(1) _Noreturn void die(const char *format, ...);
/* The same while other threads may be printing results, so what is buffered is dropped. */
PRINTF_LIKE(1) _Noreturn void die_at_once(const char *format, ...);
/* Prints the failure, and returns the exit status that suits it. */
enum exit_status report_failure(const struct failure *failure);
/* The words for a cure, to follow a message. */
const char *cure_text(enum cure cure);

/* Shows a line on stderr that the next one, or any message, replaces. "" removes it. */
void show_status_line(const char *text);

/* The one rule for every check. */
static inline enum exit_status verdict_status(bool has_faults, bool is_complete)
{
    if (has_faults)
        return EXIT_NO;
    return is_complete ? EXIT_DONE : EXIT_TROUBLE;
}

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
