/* Ids to and from the server's other types. */
#include "datum.h"

#include <nodes/nodeFuncs.h>
#include <nodes/supportnodes.h>
#include <utils/uuid.h>

SQL_FUNCTION(from_text)
{
    return TEXT_AS_ID_ARGUMENT(0);
}

/* The blanks that pad a char(n) are no part of its value. */
SQL_FUNCTION(from_bpchar)
{
    struct span digits = SPAN_ARGUMENT(0);
    digits.length = (size_t)bpchartruelen((char *)digits.data, (int)digits.length);
    return objectid_pg_read(digits, NULL);
}

/* An id fills a char(24), so the input function can read it as it is. Indexes that were built
 * under version 1.0 hold the cast in that form. */
SQL_FUNCTION(from_bpchar_support)
{
    Node *request = (Node *)PG_GETARG_POINTER(0);
    if (!IsA(request, SupportRequestSimplify))
        PG_RETURN_POINTER(NULL);
    const FuncExpr *call = ((SupportRequestSimplify *)request)->fcall;
    Node *digits = linitial(call->args);
    if (exprTypmod(digits) != VARHDRSZ + OBJECTID_HEX_LENGTH)
        PG_RETURN_POINTER(NULL);

    CoerceViaIO *cast = makeNode(CoerceViaIO);
    cast->arg = (Expr *)digits;
    cast->resulttype = call->funcresulttype;
    cast->coerceformat = COERCE_EXPLICIT_CAST;
    cast->location = call->location;
    PG_RETURN_POINTER(cast);
}

SQL_FUNCTION(hex)
{
    text *digits = palloc(VARHDRSZ + OBJECTID_HEX_LENGTH + 1);
    SET_VARSIZE(digits, VARHDRSZ + OBJECTID_HEX_LENGTH);
    objectid_format(ID_ARGUMENT(0), VARDATA(digits));
    PG_RETURN_TEXT_P(digits);
}

SQL_FUNCTION(hex_of_text)
{
    return DirectFunctionCall1(objectid_pg_hex, TEXT_AS_ID_ARGUMENT(0));
}

SQL_FUNCTION(from_bytea)
{
    struct span bytes = SPAN_ARGUMENT(0);
    if (bytes.length != OBJECTID_SIZE)
        ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
                errmsg("an objectid has %d bytes, not %zu", OBJECTID_SIZE, bytes.length));
    objectid_t id;
    memcpy(&id, bytes.data, sizeof id);
    return id_datum(id);
}

static void check_parameter(objectid_status_t status)
{
    if (status != OBJECTID_OK)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s", objectid_status_message(status)));
}

static objectid_uuid_mapping_t mapping_named(struct span name)
{
    objectid_uuid_mapping_t mapping = OBJECTID_UUID_V7;
    check_parameter(objectid_uuid_mapping_named(&mapping, name.data, name.length));
    return mapping;
}

SQL_FUNCTION(to_uuid)
{
    pg_uuid_t *uuid = palloc(sizeof *uuid);
    objectid_to_uuid(uuid->data, ID_ARGUMENT(0), mapping_named(SPAN_ARGUMENT(1)));
    PG_RETURN_UUID_P(uuid);
}

SQL_FUNCTION(to_uuid_of_text)
{
    return DirectFunctionCall2(objectid_pg_to_uuid, TEXT_AS_ID_ARGUMENT(0), PG_GETARG_DATUM(1));
}

SQL_FUNCTION(from_uuid)
{
    objectid_t id;
    check_parameter(
        objectid_from_uuid(&id, PG_GETARG_UUID_P(0)->data, mapping_named(SPAN_ARGUMENT(1))));
    return id_datum(id);
}
