/* Gregorian dates and ISO 8601 text. Seconds count from 1970, with no zones and no leap seconds. */
#ifndef BASE_CALENDAR_H
#define BASE_CALENDAR_H

#include "base/span.h"

#include <stdint.h>

#define SECONDS_PER_MINUTE INT64_C(60)
#define SECONDS_PER_HOUR INT64_C(3600)
#define SECONDS_PER_DAY INT64_C(86400)

struct civil_time {
    int year, month, day, hour, minute, second;
};

/* NULL if the calendar has such a time, or else why not. */
const char *calendar_fault(const struct civil_time *time);
int64_t calendar_to_seconds(const struct civil_time *time);

/* These two take times from 1970 to the end of 9999. */
struct civil_time calendar_from_seconds(int64_t seconds);
#define DATE_TIME_LENGTH 19 /* 2012-10-17T21:13:27, and no terminator */
void calendar_format(char text[DATE_TIME_LENGTH], int64_t seconds);

/* The same with a Z, for use within one expression. */
struct utc_text {
    char text[DATE_TIME_LENGTH + sizeof "Z"];
};
struct utc_text calendar_utc_text(int64_t seconds);

struct date_time {
    int64_t seconds; /* in UTC if there is an offset, and otherwise as the wall clock reads */
    int32_t nanoseconds;
    int days; /* in the date: 1, or all of the month if it names no day */
    bool has_time;
    bool has_offset;
};

/* Reads 2024-03, 2024-03-05 or 2024/03/05, then perhaps a time after T or a space, in which
 * seconds, fraction and offset are optional. Returns NULL, or what is wrong. */
const char *calendar_parse(struct date_time *result, struct span text);

/* Reads Z, UTC, +02, +0200 or +02:00 as seconds east of Greenwich. */
bool calendar_parse_offset(int64_t *seconds, struct span text);

#endif
