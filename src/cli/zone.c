#include "cli/zone.h"

#include "base/calendar.h"
#include "base/utf8.h"
#include "cli/json.h"
#include "cli/output.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

static enum { ZONE_UTC, ZONE_FIXED, ZONE_SYSTEM } kind;
static int64_t fixed_offset;

/* Makes it the C library's zone. That takes any unknown name for UTC, so the file is checked. */
static bool load_zone(const char *name)
{
#ifdef _WIN32
    (void)name; /* Windows has no such database */
    return false;
#else
    const char *folder = getenv("TZDIR");
    char setting[4096];
    snprintf(setting, sizeof setting, ":%s/%s", folder && *folder ? folder : "/usr/share/zoneinfo",
             name);
    FILE *file = strstr(name, "..") ? NULL : fopen(setting + 1, "rb");
    if (!file)
        return false;
    char magic[4];
    bool is_zone = fread(magic, sizeof magic, 1, file) == 1 && memcmp(magic, "TZif", 4) == 0;
    fclose(file);
    return is_zone && setenv("TZ", setting, 1) == 0;
#endif
}

void zone_select(const char *name)
{
    if (!name)
        return;
    if (calendar_parse_offset(&fixed_offset, span_of(name))) {
        kind = ascii_is_letter(*name) ? ZONE_UTC : ZONE_FIXED;
    } else if (strcmp(name, "local") == 0 || load_zone(name)) {
        kind = ZONE_SYSTEM;
        /* It has no way to fail, and settles for UTC. */
        errno = 0;
        tzset();
        if (errno == ENOMEM || errno == EIO)
            die("cannot load the time zone: %s", strerror(errno));
    } else {
        die("unknown time zone '%s'; give a name from the system's database (tzdata), such as "
            "Europe/Paris, an offset such as +02:00, or local",
            utf8_excerpt(span_of(name)).text);
    }
}

static int64_t offset_at(int64_t seconds)
{
    if (kind != ZONE_SYSTEM)
        return fixed_offset;
    time_t moment = (time_t)seconds;
    struct tm wall;
    if (!localtime_r(&moment, &wall))
        return 0;
    return calendar_to_seconds(&(struct civil_time){wall.tm_year + 1900, wall.tm_mon + 1,
                                                    wall.tm_mday, wall.tm_hour, wall.tm_min,
                                                    wall.tm_sec}) -
           seconds;
}

int zone_moments(int64_t moments[2], int64_t wall)
{
    /* mktime would pick one without a word. The offsets a day to either side are the candidates. */
    int64_t before = offset_at(wall - SECONDS_PER_DAY);
    int64_t after = offset_at(wall + SECONDS_PER_DAY);
    moments[0] = wall - before;
    int count = offset_at(wall - before) == before;
    if (after != before && offset_at(wall - after) == after)
        moments[count++] = wall - after;
    return count;
}

static size_t format_offset(char *text, int64_t offset)
{
    /* The clock of 1970's first day shows the offset's size. Its seconds are nearly always 0. */
    char clock[DATE_TIME_LENGTH];
    calendar_format(clock, llabs(offset));
    size_t length = offset % SECONDS_PER_MINUTE ? sizeof "hh:mm:ss" - 1 : sizeof "hh:mm" - 1;
    text[0] = offset < 0 ? '-' : '+';
    memcpy(text + 1, clock + sizeof "YYYY-MM-DD", length);
    return 1 + length;
}

/* Writes the date and the clock. Both come from tables that are filled as they are needed, since a
 * file of ids has few distinct days, and a day few minutes. The seconds count from the day before
 * 1970, where a zone west of Greenwich shows the first ids. */
static inline void format_wall(char text[ZONE_TIME_ROOM], uint64_t since_eve)
{
    static struct {
        char text[12];
        uint32_t number; /* plus one */
    } days[8192];
    static char minutes[24 * 60][8];
    static char seconds[60][2];

    uint32_t number = (uint32_t)(since_eve / SECONDS_PER_DAY) + 1;
    uint32_t minute = (uint32_t)(since_eve % SECONDS_PER_DAY) / 60;
    uint32_t second = (uint32_t)(since_eve % SECONDS_PER_DAY) % 60;
    size_t day = number % COUNT_OF(days);
    const size_t clock_at = sizeof "YYYY-MM-DD";
    if (__builtin_expect(days[day].number != number || !*minutes[minute] || !*seconds[second], 0)) {
        calendar_format(text, (int64_t)since_eve - SECONDS_PER_DAY);
        days[day].number = number;
        memcpy(days[day].text, text, sizeof days[day].text);
        memcpy(minutes[minute], text + clock_at, sizeof *minutes);
        memcpy(seconds[second], text + DATE_TIME_LENGTH - 2, 2);
    }
    memcpy(text, &days[day], sizeof days[day]);
    memcpy(text + clock_at, minutes[minute], sizeof *minutes);
    memcpy(text + DATE_TIME_LENGTH - 2, seconds[second], 2);
}

static char *format_with_offset(char text[ZONE_TIME_ROOM], int64_t seconds)
{
    /* Neighbouring ids often share their second, and nearly always their offset. */
    static int64_t last_seconds = -1;
    static int64_t offset;
    static char offset_text[sizeof "+hh:mm:ss"];
    static size_t offset_length;
    int64_t fresh = seconds == last_seconds ? offset : offset_at(seconds);
    if (fresh != offset || offset_length == 0)
        offset_length = format_offset(offset_text, fresh);
    last_seconds = seconds;
    offset = fresh;

    format_wall(text, (uint64_t)(seconds + offset + SECONDS_PER_DAY));
    memcpy(text + DATE_TIME_LENGTH, offset_text, sizeof offset_text);
    return text + DATE_TIME_LENGTH + offset_length;
}

char *zone_format(char text[ZONE_TIME_ROOM], int64_t seconds)
{
    if (kind != ZONE_UTC)
        return format_with_offset(text, seconds);
    format_wall(text, (uint64_t)(seconds + SECONDS_PER_DAY));
    text[DATE_TIME_LENGTH] = 'Z';
    return text + DATE_TIME_LENGTH + 1;
}

void output_time(int64_t seconds)
{
    char *text = output_reserve(ZONE_TIME_ROOM);
    output_commit((size_t)(zone_format(text, seconds) - text));
}

void json_time(int64_t seconds)
{
    char text[ZONE_TIME_ROOM];
    json_string("time", span_between(text, zone_format(text, seconds)));
}
