#include "change/mentions.h"

#include "document/path.h"

/* A path's first part, still with its backslashes, and the rest. */
static struct path_step escaped_step(struct span path)
{
    for (size_t i = 0; i < path.length; i += path.data[i] == '\\' ? 2 : 1) {
        if (path.data[i] == '.')
            return (struct path_step){{path.data, i}, span_after(path, i + 1)};
    }
    return (struct path_step){path, {NULL, 0}};
}

static bool part_is(struct span part, struct span name)
{
    objectid_t id;
    if (span_is(part, PATH_ANY_ID) || span_is(part, PATH_KEY))
        return id_form_is_key(&id, name);
    size_t length = 0;
    for (size_t i = 0; i < part.length; i++, length++) {
        i += part.data[i] == '\\' && i + 1 < part.length;
        if (length == name.length || part.data[i] != name.data[length])
            return false;
    }
    return length == name.length;
}

bool mentions_follow(struct span *name, struct span *path)
{
    for (bool is_top = true; name->data && path->data; is_top = false) {
        struct path_step named = path_step(*name);
        struct path_step step = escaped_step(*path);
        if (part_is(step.part, named.part))
            *path = step.rest;
        else if (is_top || path_index(named.part) == NO_INDEX)
            return false;
        *name = named.rest;
    }
    return true;
}

bool mentions_in_name(struct span name, struct span path)
{
    return mentions_follow(&name, &path);
}

/* ---- $jsonSchema */

/* `schemas` holds one in each of its fields. */
static bool in_any_schema(struct value schemas, struct span path)
{
    if (!value_is_container(schemas))
        return false;
    struct cursor item;
    for (cursor_start(&item, schemas.bytes); cursor_next(&item);) {
        if (mentions_in_schema(item.value, path))
            return true;
    }
    return false;
}

static struct value find_property(struct value properties, struct span part)
{
    if (properties.type != BSON_TYPE_DOCUMENT)
        return MISSING_VALUE;
    struct cursor field;
    for (cursor_start(&field, properties.bytes); cursor_next(&field);) {
        if (part_is(part, field.name))
            return field.value;
    }
    return MISSING_VALUE;
}

/* `names` is an array of them, or a document of such arrays. */
static bool is_listed(struct value names, struct span part)
{
    if (!value_is_container(names))
        return names.type == BSON_TYPE_UTF8 && part_is(part, value_text(names));
    struct cursor item;
    for (cursor_start(&item, names.bytes); cursor_next(&item);) {
        if (item.value.type != BSON_TYPE_DOCUMENT && is_listed(item.value, part))
            return true;
    }
    return false;
}

static bool in_keyword(struct span schema, const struct cursor *keyword, struct span path)
{
    struct path_step step = escaped_step(path);
    struct span name = keyword->name;
    struct value value = keyword->value;
    bool is_key = span_is(step.part, PATH_KEY);
    if (span_is(name, "properties"))
        return mentions_in_schema(find_property(value, step.part), step.rest);
    if (span_is(name, "patternProperties"))
        return in_any_schema(value, step.rest);
    if (span_is(name, "additionalProperties"))
        return !is_key &&
               !find_property(document_get(schema, SPAN("properties")), step.part).type &&
               mentions_in_schema(value, step.rest);
    if (span_is(name, "required"))
        return !step.rest.data && is_listed(value, step.part);
    if (span_is(name, "dependencies"))
        return in_any_schema(value, path) || (!step.rest.data && is_listed(value, step.part));
    if (span_is(name, "items") || span_is(name, "additionalItems") || span_is(name, "not") ||
        span_is(name, "allOf") || span_is(name, "anyOf") || span_is(name, "oneOf"))
        return value.type == BSON_TYPE_ARRAY ? in_any_schema(value, path)
                                             : mentions_in_schema(value, path);
    /* These two compare whole values, with all that is within them. */
    return span_is(name, "enum") || span_is(name, "uniqueItems");
}

/* `path` leads from the value that the schema describes, and has no data if it ends there. */
bool mentions_in_schema(struct value schema, struct span path)
{
    if (schema.type != BSON_TYPE_DOCUMENT)
        return false;
    if (!path.data)
        return true;
    struct cursor keyword;
    for (cursor_start(&keyword, schema.bytes); cursor_next(&keyword);) {
        if (in_keyword(schema.bytes, &keyword, path))
            return true;
    }
    return false;
}

/* ---- $expr */

static bool in_field_path(struct span text, struct span path)
{
    if (span_drop_prefix(&text, "$$ROOT") || span_drop_prefix(&text, "$$CURRENT"))
        return text.length == 0 || (span_drop_prefix(&text, ".") && mentions_in_name(text, path));
    return span_drop_prefix(&text, "$") && mentions_in_name(text, path);
}

/* With no input, $getField reads the document itself. */
static bool in_getter(struct value operand, struct span path)
{
    if (operand.type == BSON_TYPE_UTF8)
        return part_is(escaped_step(path).part, value_text(operand));
    return operand.type == BSON_TYPE_DOCUMENT && !document_get(operand.bytes, SPAN("input")).type;
}

static bool in_expression(struct value expression, struct span path)
{
    if (expression.type == BSON_TYPE_UTF8)
        return in_field_path(value_text(expression), path);
    if (!value_is_container(expression))
        return false;
    struct cursor field;
    for (cursor_start(&field, expression.bytes); cursor_next(&field);) {
        if (span_is(field.name, "$getField") && in_getter(field.value, path))
            return true;
        if (in_expression(field.value, path))
            return true;
    }
    return false;
}

/* ---- Queries */

static bool in_clause(const struct cursor *clause, struct span path)
{
    if (span_is(clause->name, "$jsonSchema"))
        return mentions_in_schema(clause->value, path);
    if (span_is(clause->name, "$expr"))
        return in_expression(clause->value, path);
    if (!span_starts_with(clause->name, "$"))
        return mentions_in_name(clause->name, path);
    if (clause->value.type != BSON_TYPE_ARRAY)
        return false;
    struct cursor item;
    for (cursor_start(&item, clause->value.bytes); cursor_next(&item);) {
        if (item.value.type == BSON_TYPE_DOCUMENT && mentions_in_query(item.value.bytes, path))
            return true;
    }
    return false;
}

bool mentions_in_query(struct span query, struct span path)
{
    struct cursor clause;
    for (cursor_start(&clause, query); cursor_next(&clause);) {
        if (in_clause(&clause, path))
            return true;
    }
    return false;
}
