/* Ids, and arrays of them, from json and jsonb. */
#include "datum.h"

#include <utils/array.h>
#include <utils/jsonb.h>
#include <utils/lsyscache.h>

/* One reader serves both types, so that they cannot differ. */
#define JSON_AS_JSONB_ARGUMENT(number)                                                             \
    DatumGetJsonbP(DirectFunctionCall1(                                                            \
        jsonb_in, CStringGetDatum(text_to_cstring(PG_GETARG_TEXT_PP(number)))))

/* The server stores a scalar as an array of one. */
static JsonbValue root_of(Jsonb *json)
{
    if (JB_ROOT_IS_SCALAR(json))
        return *getIthJsonbValueFromContainer(&json->root, 0);
    return (JsonbValue){.type = jbvBinary, .val.binary.data = &json->root};
}

/* Takes Extended JSON's {"$oid": "..."}, and the plain string that to_jsonb gives. */
static Datum read_id(const JsonbValue *value, const char *source_type)
{
    JsonbValue member;
    if (value->type == jbvBinary) {
        JsonbContainer *container = value->val.binary.data;
        if (JsonContainerIsObject(container) && JsonContainerSize(container) == 1)
            value = getKeyJsonValueFromContainer(container, "$oid", sizeof "$oid" - 1, &member);
    }
    if (!value || value->type != jbvString)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("cannot cast this %s value to type objectid", source_type),
                errdetail("It must be a string, or an object with only the string \"$oid\"."));
    return objectid_pg_read((struct span){value->val.string.val, (size_t)value->val.string.len},
                            NULL);
}

static Datum cast_to_id(FunctionCallInfo fcinfo, Jsonb *json, const char *source_type)
{
    JsonbValue root = root_of(json);
    if (root.type == jbvNull)
        PG_RETURN_NULL();
    return read_id(&root, source_type);
}

static void name_element(void *index)
{
    errcontext("JSON array, element at index %u", *(const uint32 *)index);
}

static Datum cast_to_array(FunctionCallInfo fcinfo, Jsonb *json, const char *source_type)
{
    if (root_of(json).type == jbvNull)
        PG_RETURN_NULL();
    if (JB_ROOT_IS_SCALAR(json) || !JB_ROOT_IS_ARRAY(json))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("cannot cast this %s value to type objectid[]", source_type),
                errdetail("It must be an array."));

    Oid id_type = get_element_type(get_func_rettype(fcinfo->flinfo->fn_oid));
    ArrayBuildState *ids = initArrayResult(id_type, CurrentMemoryContext, false);
    uint32 index = 0;
    ErrorContextCallback place = {error_context_stack, name_element, &index};
    error_context_stack = &place;
    for (; index < JB_ROOT_COUNT(json); index++) {
        const JsonbValue *element = getIthJsonbValueFromContainer(&json->root, index);
        bool is_null = element->type == jbvNull;
        accumArrayResult(ids, is_null ? (Datum)0 : read_id(element, source_type), is_null, id_type,
                         CurrentMemoryContext);
    }
    error_context_stack = place.previous;
    return makeArrayResult(ids, CurrentMemoryContext);
}

SQL_FUNCTION(from_jsonb)
{
    return cast_to_id(fcinfo, PG_GETARG_JSONB_P(0), "jsonb");
}

SQL_FUNCTION(from_json)
{
    return cast_to_id(fcinfo, JSON_AS_JSONB_ARGUMENT(0), "json");
}

SQL_FUNCTION(array_from_jsonb)
{
    return cast_to_array(fcinfo, PG_GETARG_JSONB_P(0), "jsonb");
}

SQL_FUNCTION(array_from_json)
{
    return cast_to_array(fcinfo, JSON_AS_JSONB_ARGUMENT(0), "json");
}
