/* Options whose value is a TIME, and arguments that are a PERIOD. */
#ifndef CLI_TIME_OPTION_H
#define CLI_TIME_OPTION_H

#include "cli/command.h"

#define TIME_HELP                                                                                  \
    "TIME is an ISO 8601 date or time (2024-03, 2024-03-05, 2024-03-05T14:30+01:00),\n"            \
    "Unix seconds (9 or 10 digits, or any after @), now, a span such as '7d ago'\n"                \
    "(s, m, h, d, w), or today or yesterday, for the start of that day. With no\n"                 \
    "offset it is UTC, unless --zone is given.\n"

#define ZONE_OPTION                                                                                \
    {                                                                                              \
        "zone", 'z', "ZONE", "a zone such as Europe/Paris, +02:00 or local"                        \
    }

/* Returns the option as a second that an id can hold, or `otherwise` if it is not given. A fraction
 * is dropped, as it is in an id. Call zone_select first. Exits on a bad TIME. */
int64_t time_option(const struct call *call, int option, int64_t otherwise);

/* A half-open stretch of seconds. */
struct period {
    int64_t start;
    int64_t end; /* OBJECTID_MAX_SECONDS + 1 if there is none */
};

/* Returns the period between two options, either of which may be missing. Exits on a bad TIME, or
 * if the start is after the end. */
struct period period_options(const struct call *call, int start_option, int end_option);

/* Returns as much of a day or a month as ids can hold. Call zone_select first. Exits if the text is
 * neither, or if they can hold none of it. */
struct period period_argument(const char *text);

#endif
