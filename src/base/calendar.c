#include "base/calendar.h"

/* The arithmetic starts years in March, which puts the leap day last, and counts in eras of 400
 * years, after which the calendar repeats. */
#define DAYS_PER_ERA 146097
#define DAYS_FROM_YEAR_0_TO_1970 719468

static int days_in_month(int year, int month)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return days[month - 1] + (month == 2 && leap);
}

const char *calendar_fault(const struct civil_time *time)
{
    if (time->month < 1 || time->month > 12)
        return "there is no such month";
    if (time->day < 1 || time->day > days_in_month(time->year, time->month))
        return "that month has no such day";
    if ((unsigned)time->hour > 23 || (unsigned)time->minute > 59 || (unsigned)time->second > 59)
        return "there is no such time of day";
    return NULL;
}

int64_t calendar_to_seconds(const struct civil_time *time)
{
    int64_t year = time->year - (time->month <= 2);
    int64_t era = (year >= 0 ? year : year - 399) / 400;
    int64_t year_of_era = year - era * 400;
    int64_t day_of_year = (153 * ((time->month + 9) % 12) + 2) / 5 + time->day - 1;
    int64_t days = era * DAYS_PER_ERA + year_of_era * 365 + year_of_era / 4 - year_of_era / 100 +
                   day_of_year - DAYS_FROM_YEAR_0_TO_1970;
    return days * SECONDS_PER_DAY + time->hour * SECONDS_PER_HOUR +
           time->minute * SECONDS_PER_MINUTE + time->second;
}

struct civil_time calendar_from_seconds(int64_t seconds)
{
    /* A day's margin, since a zone west of Greenwich shows the first ids in 1969. */
    uint64_t shifted = (uint64_t)(seconds + SECONDS_PER_DAY);
    unsigned days = (unsigned)(shifted / SECONDS_PER_DAY) + DAYS_FROM_YEAR_0_TO_1970 - 1;
    unsigned clock = (unsigned)(shifted % SECONDS_PER_DAY);

    unsigned century = (4 * days + 3) / DAYS_PER_ERA;
    unsigned day_of_century = (4 * days + 3) % DAYS_PER_ERA / 4;
    unsigned year_of_century = (4 * day_of_century + 3) / 1461;
    unsigned day_of_year = (4 * day_of_century + 3) % 1461 / 4;
    unsigned months_since_march = (5 * day_of_year + 2) / 153;
    return (struct civil_time){
        .year = (int)(100 * century + year_of_century + (months_since_march >= 10)),
        .month = (int)((months_since_march + 2) % 12 + 1),
        .day = (int)(day_of_year - (153 * months_since_march + 2) / 5 + 1),
        .hour = (int)(clock / 3600),
        .minute = (int)(clock / 60 % 60),
        .second = (int)(clock % 60),
    };
}

static void put_two_digits(char *text, int value)
{
    text[0] = (char)('0' + (unsigned)value / 10);
    text[1] = (char)('0' + (unsigned)value % 10);
}

void calendar_format(char text[DATE_TIME_LENGTH], int64_t seconds)
{
    static const char pattern[DATE_TIME_LENGTH] = "YYYY-MM-DDThh:mm:ss";
    struct civil_time time = calendar_from_seconds(seconds);
    memcpy(text, pattern, sizeof pattern);
    put_two_digits(text, time.year / 100);
    put_two_digits(text + 2, time.year % 100);
    put_two_digits(text + 5, time.month);
    put_two_digits(text + 8, time.day);
    put_two_digits(text + 11, time.hour);
    put_two_digits(text + 14, time.minute);
    put_two_digits(text + 17, time.second);
}

struct utc_text calendar_utc_text(int64_t seconds)
{
    struct utc_text result = {.text[DATE_TIME_LENGTH] = 'Z'};
    calendar_format(result.text, seconds);
    return result;
}

