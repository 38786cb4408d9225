/* The statements: every table, then the rows, and then what is quicker to build afterwards. */
#include "grouping/sorter.h"
#include "jobs/export/steps.h"
#include "jobs/record.h"

/* SQLite parses a whole INSERT before it runs it, so a short one stays in the cache. */
#define INSERT_SIZE ((size_t)32 * 1024)

struct script {
    const struct export_plan *plan;
    bool is_postgresql;
    void (*write)(struct span text);
    size_t table;          /* whose COPY or INSERT is open, or EXPORT_NONE */
    size_t statement_size; /* of the rows in that INSERT */
};

static void put(const struct script *script, const char *text)
{
    script->write(span_of(text));
}

static bool is_no_control(char c)
{
    return (uint8_t)c >= ' ';
}

static void put_name(const struct script *script, struct span name)
{
    bool has_escapes = script->is_postgresql && span_run(name, is_no_control) < name.length;
    put(script, has_escapes ? "U&\"" : "\"");
    for (const char *at = name.data; at < span_end(name); at++) {
        char text[sizeof "\\0000"] = {*at, *at == '"' ? '"' : '\0'};
        if (has_escapes && (!is_no_control(*at) || *at == '\\'))
            snprintf(text, sizeof text, "\\%04x", (uint8_t)*at);
        put(script, text);
    }
    put(script, "\"");
}

/* Writes the pattern, with the next of the names, quoted, for each @. */
static void put_with(const struct script *script, const char *pattern, const struct span *names,
                     size_t name_count)
{
    for (size_t i = 0; i < name_count; i++) {
        size_t length = strcspn(pattern, "@");
        script->write((struct span){pattern, length});
        put_name(script, names[i]);
        pattern += length + 1;
    }
    put(script, pattern);
}

#define NAMES(...) ((struct span[]){__VA_ARGS__})
#define PUT(script, pattern, ...)                                                                  \
    put_with((script), (pattern), NAMES(__VA_ARGS__), COUNT_OF(NAMES(__VA_ARGS__)))

static void put_type(const struct script *script, enum cell_type type)
{
    put(script, cell_type_name(script->plan->options->style, type));
}

/* ---- Before the rows */

static bool has_objectids(const struct export_plan *plan)
{
    bool has_ids = false;
    for (size_t i = 0; i < catalog_count(plan->catalog); i++)
        has_ids |= plan->tables[i].is_exported && plan->tables[i].type == CELL_ID;
    for (size_t i = 0; i < plan->link_count; i++)
        has_ids |= plan->links[i].type == CELL_ID;
    return has_ids && !plan->options->style.has_uuids;
}

static void begin(const struct script *script)
{
    if (!script->is_postgresql) {
        put(script, ".bail on\nPRAGMA foreign_keys = OFF;\nBEGIN IMMEDIATE;\n");
        return;
    }
    put(script, "\\set ON_ERROR_STOP on\n"
                "SET client_encoding = 'UTF8';\n"
                "BEGIN;\n"
                "SET LOCAL statement_timeout = 0;\n"
                "SET LOCAL idle_in_transaction_session_timeout = 0;\n"
                "SET LOCAL client_min_messages = warning;\n");
    if (has_objectids(script->plan))
        put(script, "CREATE EXTENSION IF NOT EXISTS objectid;\n");
}

static void start_table(const struct script *script, struct span name, enum cell_type type)
{
    PUT(script, "CREATE TABLE @ (\n  \"_id\" ", name);
    put_type(script, type);
    put(script, " NOT NULL");
}

static void declare_link(const struct script *script, struct span name,
                         const struct export_link *link)
{
    PUT(script, ",\n  @ ", name);
    put_type(script, link->type);
    if (!script->is_postgresql && link->target != EXPORT_NONE)
        PUT(script, " REFERENCES @ (\"_id\")", script->plan->tables[link->target].name);
}

