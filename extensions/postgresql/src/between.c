/* objectid_created_between, and its rewriting as a range that indexes and partitions understand. */
#include "datum.h"

#include "core/layout.h"

#include <access/stratnum.h>
#include <catalog/pg_proc.h>
#include <catalog/pg_type.h>
#include <nodes/makefuncs.h>
#include <nodes/nodeFuncs.h>
#include <nodes/supportnodes.h>
#include <optimizer/optimizer.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
#include <utils/timestamp.h>
#include <utils/typcache.h>

/* Both ends belong to it. If `low` is above `high`, it is empty. */
struct id_range {
    objectid_t low;
    objectid_t high;
};

static int64 first_second_from(TimestampTz time)
{
    return second_of(time) + (time % USECS_PER_SEC != 0);
}

/* The ids whose time is at or after `from`, and before `to`. */
static struct id_range range_between(TimestampTz from, TimestampTz to)
{
    int64 first = Max(first_second_from(from), 0);
    int64 last = Min(first_second_from(to) - 1, OBJECTID_MAX_SECONDS);
    if (first > last) {
        first = OBJECTID_MAX_SECONDS;
        last = 0;
    }
    struct id_range range;
    id_set(&range.low, (uint32)first, 0);
    id_set(&range.high, (uint32)last, UINT64_MAX);
    return range;
}

SQL_FUNCTION(between_low)
{
    return id_datum(range_between(PG_GETARG_TIMESTAMPTZ(0), PG_GETARG_TIMESTAMPTZ(1)).low);
}

SQL_FUNCTION(between_high)
{
    return id_datum(range_between(PG_GETARG_TIMESTAMPTZ(0), PG_GETARG_TIMESTAMPTZ(1)).high);
}

SQL_FUNCTION(created_between)
{
    const objectid_t *id = ID_ARGUMENT(0);
    struct id_range range = range_between(PG_GETARG_TIMESTAMPTZ(1), PG_GETARG_TIMESTAMPTZ(2));
    PG_RETURN_BOOL(id_compare(id, &range.low) >= 0 && id_compare(id, &range.high) <= 0);
}

/* A function of two times in the schema of `sibling`, whatever the search path may be. */
static Oid find_bound_function(const char *name, Oid sibling)
{
    const Oid types[] = {TIMESTAMPTZOID, TIMESTAMPTZOID};
    Oid function = GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
                                   PointerGetDatum(buildoidvector(types, lengthof(types))),
                                   ObjectIdGetDatum(get_func_namespace(sibling)));
    if (!OidIsValid(function))
        elog(ERROR, "the objectid extension has lost its function %s", name);
    return function;
}

/* Builds `id OPERATOR bound(from, to)` from the call's arguments. */
static Expr *compare_with_bound(const FuncExpr *call, StrategyNumber strategy, const char *bound)
{
    List *arguments = copyObject(call->args);
    Expr *id = linitial(arguments);
    Oid type = exprType((Node *)id);
    Oid family = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
    FuncExpr *limit =
        makeFuncExpr(find_bound_function(bound, call->funcid), type, list_delete_first(arguments),
                     InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
    return make_opclause(get_opfamily_member(family, type, type, (int16)strategy), BOOLOID, false,
                         id, (Expr *)limit, InvalidOid, InvalidOid);
}

/* A function in SQL would do as much, but the planner leaves it alone if a bound is a subquery. */
SQL_FUNCTION(created_between_support)
{
    Node *request = (Node *)PG_GETARG_POINTER(0);
    if (!IsA(request, SupportRequestSimplify))
        PG_RETURN_POINTER(NULL);
    const SupportRequestSimplify *simplify = (SupportRequestSimplify *)request;
    const FuncExpr *call = simplify->fcall;

    /* The range evaluates each argument twice. */
    if (contain_volatile_functions((Node *)call->args))
        PG_RETURN_POINTER(NULL);
    Expr *range = make_andclause(
        list_make2(compare_with_bound(call, BTGreaterEqualStrategyNumber, "objectid_between_low"),
                   compare_with_bound(call, BTLessEqualStrategyNumber, "objectid_between_high")));
    PG_RETURN_POINTER(eval_const_expressions(simplify->root, (Node *)range));
}