/* Takes `least` to `most` digits from the front of `text`. */
static inline bool take_digits(int *value, struct span *text, size_t least, size_t most)
{
    size_t count = 0;
    int number = 0;
    while (count < most && count < text->length && ascii_is_digit(text->data[count]))
        number = number * 10 + (text->data[count++] - '0');
    *value = number;
    *text = span_after(*text, count);
    return count >= least;
}

bool calendar_parse_offset(int64_t *seconds, struct span text)
{
    *seconds = 0;
    if (span_is_any_case(text, "z") || span_is_any_case(text, "utc"))
        return true;

    bool west = span_drop_prefix(&text, "-");
    int hours;
    int minutes = 0;
    if (!(west || span_drop_prefix(&text, "+")) || !take_digits(&hours, &text, 2, 2))
        return false;
    if ((span_drop_prefix(&text, ":") || text.length > 0) && !take_digits(&minutes, &text, 2, 2))
        return false;
    *seconds = (west ? -1 : 1) * (hours * SECONDS_PER_HOUR + minutes * SECONDS_PER_MINUTE);
    return text.length == 0 && hours < 24 && minutes < 60;
}

static bool take_date(struct civil_time *time, bool *is_month, struct span *text)
{
    if (text->length > 8 && text->data[8] == 'T' && span_run(*text, ascii_is_digit) == 8) {
        return take_digits(&time->year, text, 4, 4) && take_digits(&time->month, text, 2, 2) &&
               take_digits(&time->day, text, 2, 2);
    }

    /* JavaScript prints years outside 0 to 9999 with a sign and six digits. */
    bool negative = span_drop_prefix(text, "-");
    size_t year_digits = negative || span_drop_prefix(text, "+") ? 6 : 4;
    if (!take_digits(&time->year, text, year_digits, year_digits))
        return false;
    if (negative)
        time->year = -time->year;

    const char *separator = span_starts_with(*text, "/") ? "/" : "-";
    if (!span_drop_prefix(text, separator) || !take_digits(&time->month, text, 1, 2))
        return false;
    *is_month = text->length == 0;
    return *is_month || (span_drop_prefix(text, separator) && take_digits(&time->day, text, 1, 2));
}

static bool take_clock(struct civil_time *time, int32_t *nanoseconds, struct span *text)
{
    size_t digits = span_run(*text, ascii_is_digit);
    const char *separator = digits == 4 || digits == 6 ? "" : ":";
    if (!take_digits(&time->hour, text, 1, 2) || !span_drop_prefix(text, separator) ||
        !take_digits(&time->minute, text, 2, 2))
        return false;
    if (digits == 4 || !span_drop_prefix(text, separator))
        return true;
    if (!take_digits(&time->second, text, 2, 2))
        return false;
    if (!span_drop_prefix(text, ".") && !span_drop_prefix(text, ","))
        return true;

    digits = span_run(*text, ascii_is_digit);
    for (size_t i = 0; i < 9; i++)
        *nanoseconds = *nanoseconds * 10 + (i < digits ? text->data[i] - '0' : 0);
    *text = span_after(*text, digits);
    return digits > 0;
}

const char *calendar_parse(struct date_time *result, struct span text)
{
    struct civil_time time = {.day = 1};
    *result = (struct date_time){0};
    bool is_month = false;
    if (!take_date(&time, &is_month, &text))
        return "write the date as YYYY-MM-DD";

    result->has_time = span_drop_prefix(&text, "T") || span_drop_prefix(&text, "t") ||
                       span_drop_prefix(&text, " ");
    if (result->has_time && !take_clock(&time, &result->nanoseconds, &text))
        return "write the time of day as hh:mm or hh:mm:ss";

    int64_t offset = 0;
    result->has_offset = text.length > 0;
    if (result->has_offset && !calendar_parse_offset(&offset, span_trim(text)))
        return "only Z or an offset such as +02:00 may follow the time";

    const char *fault = calendar_fault(&time);
    if (fault)
        return fault;
    result->seconds = calendar_to_seconds(&time) - offset;
    result->days = is_month ? days_in_month(time.year, time.month) : 1;
    return NULL;
}
