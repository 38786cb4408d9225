#include "cli/time_option.h"

#include "base/calendar.h"
#include "base/utf8.h"
#include "cli/zone.h"

#include <objectid.h>
#include <time.h>

#define OUT_OF_RANGE "an ObjectId holds only times from 1970 to 2106-02-07T06:28:15Z"

/* Each reader below returns NULL, or what is wrong with the text. */

/* Stops growing far beyond any time, and long before it could overflow. */
static int64_t count_in(struct span digits)
{
    int64_t count = 0;
    for (size_t i = 0; i < digits.length && count < INT64_C(1000000000000); i++)
        count = count * 10 + (digits.data[i] - '0');
    return count;
}

static bool is_number(struct span text)
{
    size_t whole = span_run(text, ascii_is_digit);
    text = span_after(text, whole);
    if (span_drop_prefix(&text, ".") && text.length == 0)
        return false;
    return whole > 0 && span_run(text, ascii_is_digit) == text.length;
}

static const char *read_unix(int64_t *seconds, struct span text)
{
    bool marked = span_drop_prefix(&text, "@");
    if (span_drop_prefix(&text, "-") && is_number(text))
        return OUT_OF_RANGE;
    if (!is_number(text))
        return "Unix seconds must follow the @";

    text.length = span_run(text, ascii_is_digit);
    *seconds = count_in(text);
    if (*seconds > OBJECTID_MAX_SECONDS && text.length >= 12)
        return "it looks like milliseconds or finer, and as seconds it is past 2106; give Unix "
               "seconds, which have 10 digits";
    if (!marked && text.length != 9 && text.length != 10)
        return "Unix seconds have 9 or 10 digits; put @ before any other number of them, or write "
               "a date as YYYY-MM-DD";
    return NULL;
}

static const char *read_ago(int64_t *seconds, struct span text)
{
    static const struct {
        const char *letter;
        const char *word;
        int64_t seconds;
    } units[] = {
        {"s", "second", 1},
        {"m", "minute", SECONDS_PER_MINUTE},
        {"h", "hour", SECONDS_PER_HOUR},
        {"d", "day", SECONDS_PER_DAY},
        {"w", "week", 7 * SECONDS_PER_DAY},
    };
    struct span digits = {text.data, span_run(text, ascii_is_digit)};
    struct span unit = span_trim(span_after(text, digits.length));
    struct span singular = unit;
    span_drop_suffix(&singular, "s");
    for (size_t i = 0; i < COUNT_OF(units) && digits.length > 0; i++) {
        if (span_is(unit, units[i].letter) || span_is(singular, units[i].word)) {
            *seconds = (int64_t)time(NULL) - count_in(digits) * units[i].seconds;
            return NULL;
        }
    }
    return "write a whole number and one of s, m, h, d and w, as in '7d ago'";
}

/* A day starts at its first moment, even where the clocks skip midnight or show it twice. */
static int64_t day_start(int64_t wall_midnight)
{
    int64_t moments[2];
    zone_moments(moments, wall_midnight);
    return moments[0];
}

/* The zone's date is the last one that has begun, and at most a day from UTC's. */
static int64_t wall_midnight_today(void)
{
    int64_t now = (int64_t)time(NULL);
    int64_t midnight = now - now % SECONDS_PER_DAY + SECONDS_PER_DAY;
    while (day_start(midnight) > now)
        midnight -= SECONDS_PER_DAY;
    return midnight;
}

/* `advice` is the answer to a text that is nothing like a date. */
static const char *read_calendar(struct date_time *date, struct span text, const char *advice)
{
    bool is_yesterday = span_is_any_case(text, "yesterday");
    if (is_yesterday || span_is_any_case(text, "today")) {
        int64_t midnight = wall_midnight_today() - (is_yesterday ? SECONDS_PER_DAY : 0);
        *date = (struct date_time){.seconds = midnight, .days = 1};
        return NULL;
    }
    size_t lead = span_run(text, ascii_is_digit);
    if (lead == 0 && !span_starts_with(text, "+"))
        return advice;
    if (lead > 0 && lead <= 2 && lead < text.length && strchr("/.-", text.data[lead]))
        return "the order of day and month is ambiguous; write the date as YYYY-MM-DD";
    return calendar_parse(date, text);
}