static void create_tables(const struct script *script, const struct export_table *table)
{
    const struct export_plan *plan = script->plan;
    start_table(script, table->name, table->type);
    put(script, script->is_postgresql ? "" : " PRIMARY KEY");
    for (size_t i = table->first_link; i < table->end_link; i++) {
        if (!plan->links[i].is_table)
            declare_link(script, plan->links[i].name, &plan->links[i]);
    }
    put(script, ",\n  \"doc\" ");
    if (script->is_postgresql)
        put(script, plan->options->has_jsonb ? "jsonb NOT NULL\n);\n" : "json NOT NULL\n);\n");
    else
        put(script, "TEXT NOT NULL\n);\n");

    for (size_t i = table->first_link; i < table->end_link; i++) {
        if (!plan->links[i].is_table)
            continue;
        start_table(script, plan->links[i].name, table->type);
        put(script, ",\n  \"position\" integer NOT NULL");
        declare_link(script, SPAN("ref"), &plan->links[i]);
        put(script, script->is_postgresql
                        ? "\n);\n"
                        : ",\n  PRIMARY KEY (\"_id\", \"position\")\n) WITHOUT ROWID;\n");
    }
}

/* ---- The rows */

static void close_rows(struct script *script)
{
    if (script->table != EXPORT_NONE)
        put(script, script->is_postgresql ? "\\.\n" : ";\n");
    script->table = EXPORT_NONE;
}

static void open_rows(struct script *script, size_t table)
{
    const struct export_plan *plan = script->plan;
    size_t first_link = export_number_of_link(plan, 0);
    close_rows(script);
    PUT(script, script->is_postgresql ? "COPY @ FROM stdin;\n" : "INSERT INTO @ VALUES\n",
        table < first_link ? plan->tables[table].name : plan->links[table - first_link].name);
    script->table = table;
    script->statement_size = 0;
}

static void put_inserts(struct script *script, size_t table, struct span rows)
{
    for (const char *end; (end = memchr(rows.data, '\n', rows.length));) {
        if (table != script->table || script->statement_size >= INSERT_SIZE)
            open_rows(script, table);
        struct span row = span_between(rows.data, end);
        put(script, script->statement_size > 0 ? ",\n(" : "(");
        script->write(row);
        put(script, ")");
        script->statement_size += row.length;
        rows = span_after(rows, row.length + 1);
    }
}

static bool put_rows(struct script *script, struct failure *failure)
{
    struct span key;
    struct span rows;
    enum step step;
    while ((step = sorter_next(script->plan->rows, &key, &rows, failure)) == STEP_OK) {
        size_t table = record_take_number(&key, EXPORT_NUMBER_SIZE);
        if (!script->is_postgresql) {
            put_inserts(script, table, rows);
            continue;
        }
        if (table != script->table)
            open_rows(script, table);
        script->write(rows);
    }
    close_rows(script);
    return step == STEP_END;
}

/* ---- After the rows */

static void finish_link(const struct script *script, const struct export_link *link)
{
    const struct export_table *tables = script->plan->tables;
    struct span table = link->is_table ? link->name : tables[link->row->collection].name;
    struct span column = link->is_table ? SPAN("ref") : link->name;
    if (script->is_postgresql && link->is_table)
        PUT(script, "ALTER TABLE @ ADD CONSTRAINT @ PRIMARY KEY (\"_id\", \"position\");\n", table,
            link->key_name);
    PUT(script, "CREATE INDEX @ ON @ (@);\n", link->index_name, table, column);
    if (!script->is_postgresql || link->target == EXPORT_NONE)
        return;
    PUT(script, "ALTER TABLE @ ADD CONSTRAINT @ FOREIGN KEY (@) REFERENCES @ (\"_id\")", table,
        link->constraint_name, column, tables[link->target].name);
    put(script, link->dangling > 0 ? " NOT VALID;\n" : ";\n");
}

bool export_write(struct export_plan *plan, void (*write)(struct span text),
                  struct failure *failure)
{
    struct script script = {plan, export_is_for_postgresql(plan), write, EXPORT_NONE, 0};
    const struct export_table *end = plan->tables + catalog_count(plan->catalog);
    begin(&script);
    for (const struct export_table *table = plan->tables; table < end; table++) {
        if (table->is_exported)
            create_tables(&script, table);
    }
    if (!put_rows(&script, failure)) {
        put(&script, "ROLLBACK;\n"); /* psql --single-transaction would commit at the end */
        return false;
    }
    for (const struct export_table *table = plan->tables; table < end; table++) {
        if (table->is_exported && script.is_postgresql)
            PUT(&script, "ALTER TABLE @ ADD CONSTRAINT @ PRIMARY KEY (\"_id\");\n", table->name,
                table->key_name);
    }
    for (size_t i = 0; i < plan->link_count; i++)
        finish_link(&script, &plan->links[i]);
    put(&script, "COMMIT;\n");
    return true;
}
