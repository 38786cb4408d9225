/* Tables, indexes and constraints share one space of names, and each table's columns have another.
 * Users' names that can stay as they are go first, so that no changed name takes their place. */
#include "base/utf8.h"
#include "commands/export/steps.h"

#define POSTGRESQL_NAME_SIZE 63

/* Scopes in the plan's names. Those of each collection's columns follow. */
enum { SCOPE_SPELLINGS, SCOPE_RELATIONS, SCOPE_COLUMNS };

struct namer {
    struct export_plan *plan;
    struct buffer wanted;
    struct buffer name;
    struct buffer folded;
    struct buffer clashes; /* of size_t: how often each name was wanted again */
    bool has_failed;
};

/* Takes the name, unless one that is equal but for case is taken. `number` becomes that one's. */
static bool take(struct namer *namer, size_t scope, struct span name, size_t *number)
{
    struct names *names = &namer->plan->names;
    namer->folded.length = 0;
    for (const char *at = name.data; at < span_end(name); at++)
        buffer_add_byte(&namer->folded, ascii_is_letter(*at) ? *at | 0x20 : *at);
    size_t count = names_count(names);
    *number = names_add(names, scope, buffer_span(&namer->folded));
    namer->has_failed |= *number == NO_NAME || namer->folded.failed;
    return namer->has_failed || *number == count;
}

static void reserve(struct namer *namer, size_t scope, const char *name)
{
    size_t number;
    take(namer, scope, span_of(name), &number);
}

static bool has_reserved_start(const struct namer *namer, struct span name)
{
    const char *start = export_is_for_postgresql(namer->plan) ? "pg_" : "sqlite_";
    return name.length >= strlen(start) &&
           span_is_any_case((struct span){name.data, strlen(start)}, start);
}

/* Makes `name` from `wanted` and the suffix, in a form that the database and its shell keep. */
static void spell(struct namer *namer, size_t scope, const char *suffix)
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
    namer->has_failed |= namer->wanted.failed || namer->name.failed;
    if (namer->has_failed || scope != SCOPE_RELATIONS ||
        !has_reserved_start(namer, buffer_span(&namer->name)))
        return;
    buffer_add_byte(&namer->wanted, '_');
    memmove(namer->wanted.data + 1, namer->wanted.data, namer->wanted.length - 1);
    *namer->wanted.data = '_';
    spell(namer, scope, suffix);
}

static struct span keep_name(struct namer *namer)
{
    size_t number = names_add(&namer->plan->names, SCOPE_SPELLINGS, buffer_span(&namer->name));
    namer->has_failed |= number == NO_NAME;
    return number == NO_NAME ? SPAN("") : names_at(&namer->plan->names, number)->text;
}

/* Takes the nearest name to `wanted` that is free, and returns whether a number had to be added. */
static bool take_nearest(struct namer *namer, size_t scope, const char *ending, struct span *name)
{
    size_t first;
    spell(namer, scope, ending);
    bool is_taken = !take(namer, scope, buffer_span(&namer->name), &first);
    if (is_taken && first >= BUFFER_COUNT(namer->clashes, size_t))
        buffer_add_zeros(&namer->clashes, (first + 1) * sizeof(size_t) - namer->clashes.length);
    namer->has_failed |= namer->clashes.failed;
    for (bool is_free = !is_taken; !is_free && !namer->has_failed;) {
        char suffix[sizeof "_fkey_18446744073709551615"];
        size_t number = ++BUFFER_ITEMS(namer->clashes, size_t)[first] + 1;
        snprintf(suffix, sizeof suffix, "%s_%zu", ending, number);
        spell(namer, scope, suffix);
        is_free = take(namer, scope, buffer_span(&namer->name), &number);
    }
    *name = keep_name(namer);
    return is_taken;
}

static void want(struct namer *namer, struct span first, const char *joint, struct span second)
{
    namer->wanted.length = 0;
    buffer_add_span(&namer->wanted, first);
    buffer_add_string(&namer->wanted, joint);
    buffer_add_span(&namer->wanted, second);
}

static void name_after_user(struct namer *namer, struct export_renaming named, bool may_change,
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
        buffer_add(&namer->plan->renamings, &named, sizeof named);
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

static void name_tables_and_columns(struct namer *namer, bool may_change)
{
    struct export_plan *plan = namer->plan;
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        struct export_renaming named = {.what = NAMED_TABLE, .collection = i};
        if (plan->tables[i].is_exported)
            name_after_user(namer, named, may_change, &plan->tables[i].name);
    }
    for (struct export_link *link = plan->links; link < plan->links + plan->link_count; link++) {
        struct export_renaming named = {.what = link->is_table ? NAMED_TABLE : NAMED_COLUMN,
                                        .collection = link->row->collection,
                                        .path = link->row->path};
        name_after_user(namer, named, may_change, &link->name);
    }
}

static struct span name_key(struct namer *namer, struct span table, size_t collection,
                            const char *path)
{
    struct export_renaming named = {.what = NAMED_KEY, .collection = collection, .path = path};
    if (!export_is_for_postgresql(namer->plan))
        return SPAN("");
    want(namer, table, "", SPAN(""));
    if (take_nearest(namer, SCOPE_RELATIONS, "_pkey", &named.name))
        buffer_add(&namer->plan->renamings, &named, sizeof named);
    return named.name;
}

static void name_keys_and_indexes(struct namer *namer)
{
    struct export_plan *plan = namer->plan;
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        if (plan->tables[i].is_exported)
            plan->tables[i].key_name = name_key(namer, plan->tables[i].name, i, NULL);
    }
    for (struct export_link *link = plan->links; link < plan->links + plan->link_count; link++) {
        if (link->is_table) {
            link->key_name = name_key(namer, link->name, link->row->collection, link->row->path);
            want(namer, link->name, "_", SPAN("_id"));
            take_nearest(namer, SCOPE_RELATIONS, "_fkey", &link->owner_constraint_name);
            want(namer, link->name, "_", SPAN("ref"));
        } else {
            want(namer, plan->tables[link->row->collection].name, "_", link->name);
        }
        take_nearest(namer, SCOPE_RELATIONS, "_idx", &link->index_name);
        take_nearest(namer, SCOPE_RELATIONS, "_fkey", &link->constraint_name);
    }
}

static void name_unique_index(struct namer *namer, struct unique_index *index)
{
    want(namer, namer->plan->tables[index->collection].name, "", SPAN(""));
    for (size_t i = 0; i < unique_field_count(index); i++) {
        buffer_add_byte(&namer->wanted, '_');
        buffer_add_span(&namer->wanted, unique_field_at(index, i)->path);
    }
    take_nearest(namer, SCOPE_RELATIONS, "_key", &index->sql_name);
}

static void reserve_names(struct namer *namer)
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

bool sql_names_choose(struct export_plan *plan, struct failure *failure)
{
    struct namer namer = {.plan = plan};
    reserve_names(&namer);
    name_tables_and_columns(&namer, false);
    name_tables_and_columns(&namer, true);
    name_keys_and_indexes(&namer);
    for (size_t i = 0; i < export_unique_count(plan); i++)
        name_unique_index(&namer, export_unique_at(plan, i));
    buffer_free(&namer.wanted);
    buffer_free(&namer.name);
    buffer_free(&namer.folded);
    buffer_free(&namer.clashes);
    if (namer.has_failed)
        return failure_memory(failure);
    return buffer_check(&plan->renamings, failure);
}