static const char *read_date(int64_t *seconds, struct span text)
{
    struct date_time date;
    const char *fault = read_calendar(&date, text,
                                      "write a date as YYYY-MM-DD, or give Unix seconds, now, "
                                      "today, yesterday, or a span such as '7d ago'");
    if (fault)
        return fault;
    *seconds = date.seconds;
    if (date.has_offset)
        return NULL;
    if (!date.has_time) {
        *seconds = day_start(date.seconds);
        return NULL;
    }

    int64_t moments[2];
    int count = zone_moments(moments, date.seconds);
    *seconds = moments[0];
    if (count == 1)
        return NULL;
    return count == 0 ? "the zone's clocks skip that time; add an offset such as +01:00"
                      : "it is ambiguous, as the zone's clocks show it twice; add an offset such "
                        "as +01:00";
}

static const char *read_time(int64_t *seconds, struct span text)
{
    text = span_trim(text);
    if (span_starts_with(text, "ISODate(") && span_drop_suffix(&text, ")"))
        return read_date(seconds, span_unquote(span_trim(span_after(text, strlen("ISODate(")))));
    if (span_is_any_case(text, "now"))
        return read_ago(seconds, SPAN("0s"));
    if (span_drop_suffix(&text, "ago"))
        return read_ago(seconds, text);
    if (span_starts_with(text, "@") || span_starts_with(text, "-") || is_number(text))
        return read_unix(seconds, text);
    return read_date(seconds, text);
}

static const char *read_period(struct period *period, struct span text)
{
    static const char advice[] = "give a day as YYYY-MM-DD, a month as YYYY-MM, today or "
                                 "yesterday; for any other period, use --from and --to";
    text = span_trim(text);
    if (is_number(text) || span_drop_suffix(&text, "ago"))
        return advice;
    struct date_time date;
    const char *fault = read_calendar(&date, text, advice);
    if (fault)
        return fault;
    if (date.has_time)
        return advice;

    *period = (struct period){date.seconds, date.seconds + date.days * SECONDS_PER_DAY};
    if (!date.has_offset)
        *period = (struct period){day_start(period->start), day_start(period->end)};
    return period->end <= 0 || period->start > OBJECTID_MAX_SECONDS ? OUT_OF_RANGE : NULL;
}

int64_t time_option(const struct call *call, int option, int64_t otherwise)
{
    if (!call->options[option])
        return otherwise;
    struct span text = span_of(call->options[option]);
    int64_t seconds = 0;
    const char *fault = read_time(&seconds, text);
    if (!fault && (seconds < 0 || seconds > OBJECTID_MAX_SECONDS))
        fault = OUT_OF_RANGE;
    if (fault)
        die("--%s '%s': %s", call->command->options[option].name, utf8_excerpt(text).text, fault);
    return seconds;
}

struct period period_options(const struct call *call, int start_option, int end_option)
{
    struct period period;
    period.start = time_option(call, start_option, 0);
    period.end = time_option(call, end_option, OBJECTID_MAX_SECONDS + 1);
    if (period.start > period.end)
        die("--%s (%s) is after --%s (%s); swap them", call->command->options[start_option].name,
            calendar_utc_text(period.start).text, call->command->options[end_option].name,
            calendar_utc_text(period.end).text);
    return period;
}

struct period period_argument(const char *text)
{
    struct period period;
    const char *fault = read_period(&period, span_of(text));
    if (fault)
        die("'%s': %s", utf8_excerpt(span_of(text)).text, fault);
    if (period.start < 0)
        period.start = 0;
    if (period.end > OBJECTID_MAX_SECONDS)
        period.end = OBJECTID_MAX_SECONDS + 1;
    return period;
}
