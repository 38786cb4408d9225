/* Making ids, finding them in text, and their times. */
#include "datum.h"

#include <utils/timestamp.h>

static void check_made(objectid_status_t status)
{
    if (status != OBJECTID_OK)
        ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR),
                errmsg("could not make an objectid: %s", objectid_status_message(status)));
}

SQL_FUNCTION(new)
{
    objectid_t id;
    check_made(objectid_new(&id));
    return id_datum(id);
}

SQL_FUNCTION(extract)
{
    struct span pasted = SPAN_ARGUMENT(0);
    objectid_t id;
    if (objectid_extract(&id, pasted.data, pasted.length) != OBJECTID_OK)
        PG_RETURN_NULL();
    return id_datum(id);
}

SQL_FUNCTION(is_valid)
{
    struct span digits = SPAN_ARGUMENT(0);
    objectid_t id;
    PG_RETURN_BOOL(objectid_parse(&id, digits.data, digits.length, NULL) == OBJECTID_OK);
}

SQL_FUNCTION(time)
{
    int64 seconds = objectid_timestamp(ID_ARGUMENT(0)) - SECONDS_FROM_1970_TO_2000;
    PG_RETURN_TIMESTAMPTZ(seconds * USECS_PER_SEC);
}

SQL_FUNCTION(time_of_text)
{
    return DirectFunctionCall1(objectid_pg_time, TEXT_AS_ID_ARGUMENT(0));
}

static Datum id_at(objectid_status_t (*make)(objectid_t *, int64_t), TimestampTz time)
{
    objectid_t id;
    objectid_status_t status = make(&id, second_of(time));
    if (status == OBJECTID_ERROR_TIME_RANGE)
        ereport(
            ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
            errmsg("timestamp out of range for type objectid: \"%s\"", timestamptz_to_str(time)),
            errdetail("An ObjectId holds only times from 1970 to 2106-02-07 06:28:15 UTC."));
    check_made(status);
    return id_datum(id);
}

SQL_FUNCTION(new_at)
{
    return id_at(objectid_new_at, PG_GETARG_TIMESTAMPTZ(0));
}

SQL_FUNCTION(first_at)
{
    return id_at(objectid_first_at, PG_GETARG_TIMESTAMPTZ(0));
}

SQL_FUNCTION(last_at)
{
    return id_at(objectid_last_at, PG_GETARG_TIMESTAMPTZ(0));
}
