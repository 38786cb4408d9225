/* The type's text and binary forms. */
#include "datum.h"

#include "sql_text.h"

#include <libpq/pqformat.h>

PG_MODULE_MAGIC;

#if PG_VERSION_NUM < 160000
#define ereturn(context, value, ...)                                                               \
    do {                                                                                           \
        (void)(context);                                                                           \
        ereport(ERROR, (__VA_ARGS__));                                                             \
    } while (0)
#endif

/* Also takes \x and the digits, which is how objectid-plain.sql's ids are written. */
static bool read_id(objectid_t *id, struct span digits)
{
    if (span_drop_prefix(&digits, "\\x"))
        return objectid_parse(id, digits.data, digits.length, NULL) == OBJECTID_OK;
    return read_sql_text(id, digits);
}

Datum objectid_pg_read(struct span digits, struct Node *context)
{
    objectid_t *id = palloc(sizeof *id);
    if (!read_id(id, digits))
        ereturn(context, (Datum)0, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
                errmsg("invalid input syntax for type %s: \"%s\"", "objectid",
                       pnstrdup(digits.data, digits.length)),
                errdetail("An ObjectId is " SQL_TEXT_RULE "."));
    return PointerGetDatum(id);
}

SQL_FUNCTION(in)
{
    return objectid_pg_read(span_of(PG_GETARG_CSTRING(0)), fcinfo->context);
}

SQL_FUNCTION(out)
{
    char *digits = palloc(OBJECTID_HEX_LENGTH + 1);
    objectid_format(ID_ARGUMENT(0), digits);
    PG_RETURN_CSTRING(digits);
}

SQL_FUNCTION(recv)
{
    objectid_t id;
    pq_copymsgbytes((StringInfo)PG_GETARG_POINTER(0), (char *)id.bytes, OBJECTID_SIZE);
    return id_datum(id);
}

/* Also the cast to bytea. */
SQL_FUNCTION(send)
{
    bytea *bytes = palloc(VARHDRSZ + OBJECTID_SIZE);
    SET_VARSIZE(bytes, VARHDRSZ + OBJECTID_SIZE);
    memcpy(VARDATA(bytes), ID_ARGUMENT(0), OBJECTID_SIZE);
    PG_RETURN_BYTEA_P(bytes);
}
