/* The SQL functions, and the entry point that registers them. */
#include "arguments.h"
#include "objectid_sqlite.h"

#include "base/calendar.h"
#include "base/uuid_text.h"

SQLITE_EXTENSION_INIT1

static void return_id(const struct sql_call *call, const objectid_t *id)
{
    sqlite3_result_blob(call->context, id, sizeof *id, SQLITE_TRANSIENT);
}

/* With its terminator, text is cheaper for SQLite to pass on. */
static void return_text(const struct sql_call *call, const char *text)
{
    sqlite3_result_text(call->context, text, -1, SQLITE_TRANSIENT);
}

static void make_new(const struct sql_call *call)
{
    objectid_t id;
    if (sql_check(call, objectid_new(&id)))
        return_id(call, &id);
}

static void from_text(const struct sql_call *call)
{
    objectid_t id;
    if (sql_read_id(&id, call))
        return_id(call, &id);
}

static void extract(const struct sql_call *call)
{
    objectid_t id;
    struct span text;
    if (sql_take_blob(&id, sizeof id, call) ||
        (sql_read_text(&text, call) &&
         objectid_extract(&id, text.data, text.length) == OBJECTID_OK))
        return_id(call, &id);
}

static void is_valid(const struct sql_call *call)
{
    objectid_t id;
    struct span text;
    if (sqlite3_value_type(call->values[0]) != SQLITE_TEXT)
        sqlite3_result_int(call->context, sql_take_blob(&id, sizeof id, call));
    else if (sql_read_text(&text, call))
        sqlite3_result_int(call->context,
                           objectid_parse(&id, text.data, text.length, NULL) == OBJECTID_OK);
}

static void to_hex(const struct sql_call *call)
{
    objectid_t id;
    if (!sql_read_id(&id, call))
        return;
    char text[OBJECTID_HEX_LENGTH + 1];
    objectid_format(&id, text);
    return_text(call, text);
}

static void to_time(const struct sql_call *call)
{
    objectid_t id;
    if (!sql_read_id(&id, call))
        return;
    char text[DATE_TIME_LENGTH + 1] = "";
    calendar_format(text, objectid_timestamp(&id));
    text[strlen("YYYY-MM-DD")] = ' '; /* as datetime() prints it, so that the two compare */
    return_text(call, text);
}

static void return_id_at(const struct sql_call *call,
                         objectid_status_t (*make)(objectid_t *, int64_t))
{
    struct sql_time time;
    objectid_t id;
    if (sql_read_time(&time, call, 0) && sql_check(call, make(&id, time.second)))
        return_id(call, &id);
}

static void make_new_at(const struct sql_call *call)
{
    return_id_at(call, objectid_new_at);
}

static void first_at(const struct sql_call *call)
{
    return_id_at(call, objectid_first_at);
}

static void last_at(const struct sql_call *call)
{
    return_id_at(call, objectid_last_at);
}

static bool is_before(const objectid_t *id, struct sql_time time)
{
    return objectid_timestamp(id) < time.second + time.has_fraction;
}

static void created_between(const struct sql_call *call)
{
    objectid_t id;
    struct sql_time from;
    struct sql_time to;
    if (sql_read_id(&id, call) && sql_read_time(&from, call, 1) && sql_read_time(&to, call, 2))
        sqlite3_result_int(call->context, !is_before(&id, from) && is_before(&id, to));
}

static void to_uuid(const struct sql_call *call)
{
    objectid_t id;
    objectid_uuid_mapping_t mapping;
    if (!sql_read_id(&id, call) || !sql_read_mapping(&mapping, call))
        return;
    uint8_t uuid[OBJECTID_UUID_SIZE];
    objectid_to_uuid(uuid, &id, mapping);
    char text[UUID_TEXT_LENGTH + 1] = "";
    uuid_format(text, uuid);
    return_text(call, text);
}

static void from_uuid(const struct sql_call *call)
{
    uint8_t uuid[OBJECTID_UUID_SIZE];
    objectid_uuid_mapping_t mapping;
    objectid_t id;
    if (sql_read_uuid(uuid, call) && sql_read_mapping(&mapping, call) &&
        sql_check(call, objectid_from_uuid(&id, uuid, mapping)))
        return_id(call, &id);
}

static const struct sql_function {
    const char *name;
    int argument_count;
    void (*run)(const struct sql_call *call);
} functions[] = {
    {"objectid_new", 0, make_new},        {"objectid_new_at", 1, make_new_at},
    {"objectid", 1, from_text},           {"objectid_extract", 1, extract},
    {"objectid_is_valid", 1, is_valid},   {"objectid_hex", 1, to_hex},
    {"objectid_time", 1, to_time},        {"objectid_first_at", 1, first_at},
    {"objectid_last_at", 1, last_at},     {"objectid_created_between", 3, created_between},
    {"objectid_to_uuid", 1, to_uuid},     {"objectid_to_uuid", 2, to_uuid},
    {"objectid_from_uuid", 1, from_uuid}, {"objectid_from_uuid", 2, from_uuid},
};

/* A call that sets no result gives NULL. */
static void run_unless_null(sqlite3_context *context, int count, sqlite3_value **values)
{
    for (int i = 0; i < count; i++) {
        if (sqlite3_value_type(values[i]) == SQLITE_NULL)
            return;
    }
    const struct sql_function *function = sqlite3_user_data(context);
    function->run(&(struct sql_call){context, function->name, values, count});
}

#if defined(SQLITE_CORE)
#define ENTRY_POINT
#elif defined(_WIN32)
#define ENTRY_POINT __declspec(dllexport)
#else
#define ENTRY_POINT __attribute__((visibility("default")))
#endif

ENTRY_POINT int sqlite3_objectid_init(sqlite3 *db, char **error, const sqlite3_api_routines *api)
{
    (void)error;
    SQLITE_EXTENSION_INIT2(api)
    int code = SQLITE_OK;
    for (size_t i = 0; i < COUNT_OF(functions) && code == SQLITE_OK; i++) {
        const struct sql_function *function = &functions[i];
        /* A deterministic generator would run once, and give every row the same id. */
        bool generates = function->run == make_new || function->run == make_new_at;
        int flags = SQLITE_UTF8 | SQLITE_INNOCUOUS | (generates ? 0 : SQLITE_DETERMINISTIC);
        code = sqlite3_create_function(db, function->name, function->argument_count, flags,
                                       (void *)function, run_unless_null, NULL, NULL);
    }
    return code;
}
