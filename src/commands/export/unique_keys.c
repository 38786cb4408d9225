#include "commands/export/unique_keys.h"

#include "commands/export/jsonb.h"
#include "commands/export/values.h"
#include "document/key.h"
#include "document/path.h"
#include "document/text/printer.h"

/* The most that an entry of PostgreSQL's index adds to a field: a header, padding, and an array or
 * a jsonb around it. */
#define FIELD_OVERHEAD 48

/* An array on the way is the result, since MongoDB would index each element. */
static struct value value_at(struct span document, struct span path)
{
    struct value value = document_value(document);
    for (struct path_step step = {.rest = path}; step.rest.data && value.type != BSON_TYPE_ARRAY;) {
        step = path_step(step.rest);
        value =
            value.type == BSON_TYPE_DOCUMENT ? document_get(value.bytes, step.part) : MISSING_VALUE;
    }
    return value;
}

/* Whether SQL finds its JSON equal to another's just where MongoDB finds the values equal. */
static bool compares_alike(struct value value)
{
    switch (value.type) {
    case TYPE_MISSING:
    case BSON_TYPE_NULL:
    case BSON_TYPE_BOOL:
    case BSON_TYPE_INT32:
    case BSON_TYPE_INT64:
    case BSON_TYPE_OID:
    case BSON_TYPE_DATE_TIME:
    case BSON_TYPE_TIMESTAMP:
    case BSON_TYPE_BINARY:
        return true;
    case BSON_TYPE_DOUBLE:
        return jsonb_keeps_double(value_double(value));
    case BSON_TYPE_UTF8:
        return !span_has(value_text(value), '\0');
    default:
        return false;
    }
}

/* SQLite's json_extract gives a boolean as a number, and {"$oid":...} and the like as text. */
static void append_sql_value(struct buffer *out, enum dialect dialect, struct value value)
{
    enum key_class class = key_class_of(value.type);
    if (value.type == BSON_TYPE_BOOL && dialect == DIALECT_SQLITE) {
        struct span number = *value.bytes.data ? SPAN("\1\0\0\0") : SPAN("\0\0\0\0");
        key_append(out, (struct value){BSON_TYPE_INT32, number});
    } else if (class == KEY_NULL || class == KEY_NUMBER || class == KEY_BOOL) {
        key_append(out, value);
    } else {
        buffer_add_byte(out, KEY_STRING);
        if (value.type == BSON_TYPE_UTF8)
            buffer_add_span(out, value_text(value));
        else
            printer_add_value(out, value, SYNTAX_RELAXED);
    }
}

static bool meets(struct unique_checker *checker, const struct unique_condition *condition,
                  struct value value)
{
    if (condition->test == TEST_EXISTS)
        return value.type != TYPE_MISSING;
    if (condition->test != TEST_EQUALS)
        return value.type == (condition->test == TEST_IS_STRING ? BSON_TYPE_UTF8 : BSON_TYPE_OID);
    struct buffer *pair = &checker->key;
    pair->length = 0;
    append_sql_value(pair, checker->cells->style.dialect, value);
    struct span first = {NULL, pair->length};
    append_sql_value(pair, checker->cells->style.dialect, condition->operand);
    first.data = buffer_span(pair).data;
    return span_equal(first, buffer_since(pair, first.length));
}

static bool is_indexed(struct unique_checker *checker, struct export_unique_index *index,
                       struct span document)
{
    FOR_EACH (condition, &index->conditions) {
        struct value value = value_at(document, condition->path);
        if (value.type == BSON_TYPE_ARRAY)
            unique_add_gap(index, GAP_ARRAY);
        else if (condition->test == TEST_EQUALS && !compares_alike(value))
            unique_add_gap(index, GAP_VALUE);
        if (!meets(checker, condition, value))
            return false;
    }
    if (!index->is_sparse)
        return true;
    FOR_EACH (field, &index->fields) {
        if (value_at(document, field->path).type != TYPE_MISSING)
            return true;
    }
    return false;
}

static void append_field(struct unique_checker *checker, struct export_unique_index *index,
                         const struct unique_field *field, struct value value)
{
    if (value.type == BSON_TYPE_ARRAY)
        unique_add_gap(index, GAP_ARRAY);
    else if (!field->column && !compares_alike(value))
        unique_add_gap(index, GAP_VALUE);
    else if (!field->column)
        append_sql_value(&checker->key, checker->cells->style.dialect, value);
    else if (value.type != TYPE_MISSING && !values_means_none(field->column, value))
        cell_append(checker->cells, &checker->key, field->column->type, value);
}

static void make_key(struct unique_checker *checker, struct export_unique_index *index,
                     struct span document)
{
    struct buffer *key = &checker->key;
    key->length = 0;
    FOR_EACH (field, &index->fields) {
        size_t start = key->length;
        append_field(checker, index, field, value_at(document, field->path));
        uint32_t length = (uint32_t)(key->length - start); /* it keeps the fields apart */
        buffer_add(key, &length, sizeof length);
    }
    if (checker->cells->style.dialect == DIALECT_POSTGRESQL &&
        key->length + index->fields.count * FIELD_OVERHEAD > CELL_MAX_INDEXED)
        unique_add_gap(index, GAP_LONG_KEY);
}

bool unique_note_keys(struct unique_checker *checker, struct export_plan *plan, size_t collection,
                      struct span document, struct failure *failure)
{
    const struct export_table *table = &plan->tables.items[collection];
    if (table->first_unique == table->end_unique)
        return true;
    /* Under --doc json, PostgreSQL's expressions still read the whole document as jsonb. */
    struct jsonb_risks risks = {0};
    jsonb_names names = {0};
    if (export_is_for_postgresql(plan) && !plan->options->has_jsonb)
        risks = jsonb_find_risks(document, &names);
    array_free(&names);

    for (size_t i = table->first_unique; i < table->end_unique; i++) {
        struct export_unique_index *index = &plan->uniques.items[i];
        if (index->gaps & GAPS_OF_DEFINITION)
            continue;
        if (risks.has_nul || risks.has_repeated_name)
            unique_add_gap(index, GAP_JSONB);
        if (!is_indexed(checker, index, document))
            continue;
        make_key(checker, index, document);
        if (!keys_note_unique(checker->notes, catalog_count(plan->catalog) + i,
                              buffer_span(&checker->key), failure))
            return false;
    }
    return true;
}
