#include "cli/output.h"

#include "base/utf8.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>
#ifndef _WIN32
#include <poll.h>
#endif

static char buffer[OUTPUT_SIZE];
static size_t used;
static const char *command_name;
static bool has_colour;
static bool status_line_shown;

void output_start(const char *command)
{
    command_name = command;
#ifdef _WIN32
    /* Bytes are bytes: no CR is added, and Ctrl-Z ends nothing. */
    _fmode = _O_BINARY;
    _setmode(STDIN_FILENO, _O_BINARY);
    _setmode(STDOUT_FILENO, _O_BINARY);
#else
    /* A closed pipe should end us quietly, even if our parent ignores the signal. */
    signal(SIGPIPE, SIG_DFL);
#endif
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    bool is_unwanted = no_colour && *no_colour;
    bool is_dumb = terminal && strcmp(terminal, "dumb") == 0;
    has_colour = !is_unwanted && !is_dumb && isatty(STDOUT_FILENO);
}

void show_status_line(const char *text)
{
    if (*text || status_line_shown)
        fprintf(stderr, "\r%s\x1b[K", text);
    status_line_shown = *text;
}

/* A URI in the wrong place can end up quoted in any message, and with it a password. */
static void hide_uris(char *message)
{
    for (char *at = message; (at = strstr(at, "mongodb"));) {
        at += strspn(at, "mongodb+srv");
        if (strncmp(at, "://", 3) != 0)
            continue;
        at += 3;
        char *credentials_end = strrchr(at, '@');
        char *end = credentials_end ? credentials_end : at + strcspn(at, " ");
        memset(at, '*', (size_t)(end - at));
    }
}

static void print_message(const char *message)
{
    char printable[2 * sizeof(struct failure)];
    utf8_make_printable(printable, sizeof printable, span_of(message));
    hide_uris(printable);
    show_status_line("");
    fprintf(stderr, "oid%s%s: %s\n", command_name ? " " : "", command_name ? command_name : "",
            printable);
}

/* After a failed write: returns if another try may work, and otherwise exits. */
static void recover_or_exit(int error)
{
#ifdef _WIN32
    bool pipe_closed = error == EPIPE || error == EINVAL;
#else
    bool pipe_closed = error == EPIPE;
    struct pollfd request = {.fd = STDOUT_FILENO, .events = POLLOUT};
    if (error == EINTR)
        return;
    if (error == EAGAIN && poll(&request, 1, -1) > 0)
        return;
#endif
    if (!pipe_closed) {
        struct failure failure;
        failure_set(&failure, FAILURE_SYSTEM, "cannot write the output: %s", strerror(error));
        print_message(failure_text(&failure).text);
    }
    exit(EXIT_TROUBLE);
}

static void write_all(struct span text)
{
    while (text.length > 0) {
        ssize_t count = write(STDOUT_FILENO, text.data,
                              (unsigned)(text.length < OUTPUT_SIZE ? text.length : OUTPUT_SIZE));
        if (count < 0)
            recover_or_exit(errno);
        else
            text = span_after(text, (size_t)count);
    }
}

void output_flush(void)
{
    write_all((struct span){buffer, used});
    used = 0;
}

char *output_reserve(size_t length)
{
    if (length > OUTPUT_SIZE - used)
        output_flush();
    return buffer + used;
}

void output_commit(size_t length)
{
    used += length;
}

void output_span(struct span text)
{
    if (text.length >= OUTPUT_SIZE) {
        output_flush();
        write_all(text);
    } else if (text.length > 0) {
        memcpy(output_reserve(text.length), text.data, text.length);
        output_commit(text.length);
    }
}

void output_string(const char *text)
{
    output_span(span_of(text));
}

void output_number(uint64_t number)
{
    char digits[sizeof "18446744073709551615"];
    char *end = digits + sizeof digits;
    char *start = end;
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    output_span(span_between(start, end));
}

void output_format(const char *format, ...)
{
    const size_t room = OUTPUT_SIZE / 4;
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(output_reserve(room), room, format, arguments);
    va_end(arguments);
    output_commit(length < room ? length : room - 1);
}

void output_printable(struct span text)
{
    const size_t room = OUTPUT_SIZE / 4;
    char *printable = output_reserve(room);
    utf8_make_printable(printable, room, text);
    output_commit(strlen(printable));
}

const char *colour(enum colour which)
{
    static const char *const sequences[] = {
        [PLAIN] = "\x1b[0m",  [BOLD] = "\x1b[1m",    [DIM] = "\x1b[2m",   [RED] = "\x1b[31m",
        [GREEN] = "\x1b[32m", [YELLOW] = "\x1b[33m", [BLUE] = "\x1b[36m",
    };
    return has_colour ? sequences[which] : "";
}

__attribute__((format(__printf__, 1, 0))) static void complain_with(const char *format,
                                                                    va_list arguments)
{
    char message[sizeof(struct failure)];
    vsnprintf(message, sizeof message, format, arguments);
    output_flush(); /* on a shared terminal, results and messages then keep their order */
    print_message(message);
}

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain_with(format, arguments);
    va_end(arguments);
}

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain_with(format, arguments);
    va_end(arguments);
    exit(EXIT_TROUBLE);
}

void die_at_once(const char *format, ...)
{
    char message[sizeof(struct failure)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    print_message(message);
    _exit(EXIT_TROUBLE);
}

const char *cure_text(enum cure cure)
{
    static const char *const cures[] = {
        [CURE_NONE] = "",
        [CURE_GIVE_PASSWORD] = "; put that in OID_PASSWORD",
        [CURE_USE_REPLACE] = ", or use 'oid replace'",
        [CURE_USE_UPDATE] = "; for operators, use 'oid update'",
        [CURE_READ_AS_STORE] = "; read it with 'oid find --db'",
        [CURE_WRITE_BSON] = "; use --output bson",
        [CURE_CHOOSE_MAPPING] = "; choose one with --from",
        [CURE_MOVE_TEMPORARY_FILES] = "; set TMPDIR to a folder with more room, or raise --memory",
        [CURE_EXCLUDE] = "; to leave it out on purpose, use --exclude",
    };
    return cures[cure];
}

enum exit_status report_failure(const struct failure *failure)
{
    if (failure->kind != FAILURE_REFUSAL) {
        complain("%s%s", failure_text(failure).text, cure_text(failure->cure));
        return EXIT_TROUBLE;
    }
    complain("code %d: %s%s", failure->code, failure_text(failure).text, cure_text(failure->cure));
    return EXIT_NO;
}
