#include "arguments.h"

#include "../sql_text.h"
#include "support/calendar.h"
#include "support/utf8.h"
#include "support/uuid_text.h"

#include <stdarg.h>

SQLITE_EXTENSION_INIT3

/* The years 1970 to 2106 as julianday() counts them. As seconds, they are one day of 1970. */
#define FIRST_JULIAN_DAY 2440587.5
#define LAST_JULIAN_DAY 2490298.0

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
                reject(call, "'%s' is no ObjectId, which is " SQL_TEXT_RULE, excerpt(text).text));
    default:
        return reject(call, "a number is no ObjectId; quote the digits, and declare their column "
                            "TEXT or BLOB, since other type names turn some ids into numbers");
    }
}

static bool seconds_from_number(int64_t *seconds, const struct sql_call *call, double number)
{
    if (number >= 1e11)
        return reject(call, "the time looks like milliseconds or finer; give Unix seconds");
    *seconds = number < 0 ? -1 : (int64_t)number;
    return true;
}

static bool seconds_from_text(int64_t *seconds, const struct sql_call *call, struct span text)
{
    /* strftime('%s') gives text. Fewer digits could be a year or a date. */
    size_t digits = span_run(text, ascii_is_digit);
    if (digits >= 9 && digits == text.length)
        return seconds_from_number(seconds, call, sqlite3_value_double(call->values[0]));
    if (span_is_any_case(text, "now"))
        return reject(call, "'now' would make its result change; write datetime('now')");

    struct date_time date;
    const char *fault = parse_date_time(&date, text);
    if (fault)
        return reject(call, "'%s': %s", excerpt(text).text, fault);
    *seconds = date.seconds;
    return true;
}

bool sql_read_seconds(int64_t *seconds, const struct sql_call *call)
{
    struct span text;
    int type = sqlite3_value_type(call->values[0]);
    if (type == SQLITE_BLOB)
        return reject(call, "a time is ISO 8601 text or Unix seconds, not a BLOB");
    if (type == SQLITE_TEXT)
        return sql_read_text(&text, call) && seconds_from_text(seconds, call, span_trim(text));

    double number = sqlite3_value_double(call->values[0]);
    if (type == SQLITE_FLOAT && number >= FIRST_JULIAN_DAY && number < LAST_JULIAN_DAY)
        return reject(call, "the time looks like a Julian day; put datetime() around it");
    return seconds_from_number(seconds, call, number);
}

bool sql_read_uuid(uint8_t uuid[OBJECTID_UUID_SIZE], const struct sql_call *call)
{
    if (sql_take_blob(uuid, OBJECTID_UUID_SIZE, call))
        return true;
    struct span text;
    return sql_read_text(&text, call) &&
           (uuid_parse(uuid, text) ||
            reject(call, "'%s' is no UUID, which is 32 hex digits or a BLOB of 16 bytes",
                   excerpt(text).text));
}

bool sql_read_mapping(objectid_uuid_mapping_t *mapping, const struct sql_call *call)
{
    *mapping = OBJECTID_UUID_V7;
    struct span name;
    return call->count < 2 ||
           (text_of(&name, call, call->values[1]) &&
            sql_check(call, objectid_uuid_mapping_named(mapping, name.data, name.length)));
}
