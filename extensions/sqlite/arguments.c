#include "arguments.h"

#include "../sql_text.h"
#include "base/calendar.h"
#include "base/utf8.h"
#include "base/uuid_text.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

SQLITE_EXTENSION_INIT3

/* The years 0 to 9999 as julianday() counts them. As seconds, they are six weeks of 1970. */
#define FIRST_JULIAN_DAY 1721059.5
#define LAST_JULIAN_DAY 5373484.5

PRINTF_LIKE(2) static void set_error(const struct sql_call *call, const char *format, ...)
{
    char message[512];
    size_t start = (size_t)snprintf(message, sizeof message, "%s: ", call->name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + start, sizeof message - start, format, arguments);
    va_end(arguments);
    sqlite3_result_error(call->context, message, -1);
}

#define reject(call, ...) (set_error((call), __VA_ARGS__), false)

bool sql_check(const struct sql_call *call, objectid_status_t status)
{
    return status == OBJECTID_OK || reject(call, "%s", objectid_status_message(status));
}

bool sql_take_blob(void *bytes, size_t size, const struct sql_call *call)
{
    sqlite3_value *value = call->values[0];
    if (sqlite3_value_type(value) != SQLITE_BLOB || (size_t)sqlite3_value_bytes(value) != size)
        return false;
    const void *blob = sqlite3_value_blob(value);
    return blob && memcpy(bytes, blob, size);
}

static bool text_of(struct span *text, const struct sql_call *call, sqlite3_value *value)
{
    text->data = (const char *)sqlite3_value_text(value);
    text->length = (size_t)sqlite3_value_bytes(value);
    if (!text->data)
        sqlite3_result_error_nomem(call->context);
    return text->data != NULL;
}

bool sql_read_text(struct span *text, const struct sql_call *call)
{
    return text_of(text, call, call->values[0]);
}

bool sql_read_id(objectid_t *id, const struct sql_call *call)
{
    struct span text;
    switch (sqlite3_value_type(call->values[0])) {
    case SQLITE_BLOB:
        return sql_take_blob(id, sizeof *id, call) ||
               reject(call, "an ObjectId is a BLOB of 12 bytes, and this one has %d",
                      sqlite3_value_bytes(call->values[0]));
    case SQLITE_TEXT:
        return sql_read_text(&text, call) &&
               (read_sql_text(id, text) ||
                reject(call, "'%s' is no ObjectId, which is " SQL_TEXT_RULE,
                       utf8_excerpt(text).text));
    default:
        return reject(call, "a number is no ObjectId; quote the digits, and declare their column "
                            "TEXT or BLOB, since other type names turn some ids into numbers");
    }
}

static bool time_from_number(struct sql_time *time, const struct sql_call *call, double number)
{
    if (number >= 1e11 && number != INFINITY)
        return reject(call, "the time looks like milliseconds or finer; give Unix seconds");
    if (number < 0)
        *time = (struct sql_time){.second = -1};
    else if (number == INFINITY)
        *time = (struct sql_time){.second = OBJECTID_MAX_SECONDS + 1};
    else
        *time = (struct sql_time){(int64_t)number, number > (double)(int64_t)number};
    return true;
}

static bool time_from_text(struct sql_time *time, const struct sql_call *call, struct span text)
{
    /* strftime('%s') gives text. Fewer digits could be a year or a date, unless @ marks them. */
    struct span number = text;
    size_t fewest_digits = span_drop_prefix(&number, "@") ? 1 : 9;
    if (number.length >= fewest_digits && span_run(number, ascii_is_digit) == number.length)
        return time_from_number(time, call, strtod(number.data, NULL));
    if (span_is_any_case(text, "infinity"))
        return time_from_number(time, call, INFINITY);
    if (span_is_any_case(text, "-infinity"))
        return time_from_number(time, call, -INFINITY);
    if (span_is_any_case(text, "now"))
        return reject(call, "'now' would make its result change; write datetime('now')");

    struct date_time date;
    const char *fault = calendar_parse(&date, text);
    if (fault)
        return reject(call, "'%s': %s", utf8_excerpt(text).text, fault);
    *time = (struct sql_time){date.seconds, date.nanoseconds != 0};
    return true;
}

/* Whether the digits read as YYYY, YYYYMM or YYYYMMDD, in a year near those of ids. */
static bool looks_like_date(int64_t number)
{
    int64_t month = 1;
    int64_t day = 1;
    if (number >= 10000000) {
        day = number % 100;
        number /= 100;
    }
    if (number >= 100000) {
        month = number % 100;
        number /= 100;
    }
    return number >= 1900 && number <= 2200 && month >= 1 && month <= 12 && day >= 1 && day <= 31;
}

bool sql_read_time(struct sql_time *time, const struct sql_call *call, int argument)
{
    struct span text;
    sqlite3_value *value = call->values[argument];
    int type = sqlite3_value_type(value);
    if (type == SQLITE_BLOB)
        return reject(call, "a time is ISO 8601 text or Unix seconds, not a BLOB");
    if (type == SQLITE_TEXT)
        return text_of(&text, call, value) && time_from_text(time, call, span_trim(text));

    /* The type tells nothing: a DATETIME column stores a whole Julian day as an integer, and so
     * too the text '20240305'. */
    double number = sqlite3_value_double(value);
    if (number >= FIRST_JULIAN_DAY && number < LAST_JULIAN_DAY)
        return reject(call, "the time looks like a Julian day; put datetime() around it, or "
                            "'@' || before Unix seconds");
    if (looks_like_date(sqlite3_value_int64(value)))
        return reject(call, "the time looks like a year or a date; write 'YYYY-MM-DD', or put "
                            "'@' || before Unix seconds");
    return time_from_number(time, call, number);
}

bool sql_read_uuid(uint8_t uuid[OBJECTID_UUID_SIZE], const struct sql_call *call)
{
    if (sql_take_blob(uuid, OBJECTID_UUID_SIZE, call))
        return true;
    struct span text;
    return sql_read_text(&text, call) &&
           (uuid_parse(uuid, text) ||
            reject(call, "'%s' is no UUID, which is 32 hex digits or a BLOB of 16 bytes",
                   utf8_excerpt(text).text));
}

bool sql_read_mapping(objectid_uuid_mapping_t *mapping, const struct sql_call *call)
{
    *mapping = OBJECTID_UUID_V7;
    struct span name;
    return call->count < 2 ||
           (text_of(&name, call, call->values[1]) &&
            sql_check(call, objectid_uuid_mapping_named(mapping, name.data, name.length)));
}
