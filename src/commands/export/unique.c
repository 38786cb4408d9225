#include "commands/export/unique.h"

#include "commands/export/numeral.h"
#include "database/collection_options.h"
#include "document/key.h"
#include "document/path.h"
#include "document/text/printer.h"

/* Whether JSON spells the text as it is. SQLite seeks a field by that spelling, and its paths have
 * no escapes. */
static bool is_plain(struct span text)
{
    struct buffer json = {0};
    printer_add_json_string(&json, text);
    bool is_unchanged = json.length == text.length + strlen("\"\"");
    buffer_free(&json);
    return is_unchanged;
}

static bool is_number(struct value value)
{
    return key_class_of(value.type) == KEY_NUMBER;
}

static bool is_word(struct value value, const char *word)
{
    return value.type == BSON_TYPE_UTF8 && span_is(value_text(value), word);
}

static void add_condition(struct export_unique_index *index, struct span path,
                          struct span operator_name, struct value operand)
{
    struct unique_condition condition = {path, TEST_EQUALS, operand};
    bool is_literal = operand.type == BSON_TYPE_NULL || operand.type == BSON_TYPE_BOOL ||
                      value_is_integer(operand) ||
                      (operand.type == BSON_TYPE_UTF8 && is_plain(value_text(operand)));
    if (span_is(operator_name, "$exists") && collection_flag_is_on(operand))
        condition.test = TEST_EXISTS;
    else if (span_is(operator_name, "$type") && is_word(operand, "string"))
        condition.test = TEST_IS_STRING;
    else if (span_is(operator_name, "$type") && is_word(operand, "objectId"))
        condition.test = TEST_IS_OBJECTID;
    else if (!span_is(operator_name, "$eq") || !is_literal)
        unique_add_gap(index, GAP_FILTER);
    array_push(&index->conditions, condition);
}

static void read_filter(struct export_unique_index *index, struct value filter)
{
    if (filter.type != BSON_TYPE_DOCUMENT) {
        unique_add_gap(index, GAP_FILTER);
        return;
    }
    struct cursor field;
    struct cursor part;
    for (cursor_start(&field, filter.bytes); cursor_next(&field);) {
        if (span_is(field.name, "$and") && field.value.type == BSON_TYPE_ARRAY) {
            for (cursor_start(&part, field.value.bytes); cursor_next(&part);)
                read_filter(index, part.value);
        } else if (span_starts_with(field.name, "$") || !is_plain(field.name)) {
            unique_add_gap(index, GAP_FILTER);
        } else if (field.value.type == BSON_TYPE_DOCUMENT && document_count(field.value.bytes)) {
            for (cursor_start(&part, field.value.bytes); cursor_next(&part);)
                add_condition(index, field.name, part.name, part.value);
        } else {
            add_condition(index, field.name, SPAN("$eq"), field.value);
        }
    }
}

static const struct export_reference *find_column(const struct export_plan *plan, size_t collection,
                                                  struct span path)
{
    const struct export_table *table = &plan->tables.items[collection];
    FOR_EACH (reference, &table->references) {
        if (!reference->is_table && span_is(path, reference->text))
            return reference;
    }
    return NULL;
}

static void read_key(const struct export_plan *plan, struct export_unique_index *index,
                     struct span key)
{
    struct cursor part;
    for (cursor_start(&part, key); cursor_next(&part);) {
        if (!is_number(part.value))
            unique_add_gap(index, GAP_KIND);
        if (!is_plain(part.name))
            unique_add_gap(index, GAP_FIELD_NAME);
        struct unique_field field = {part.name, find_column(plan, index->collection, part.name)};
        array_push(&index->fields, field);
    }
}

static void add_index(struct export_plan *plan, size_t collection, struct span definition)
{
    struct value key = document_get(definition, SPAN("key"));
    if (key.type != BSON_TYPE_DOCUMENT || document_count(key.bytes) == 0)
        return;
    struct value name = document_get(definition, SPAN("name"));
    if (!collection_flag_is_on(document_get(definition, SPAN("unique"))) && !is_word(name, "_id_"))
        return;

    struct value locale = path_get(definition, SPAN("collation.locale"));
    bool has_collation = locale.type != TYPE_MISSING && !is_word(locale, "simple");
    enum cell_type id_type = plan->tables.items[collection].type;
    bool is_only_id = document_count(key.bytes) == 1;
    bool may_have_text = !is_only_id || id_type == CELL_STRING || id_type == CELL_JSON;
    if (document_get(key.bytes, SPAN("_id")).type && !(has_collation && may_have_text))
        return; /* the primary key implies it */

    array_pad(&plan->uniques, plan->uniques.count + 1);
    struct export_unique_index *index = array_last(&plan->uniques);
    *index = (struct export_unique_index){
        .collection = collection,
        .name = name.type == BSON_TYPE_UTF8 ? value_text(name) : SPAN("with no name"),
        .is_sparse = collection_flag_is_on(document_get(definition, SPAN("sparse"))),
        .gaps = has_collation ? 1U << GAP_COLLATION : 0};
    read_key(plan, index, key.bytes);
    struct value filter = document_get(definition, SPAN("partialFilterExpression"));
    if (filter.type != TYPE_MISSING)
        read_filter(index, filter);
}

void unique_list(struct export_plan *plan)
{
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        const struct catalog_entry *entry = catalog_at(plan->catalog, i);
        struct export_table *table = &plan->tables.items[entry->namesake];
        if (!export_takes(plan->catalog, i) || table->has_metadata ||
            entry->collection->metadata.length == 0)
            continue;
        table->has_metadata = true;
        table->first_unique = plan->uniques.count;
        for (struct cursor index = collection_indexes(entry->collection);
             collection_next_index(&index);)
            add_index(plan, entry->namesake, index.value.bytes);
        table->end_unique = plan->uniques.count;
    }
}
