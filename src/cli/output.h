/* Results on stdout, messages on stderr, and the exit status. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "base/failure.h"
#include "base/span.h"

#include <stdint.h>

enum exit_status {
    EXIT_DONE = 0,
    EXIT_NO = 1,     /* the answer is no */
    EXIT_TROUBLE = 2 /* a wrong call, or input or output that failed */
};

#define OUTPUT_SIZE ((size_t)128 * 1024)

/* Call it first. `command` leads every message, and may be NULL. */
void output_start(const char *command);

/* Room for up to OUTPUT_SIZE bytes, of which output_commit then keeps some. */
char *output_reserve(size_t length);
void output_commit(size_t length);

void output_span(struct span text);
void output_string(const char *text);
void output_number(uint64_t number);
PRINTF_LIKE(1) void output_format(const char *format, ...);
/* For users' text in a report: control characters are shown, not obeyed. */
void output_printable(struct span text);

/* If stdout fails, this and the functions above say so and exit. */
void output_flush(void);

/* The escape sequence for a colour where stdout takes colours, and otherwise "". */
enum colour { PLAIN, BOLD, DIM, RED, GREEN, YELLOW, BLUE };
const char *colour(enum colour which);

/* Prints one line on stderr. */
PRINTF_LIKE(1) void complain(const char *format, ...);
/* The same, and then exits with EXIT_TROUBLE. */
PRINTF_LIKE(1) _Noreturn void die(const char *format, ...);
/* Prints the failure, and returns the exit status that suits it. */
enum exit_status report_failure(const struct failure *failure);

/* Shows a line on stderr that the next one, or any message, replaces. "" removes it. */
void show_status_line(const char *text);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
