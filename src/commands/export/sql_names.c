/* Tables, indexes and constraints share one space of names, and each table's columns have another.
 * Users' names that can stay as they are go first, so that no changed name takes their place. */
#include "commands/export/sql_names.h"

#include "base/utf8.h"

#define POSTGRESQL_NAME_SIZE 63

/* Scopes in the plan's names. Those of each collection's columns follow. */
enum { SCOPE_SPELLINGS, SCOPE_RELATIONS, SCOPE_COLUMNS };

struct sql_namer {
    struct export_plan *plan;
    struct buffer wanted;
    struct buffer name;
    struct buffer folded;
    size_array clashes; /* how often each name was wanted again */
};

/* Takes the name, unless one that is equal but for case is taken. `number` becomes that one's. */
static bool take(struct sql_namer *namer, size_t scope, struct span name, size_t *number)
{
    struct names *names = &namer->plan->names;
    namer->folded.length = 0;
    for (const char *at = name.data; at < span_end(name); at++)
        buffer_add_byte(&namer->folded, ascii_is_letter(*at) ? *at | 0x20 : *at);
    size_t count = names_count(names);
    *number = names_add(names, scope, buffer_span(&namer->folded));
    return *number == count;
}

static void reserve(struct sql_namer *namer, size_t scope, const char *name)
{
    size_t number;
    take(namer, scope, span_of(name), &number);
}

static bool has_reserved_start(const struct sql_namer *namer, struct span name)
{
    const char *start = export_is_for_postgresql(namer->plan) ? "pg_" : "sqlite_";
    return name.length >= strlen(start) &&
           span_is_any_case((struct span){name.data, strlen(start)}, start);
}

/* Makes `name` from `wanted` and the suffix, in a form that the database and its shell keep. */
static void spell(struct sql_namer *namer, size_t scope, const char *suffix)
{
    bool is_sqlite = !export_is_for_postgresql(namer->plan);
    size_t room = is_sqlite ? SIZE_MAX : POSTGRESQL_NAME_SIZE - strlen(suffix);
    struct span rest = buffer_span(&namer->wanted);
    namer->name.length = 0;
    while (rest.length > 0) {
        uint32_t code_point;
        size_t length = utf8_decode(&code_point, rest);
        bool is_lost = length == 0 || (is_sqlite && span_starts_with(rest, "\r\n"));
        struct span character = is_lost ? SPAN("_") : (struct span){rest.data, length};
        if (namer->name.length + character.length > room)
            break;
        buffer_add_span(&namer->name, character);
        rest = span_after(rest, character.length);
    }
    buffer_add_string(&namer->name, namer->name.length == 0 && !*suffix ? "_" : suffix);
    if (scope != SCOPE_RELATIONS || !has_reserved_start(namer, buffer_span(&namer->name)))
        return;
    buffer_add_byte(&namer->wanted, '_');
    memmove(namer->wanted.data + 1, namer->wanted.data, namer->wanted.length - 1);
    *namer->wanted.data = '_';
    spell(namer, scope, suffix);
}

static struct span keep_name(struct sql_namer *namer)
{
    size_t number = names_add(&namer->plan->names, SCOPE_SPELLINGS, buffer_span(&namer->name));
    return names_at(&namer->plan->names, number)->text;
}

/* Takes the nearest name to `wanted` that is free, and returns whether a number had to be added. */
static bool take_nearest(struct sql_namer *namer, size_t scope, const char *ending,
                         struct span *name)
{
    size_t first;
    spell(namer, scope, ending);
    bool is_taken = !take(namer, scope, buffer_span(&namer->name), &first);
    array_pad(&namer->clashes, first + 1);
    for (bool is_free = !is_taken; !is_free;) {
        char suffix[sizeof "_fkey_18446744073709551615"];
        size_t number = ++namer->clashes.items[first] + 1;
        snprintf(suffix, sizeof suffix, "%s_%zu", ending, number);
        spell(namer, scope, suffix);
        is_free = take(namer, scope, buffer_span(&namer->name), &number);
    }
    *name = keep_name(namer);
    return is_taken;
}

static void want(struct sql_namer *namer, struct span first, const char *joint, struct span second)
{
    namer->wanted.length = 0;
    buffer_add_span(&namer->wanted, first);
    buffer_add_string(&namer->wanted, joint);
    buffer_add_span(&namer->wanted, second);
}

