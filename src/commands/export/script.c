#include "commands/export/script.h"

#include "document/path.h"
#include "document/text/number.h"
#include "exec/record_codec.h"

/* SQLite parses a whole INSERT before it runs it, so a short one stays in the cache. */
#define INSERT_SIZE ((size_t)32 * 1024)

#define NO_TABLE SIZE_MAX

struct sql_script {
    const struct export_plan *plan;
    bool is_postgresql;
    void (*write)(struct span text);
    size_t table;          /* whose COPY or INSERT is open, or NO_TABLE */
    size_t statement_size; /* of the rows in that INSERT */
};

static void put(const struct sql_script *script, const char *text)
{
    script->write(span_of(text));
}

static bool is_no_control(char c)
{
    return (uint8_t)c >= ' ';
}

static void put_name(const struct sql_script *script, struct span name)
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
static void put_with(const struct sql_script *script, const char *pattern, const struct span *names,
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

static void put_type(const struct sql_script *script, enum cell_type type)
{
    put(script, cell_type_name(script->plan->options->style, type));
}

/* ---- Before the rows */

static bool has_ids(const struct export_plan *plan)
{
    bool has_any = false;
    FOR_EACH (table, &plan->tables)
        has_any |= table->is_exported && table->type == CELL_ID;
    FOR_EACH (reference, &plan->references)
        has_any |= reference->type == CELL_ID;
    return has_any;
}

/* A script may be cut anywhere, and psql --single-transaction commits at the end of its input. So
 * the script opens an \if, which makes psql fail there, and a cursor that makes a commit fail. Its
 * last line closes both. The timeouts are found by name, since older servers lack some. */
static const char postgresql_start[] =
    "\\set ON_ERROR_STOP on\n"
    "\\if true\n"
    "SET client_encoding = 'UTF8';\n"
    "BEGIN;\n"
    "DECLARE unfinished CURSOR WITH HOLD FOR SELECT concat('the script is cut short')::integer;\n"
    "SELECT count(set_config(name, '0', true)) AS timeouts FROM pg_settings WHERE name IN (\n"
    "  'statement_timeout', 'lock_timeout', 'transaction_timeout',\n"
    "  'idle_in_transaction_session_timeout') \\gset\n"
    "SET LOCAL client_min_messages = warning;\n";
static const char postgresql_end[] = "\\endif \\\\ CLOSE unfinished; COMMIT;\n";

/* It takes an id's digits, or what ->> makes of an ObjectId in a document. */
static const char uuid_function[] =
    "CREATE OR REPLACE FUNCTION uuid_from_objectid(id text) RETURNS uuid\n"
    "LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $function$\n"
    "  SELECT (lpad(to_hex(('x' || left(hex, 8))::bit(32)::bigint * 1000), 12, '0')\n"
    "    || '7' || substr(hex, 9, 3)\n"
    "    || to_hex((B'10' || ('x' || right(hex, 13))::bit(52) || B'0000000000')::bit(64)::bigint"
    "\n   ))::uuid\n"
    "  FROM substring(id, '^(?:[{]\"[$]oid\": ?\")?([0-9a-fA-F]{24})(?:\"[}])?$') AS hex\n"
    "$function$;\n";

static void begin(const struct sql_script *script)
{
    if (!script->is_postgresql) {
        put(script, ".bail on\nPRAGMA foreign_keys = OFF;\nBEGIN IMMEDIATE;\n");
        return;
    }
    put(script, postgresql_start);
    if (script->plan->options->style.has_uuids)
        put(script, uuid_function);
    else if (has_ids(script->plan))
        put(script, "CREATE EXTENSION IF NOT EXISTS objectid;\n");
}

static void start_table(const struct sql_script *script, struct span name, enum cell_type type)
{
    PUT(script, "CREATE TABLE @ (\n  \"_id\" ", name);
    put_type(script, type);
    put(script, " NOT NULL");
}

static void put_target(const struct sql_script *script, const struct export_reference *reference)
{
    PUT(script, " REFERENCES @ (@)", script->plan->tables.items[reference->target].name,
        reference->target_column ? reference->target_column->name : SPAN("_id"));
}

static void declare_reference(const struct sql_script *script, struct span name,
                              const struct export_reference *reference)
{
    PUT(script, ",\n  @ ", name);
    put_type(script, reference->type);
    if (!script->is_postgresql && reference->gap == KEY_GAP_NONE)
        put_target(script, reference);
}

static void create_tables(const struct sql_script *script, const struct export_table *table)
{
    const struct export_plan *plan = script->plan;
    start_table(script, table->name, table->type);
    put(script, script->is_postgresql ? "" : " PRIMARY KEY");
    FOR_EACH (reference, &table->references) {
        if (!reference->is_table)
            declare_reference(script, reference->name, reference);
    }
    put(script, ",\n  \"doc\" ");
    if (script->is_postgresql)
        put(script, plan->options->has_jsonb ? "jsonb NOT NULL\n);\n" : "json NOT NULL\n);\n");
    else
        put(script, "TEXT NOT NULL\n);\n");

    FOR_EACH (reference, &table->references) {
        if (!reference->is_table)
            continue;
        start_table(script, reference->name, table->type);
        if (!script->is_postgresql)
            PUT(script, " REFERENCES @ (\"_id\") ON DELETE CASCADE", table->name);
        put(script, ",\n  \"position\" integer NOT NULL");
        declare_reference(script, SPAN("ref"), reference);
        put(script, script->is_postgresql
                        ? "\n);\n"
                        : ",\n  PRIMARY KEY (\"_id\", \"position\")\n) WITHOUT ROWID;\n");
    }
}

/* ---- The rows */

static void close_rows(struct sql_script *script)
{
    if (script->table != NO_TABLE)
        put(script, script->is_postgresql ? "\\.\n" : ";\n");
    script->table = NO_TABLE;
}

static void open_rows(struct sql_script *script, size_t table)
{
    const struct export_plan *plan = script->plan;
    size_t first_reference = plan->tables.count;
    close_rows(script);
    PUT(script, script->is_postgresql ? "COPY @ FROM stdin;\n" : "INSERT INTO @ VALUES\n",
        table < first_reference ? plan->tables.items[table].name
                                : plan->references.items[table - first_reference].name);
    script->table = table;
    script->statement_size = 0;
}

static void put_inserts(struct sql_script *script, size_t table, struct span rows)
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

static bool put_rows(struct sql_script *script, struct failure *failure)
{
    struct span key;
    struct span value;
    struct buffer scratch = {0};
    enum step step;
    while ((step = sorter_next(script->plan->rows, &key, &value, failure)) == STEP_OK) {
        struct held_rows held;
        memcpy(&held, value.data, sizeof held);
        struct span rows = {
            spool_read(&script->plan->texts, held.room, held.length, &scratch, failure),
            held.length};
        if (!rows.data)
            break;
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
    buffer_free(&scratch);
    return step == STEP_END;
}

/* ---- After the rows */

static bool is_unique_key(const struct export_reference *reference)
{
    return reference->is_key && !reference->has_repeats;
}

static void finish_reference(const struct sql_script *script,
                             const struct export_reference *reference)
{
    const struct export_table *tables = script->plan->tables.items;
    struct span table = reference->is_table ? reference->name : tables[reference->collection].name;
    struct span column = reference->is_table ? SPAN("ref") : reference->name;
    if (script->is_postgresql && reference->is_table) {
        PUT(script, "ALTER TABLE @ ADD CONSTRAINT @ PRIMARY KEY (\"_id\", \"position\");\n", table,
            reference->key_name);
        PUT(script,
            "ALTER TABLE @ ADD CONSTRAINT @ FOREIGN KEY (\"_id\") REFERENCES @ (\"_id\") "
            "ON DELETE CASCADE;\n",
            table, reference->owner_constraint_name, tables[reference->collection].name);
    }
    if (!is_unique_key(reference))
        PUT(script, "CREATE INDEX @ ON @ (@);\n", reference->index_name, table, column);
    if (!script->is_postgresql || reference->gap != KEY_GAP_NONE)
        return;
    PUT(script, "ALTER TABLE @ ADD CONSTRAINT @ FOREIGN KEY (@)", table, reference->constraint_name,
        column);
    put_target(script, reference);
    put(script, reference->dangling > 0 ? " NOT VALID;\n" : ";\n");
}

/* ---- Unique indexes. unique_keys.c has checked the rows by the same rules. */

/* For within a literal. The text has no backslash. */
static void put_quoted(const struct sql_script *script, struct span text)
{
    for (const char *at = text.data; at < span_end(text); at++)
        script->write(*at == '\'' ? SPAN("''") : (struct span){at, 1});
}

/* The JSON at the path, or with `wrapper` the text in that member of it. For SQLite, these are the
 * arguments of one of its functions. */
static void put_path(const struct sql_script *script, struct span path, const char *wrapper)
{
    bool is_postgresql = script->is_postgresql;
    put(script,
        is_postgresql && !script->plan->options->has_jsonb ? "(\"doc\"::jsonb" : "(\"doc\"");
    put(script, is_postgresql ? "" : ", '$");
    for (struct path_step step = {.rest = path}; step.rest.data;) {
        step = path_step(step.rest);
        put(script, is_postgresql ? " -> '" : ".\"");
        put_quoted(script, step.part);
        put(script, is_postgresql ? "'" : "\"");
    }
    if (wrapper) {
        put(script, is_postgresql ? " ->> '" : ".");
        put(script, wrapper);
    }
    put(script, wrapper || !is_postgresql ? "')" : ")");
}

/* As in MongoDB, a long equals an int, and a missing field equals null, which equals itself. */
static void put_value_at(const struct sql_script *script, struct span path)
{
    put(script, script->is_postgresql ? "coalesce(" : "coalesce(CAST(json_extract");
    put_path(script, path, "$numberLong");
    put(script, script->is_postgresql ? "::jsonb, " : " AS INTEGER), json_extract");
    put_path(script, path, NULL);
    put(script, script->is_postgresql ? ", 'null')" : ", x'')");
}

static void put_operand(const struct sql_script *script, struct value operand)
{
    char digits[DOUBLE_TEXT_SIZE];
    put(script, script->is_postgresql ? "'" : "");
    if (operand.type == BSON_TYPE_NULL) {
        put(script, script->is_postgresql ? "null" : "x''");
    } else if (operand.type == BSON_TYPE_BOOL) {
        static const char *const truths[][2] = {{"0", "1"}, {"false", "true"}};
        put(script, truths[script->is_postgresql][*operand.bytes.data != 0]);
    } else if (operand.type == BSON_TYPE_UTF8) {
        put(script, script->is_postgresql ? "\"" : "'");
        put_quoted(script, value_text(operand));
        put(script, script->is_postgresql ? "\"" : "'");
    } else {
        script->write((struct span){digits, number_format_integer(digits, value_integer(operand))});
    }
    put(script, script->is_postgresql ? "'" : "");
}

static void put_condition(const struct sql_script *script, struct unique_condition condition)
{
    if (condition.test == TEST_EQUALS) {
        put_value_at(script, condition.path);
        put(script, " = ");
        put_operand(script, condition.operand);
    } else if (condition.test == TEST_IS_STRING) {
        put(script, script->is_postgresql ? "jsonb_typeof" : "json_type");
        put_path(script, condition.path, NULL);
        put(script, script->is_postgresql ? " = 'string'" : " = 'text'");
    } else {
        put(script, script->is_postgresql ? "" : "json_type");
        put_path(script, condition.path, condition.test == TEST_IS_OBJECTID ? "$oid" : NULL);
        put(script, " IS NOT NULL");
    }
}

/* No server takes an index that is both partial and sparse, but a file may hold one. */
static void put_where(const struct sql_script *script, const struct export_unique_index *index)
{
    const char *lead = "\n  WHERE ";
    FOR_EACH (condition, &index->conditions) {
        put(script, lead);
        put_condition(script, *condition);
        lead = " AND ";
    }
    if (!index->is_sparse)
        return;
    put(script, lead);
    FOR_EACH (field, &index->fields) {
        put(script, field == index->fields.items ? "(" : " OR ");
        if (field->column)
            PUT(script, "@ IS NOT NULL OR ", field->column->name);
        put_condition(script, (struct unique_condition){.path = field->path, .test = TEST_EXISTS});
    }
    put(script, ")");
}

static void create_unique_index(const struct sql_script *script,
                                const struct export_unique_index *index)
{
    PUT(script, "CREATE UNIQUE INDEX @ ON @ (", index->sql_name,
        script->plan->tables.items[index->collection].name);
    FOR_EACH (field, &index->fields) {
        put(script, field == index->fields.items ? "\n  " : ",\n  ");
        if (field->column) /* in these forms, NULL equals NULL */
            PUT(script, script->is_postgresql ? "(ARRAY[@])" : "ifnull(@, '')",
                field->column->name);
        else
            put_value_at(script, field->path);
    }
    put(script, ")");
    put_where(script, index);
    put(script, ";\n");
}

/* ---- The whole */

bool export_write(struct export_plan *plan, void (*write)(struct span text),
                  struct failure *failure)
{
    struct sql_script script = {plan, export_is_for_postgresql(plan), write, NO_TABLE, 0};
    begin(&script);
    FOR_EACH (table, &plan->tables) {
        if (table->is_exported)
            create_tables(&script, table);
    }
    if (!put_rows(&script, failure))
        return false;
    FOR_EACH (table, &plan->tables) {
        if (table->is_exported && script.is_postgresql)
            PUT(&script, "ALTER TABLE @ ADD CONSTRAINT @ PRIMARY KEY (\"_id\");\n", table->name,
                table->key_name);
    }
    FOR_EACH (reference, &plan->references) {
        if (is_unique_key(reference))
            PUT(&script, "CREATE UNIQUE INDEX @ ON @ (@);\n", reference->index_name,
                plan->tables.items[reference->collection].name, reference->name);
    }
    FOR_EACH (reference, &plan->references)
        finish_reference(&script, reference);
    FOR_EACH (index, &plan->uniques) {
        if (index->gaps == 0)
            create_unique_index(&script, index);
    }
    put(&script, script.is_postgresql ? postgresql_end : "COMMIT;\n");
    return true;
}
