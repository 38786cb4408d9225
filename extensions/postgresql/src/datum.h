/* What the extension's files share. The server sees only names that start with objectid_pg_. */
#ifndef POSTGRESQL_DATUM_H
#define POSTGRESQL_DATUM_H

#include <postgres.h>

#include "base/span.h"

#include <datatype/timestamp.h>
#include <fmgr.h>
#include <objectid.h>
#include <utils/builtins.h>
#if PG_VERSION_NUM >= 160000
#include <varatt.h>
#endif

/* Starts the definition of a function for SQL. */
#define SQL_FUNCTION(name)                                                                         \
    PG_FUNCTION_INFO_V1(objectid_pg_##name);                                                       \
    Datum objectid_pg_##name(__attribute__((unused)) PG_FUNCTION_ARGS)

#define ID_ARGUMENT(number) ((const objectid_t *)PG_GETARG_POINTER(number))

/* The bytes of a text or a bytea. */
#define SPAN_ARGUMENT(number) span_of_varlena(PG_GETARG_VARLENA_PP(number))

static inline struct span span_of_varlena(struct varlena *value)
{
    const char *end = (char *)value + (VARATT_IS_SHORT(value) ? (size_t)VARSIZE_SHORT(value)
                                                              : (size_t)VARSIZE(value));
    return span_between(VARDATA_ANY(value), end);
}

static inline Datum id_datum(objectid_t id)
{
    objectid_t *copy = palloc(sizeof *copy);
    *copy = id;
    return PointerGetDatum(copy);
}

/* Reports bad text as an error, or softly if `context` asks for that. */
Datum objectid_pg_read(struct span digits, struct Node *context);

/* The id that a text argument spells. Bad text is an error. */
#define TEXT_AS_ID_ARGUMENT(number) objectid_pg_read(SPAN_ARGUMENT(number), NULL)

/* The server counts microseconds from 2000. */
#define SECONDS_FROM_1970_TO_2000 ((int64)(POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY)

/* The Unix second in which a time lies. An infinite one gives a second far outside any id's. */
static inline int64 second_of(TimestampTz time)
{
    return time / USECS_PER_SEC - (time % USECS_PER_SEC < 0) + SECONDS_FROM_1970_TO_2000;
}

#endif