static void name_after_user(struct sql_namer *namer, struct export_renaming named, bool may_change,
                            struct span *name)
{
    if (name->data)
        return;
    bool is_column = named.what == NAMED_COLUMN;
    const char *collection =
        catalog_at(namer->plan->catalog, named.collection)->collection->name.name;
    want(namer, span_of(is_column ? "" : collection), named.path && !is_column ? "." : "",
         span_of(named.path ? named.path : ""));
    size_t scope = is_column ? SCOPE_COLUMNS + named.collection : SCOPE_RELATIONS;
    if (may_change) {
        take_nearest(namer, scope, "", name);
        named.name = *name;
        array_push(&namer->plan->renamings, named);
        return;
    }
    size_t length = namer->wanted.length;
    size_t number;
    spell(namer, scope, "");
    struct span spelt = buffer_span(&namer->name);
    if (spelt.length == length && span_equal(spelt, buffer_span(&namer->wanted)) &&
        take(namer, scope, spelt, &number))
        *name = keep_name(namer);
}

static void name_tables_and_columns(struct sql_namer *namer, bool may_change)
{
    struct export_plan *plan = namer->plan;
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        struct export_renaming named = {.what = NAMED_TABLE, .collection = i};
        if (plan->tables.items[i].is_exported)
            name_after_user(namer, named, may_change, &plan->tables.items[i].name);
    }
    FOR_EACH (reference, &plan->references) {
        struct export_renaming named = {.what = reference->is_table ? NAMED_TABLE : NAMED_COLUMN,
                                        .collection = reference->collection,
                                        .path = reference->text};
        name_after_user(namer, named, may_change, &reference->name);
    }
}

static struct span name_key(struct sql_namer *namer, struct span table, size_t collection,
                            const char *path)
{
    struct export_renaming named = {.what = NAMED_KEY, .collection = collection, .path = path};
    if (!export_is_for_postgresql(namer->plan))
        return SPAN("");
    want(namer, table, "", SPAN(""));
    if (take_nearest(namer, SCOPE_RELATIONS, "_pkey", &named.name))
        array_push(&namer->plan->renamings, named);
    return named.name;
}

static void name_keys_and_indexes(struct sql_namer *namer)
{
    struct export_plan *plan = namer->plan;
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        if (plan->tables.items[i].is_exported)
            plan->tables.items[i].key_name = name_key(namer, plan->tables.items[i].name, i, NULL);
    }
    FOR_EACH (reference, &plan->references) {
        if (reference->is_table) {
            reference->key_name =
                name_key(namer, reference->name, reference->collection, reference->text);
            want(namer, reference->name, "_", SPAN("_id"));
            take_nearest(namer, SCOPE_RELATIONS, "_fkey", &reference->owner_constraint_name);
            want(namer, reference->name, "_", SPAN("ref"));
        } else {
            want(namer, plan->tables.items[reference->collection].name, "_", reference->name);
        }
        take_nearest(namer, SCOPE_RELATIONS, "_idx", &reference->index_name);
        take_nearest(namer, SCOPE_RELATIONS, "_fkey", &reference->constraint_name);
    }
}

static void name_unique_index(struct sql_namer *namer, struct export_unique_index *index)
{
    want(namer, namer->plan->tables.items[index->collection].name, "", SPAN(""));
    FOR_EACH (field, &index->fields) {
        buffer_add_byte(&namer->wanted, '_');
        buffer_add_span(&namer->wanted, field->path);
    }
    take_nearest(namer, SCOPE_RELATIONS, "_key", &index->sql_name);
}

static void reserve_names(struct sql_namer *namer)
{
    static const char *const system_columns[] = {"tableoid", "xmin", "cmin",
                                                 "xmax",     "cmax", "ctid"};
    const struct export_plan *plan = namer->plan;
    bool is_postgresql = export_is_for_postgresql(plan);
    if (is_postgresql) /* a table is also a type */
        reserve(namer, SCOPE_RELATIONS, "objectid");
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        reserve(namer, SCOPE_COLUMNS + i, "_id");
        reserve(namer, SCOPE_COLUMNS + i, "doc");
        for (size_t c = 0; is_postgresql && c < COUNT_OF(system_columns); c++)
            reserve(namer, SCOPE_COLUMNS + i, system_columns[c]);
    }
}

void sql_names_choose(struct export_plan *plan)
{
    struct sql_namer namer = {.plan = plan};
    reserve_names(&namer);
    name_tables_and_columns(&namer, false);
    name_tables_and_columns(&namer, true);
    name_keys_and_indexes(&namer);
    FOR_EACH (index, &plan->uniques)
        name_unique_index(&namer, index);
    buffer_free(&namer.wanted);
    buffer_free(&namer.name);
    buffer_free(&namer.folded);
    array_free(&namer.clashes);
}
