#include "document/filter.h"

#include "base/utf8.h"
#include "document/codes.h"
#include "document/key.h"
#include "document/path.h"
#include "document/text/printer.h"

#define DEEPEST_SOUGHT 100
#define LARGEST_SOUGHT ((size_t)1 << 20)

static const struct operator_spec {
    const char *name;
    enum filter_test test;
    bool negated;
    bool takes_list;
} operators[] = {
    {"$eq", FILTER_IN, false, false},     {"$ne", FILTER_IN, true, false},
    {"$in", FILTER_IN, false, true},      {"$nin", FILTER_IN, true, true},
    {"$gt", FILTER_GT, false, false},     {"$gte", FILTER_GTE, false, false},
    {"$lt", FILTER_LT, false, false},     {"$lte", FILTER_LTE, false, false},
    {"$type", FILTER_TYPE, false, false}, {"$exists", FILTER_EXISTS, false, false},
};
#define EQUALITY (&operators[0])

static bool refuse_operator(struct span name, struct failure *failure)
{
    return failure_refusal(
        failure, CODE_BAD_VALUE,
        "the embedded store has no operator %s; it has $eq $ne $gt $gte $lt $lte $in $nin "
        "$type and $exists, and for more there is MongoDB",
        utf8_excerpt(name).text);
}

/* An object whose first name starts with $, unless it is a DBRef. */
static bool holds_operators(struct value value)
{
    struct cursor first;
    if (value.type != BSON_TYPE_DOCUMENT)
        return false;
    cursor_start(&first, value.bytes);
    return cursor_next(&first) && *first.name.data == '$' && !span_is(first.name, "$ref") &&
           !span_is(first.name, "$id") && !span_is(first.name, "$db");
}

static bool add_key(struct filter_condition *condition, struct value operand,
                    struct failure *failure)
{
    if (operand.type == BSON_TYPE_UNDEFINED)
        return failure_refusal(failure, CODE_BAD_VALUE, "a filter cannot compare with undefined");
    size_t start = condition->key_bytes.length;
    key_append(&condition->key_bytes, operand);
    struct span key = {NULL, condition->key_bytes.length - start}; /* the bytes may still move */
    array_push(&condition->keys, key);
    return true;
}

static int compare_keys(const void *a, const void *b)
{
    return span_compare(*(const struct span *)a, *(const struct span *)b);
}

static void settle_keys(struct filter_condition *condition)
{
    struct span *keys = condition->keys.items;
    size_t count = condition->keys.count;
    for (size_t i = 0; i < count; i++)
        keys[i].data = i ? span_end(keys[i - 1]) : condition->key_bytes.data;
    array_sort(&condition->keys, compare_keys);

    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        if (distinct == 0 || !span_equal(keys[distinct - 1], keys[i]))
            keys[distinct++] = keys[i];
    }
    condition->keys.count = distinct;
}

static bool add_list(struct filter_condition *condition, const char *name, struct value list,
                     struct failure *failure)
{
    if (list.type != BSON_TYPE_ARRAY)
        return failure_refusal(failure, CODE_BAD_VALUE, "%s needs an array", name);
    struct cursor item;
    for (cursor_start(&item, list.bytes); cursor_next(&item);) {
        if (item.value.type == BSON_TYPE_REGEX)
            return refuse_operator(SPAN("$regex"), failure);
        if (holds_operators(item.value))
            return failure_refusal(failure, CODE_BAD_VALUE, "%s cannot hold operators", name);
        if (!add_key(condition, item.value, failure))
            return false;
    }
    return true;
}

static bool names_type(struct value operand, unsigned type)
{
    if (operand.type == BSON_TYPE_UTF8)
        return span_is(value_text(operand), value_type_alias(type)) ||
               (span_is(value_text(operand), "number") && key_class_of(type) == KEY_NUMBER);
    int number = type == BSON_TYPE_MINKEY ? -1 : (int)type;
    return (value_is_integer(operand) && value_integer(operand) == number) ||
           (operand.type == BSON_TYPE_DOUBLE && value_double(operand) == number);
}

static bool add_type(struct filter_condition *condition, struct value operand,
                     struct failure *failure)
{
    if (operand.type != BSON_TYPE_UTF8 && key_class_of(operand.type) != KEY_NUMBER)
        return failure_refusal(failure, CODE_TYPE_MISMATCH, "$type needs a type's name or number");
    bool known = false;
    for (unsigned type = 1; type <= UINT8_MAX; type++) {
        if (value_type_alias(type) && names_type(operand, type)) {
            condition->types[type / 64] |= UINT64_C(1) << type % 64;
            known = true;
        }
    }
    if (!known)
        return failure_refusal(failure, CODE_BAD_VALUE,
                               "%s is no type; the names are like objectId, string and int",
                               value_excerpt(operand).text);
    return true;
}

static bool add_types(struct filter_condition *condition, struct value operand,
                      struct failure *failure)
{
    if (operand.type != BSON_TYPE_ARRAY)
        return add_type(condition, operand, failure);
    if (document_count(operand.bytes) == 0)
        return failure_refusal(failure, CODE_FAILED_TO_PARSE, "$type needs at least one type");
    struct cursor item;
    for (cursor_start(&item, operand.bytes); cursor_next(&item);) {
        if (!add_type(condition, item.value, failure))
            return false;
    }
    return true;
}

static struct span key_of(struct filter *filter, struct value value)
{
    filter->scratch.length = 0;
    key_append(&filter->scratch, value);
    return buffer_span(&filter->scratch);
}

static bool is_false(struct filter *filter, struct value value)
{
    return value.type == BSON_TYPE_NULL || value.type == BSON_TYPE_UNDEFINED ||
           (value.type == BSON_TYPE_BOOL && !*value.bytes.data) ||
           span_equal(key_of(filter, value), ZERO_KEY);
}

static bool add_condition(struct filter *filter, struct span path, const struct operator_spec *spec,
                          struct value operand, struct failure *failure)
{
    array_push(
        &filter->conditions,
        (struct filter_condition){.path = path, .test = spec->test, .negated = spec->negated});
    struct filter_condition *condition = array_last(&filter->conditions);
    if (spec->test == FILTER_TYPE)
        return add_types(condition, operand, failure);
    if (spec->test == FILTER_EXISTS) {
        condition->negated = is_false(filter, operand);
        return true;
    }
    if (operand.type == BSON_TYPE_REGEX && spec != EQUALITY)
        return failure_refusal(failure, CODE_BAD_VALUE, "%s cannot take a regular expression",
                               spec->name);
    bool added = spec->takes_list ? add_list(condition, spec->name, operand, failure)
                                  : add_key(condition, operand, failure);
    if (!added)
        return false;
    settle_keys(condition);
    return true;
}

static bool add_operators(struct filter *filter, struct span path, struct span document,
                          struct failure *failure)
{
    struct cursor field;
    for (cursor_start(&field, document); cursor_next(&field);) {
        size_t i = 0;
        while (i < COUNT_OF(operators) && !span_is(field.name, operators[i].name))
            i++;
        if (i == COUNT_OF(operators))
            return refuse_operator(field.name, failure);
        if (!add_condition(filter, path, &operators[i], field.value, failure))
            return false;
    }
    return true;
}

bool filter_add(struct filter *filter, struct span document, struct failure *failure)
{
    struct cursor field;
    for (cursor_start(&field, document); cursor_next(&field);) {
        if (*field.name.data == '$')
            return refuse_operator(field.name, failure);
        if (field.value.type == BSON_TYPE_REGEX)
            return refuse_operator(SPAN("$regex"), failure);
        bool added = holds_operators(field.value)
                         ? add_operators(filter, field.name, field.value.bytes, failure)
                         : add_condition(filter, field.name, EQUALITY, field.value, failure);
        if (!added)
            return false;
    }
    return true;
}

/* A bound applies only within its own class, unless it is MinKey or MaxKey. NaN sorts lowest, but
 * compares only with itself. */
static bool passes_range(enum filter_test test, struct span key, struct span bound)
{
    uint8_t class = (uint8_t)*bound.data;
    int order = span_compare(key, bound);
    if (order == 0)
        return test == FILTER_GTE || test == FILTER_LTE;
    if (class != KEY_MIN && class != KEY_MAX &&
        (*key.data != *bound.data || span_equal(key, NAN_KEY) || span_equal(bound, NAN_KEY)))
        return false;
    return (order > 0) == (test == FILTER_GT || test == FILTER_GTE);
}

static bool passes(struct filter *filter, const struct filter_condition *condition,
                   struct value value)
{
    if (condition->test == FILTER_EXISTS)
        return value.type != TYPE_MISSING;
    if (condition->test == FILTER_TYPE)
        return filter_condition_has_type(condition, value.type);

    struct span key = key_of(filter, value);
    const struct span *keys = condition->keys.items;
    size_t count = condition->keys.count;
    if (condition->test != FILTER_IN)
        return passes_range(condition->test, key, keys[0]);
    return count > 0 && bsearch(&key, keys, count, sizeof key, compare_keys);
}

static bool any_at(struct filter *filter, const struct filter_condition *condition,
                   struct value value, struct span path);

/* Each subdocument is searched for the path, and an index also picks its element. */
static bool any_in_array(struct filter *filter, const struct filter_condition *condition,
                         struct span array, struct span path)
{
    struct path_step step = path_step(path);
    size_t wanted = path_index(step.part);
    size_t index = 0;
    struct cursor item;
    for (cursor_start(&item, array); cursor_next(&item); index++) {
        if (item.value.type == BSON_TYPE_DOCUMENT && any_at(filter, condition, item.value, path))
            return true;
        if (index != wanted)
            continue;
        if (!step.rest.data && passes(filter, condition, item.value))
            return true;
        if (step.rest.data && value_is_container(item.value) &&
            any_at(filter, condition, item.value, step.rest))
            return true;
    }
    return false;
}

/* Whether anything that `path` reaches from `value` passes. */
static bool any_at(struct filter *filter, const struct filter_condition *condition,
                   struct value value, struct span path)
{
    if (path.data && value.type == BSON_TYPE_ARRAY)
        return any_in_array(filter, condition, value.bytes, path);
    if (path.data && value.type == BSON_TYPE_DOCUMENT) {
        struct path_step step = path_step(path);
        return any_at(filter, condition, document_get(value.bytes, step.part), step.rest);
    }
    if (passes(filter, condition, path.data ? MISSING_VALUE : value))
        return true;

    struct cursor item;
    if (value.type != BSON_TYPE_ARRAY)
        return false;
    for (cursor_start(&item, value.bytes); cursor_next(&item);) {
        if (passes(filter, condition, item.value))
            return true;
    }
    return false;
}

bool filter_matches(struct filter *filter, struct span document)
{
    FOR_EACH (condition, &filter->conditions) {
        if (any_at(filter, condition, document_value(document), condition->path) ==
            condition->negated)
            return false;
    }
    return true;
}

void filter_free(struct filter *filter)
{
    FOR_EACH (condition, &filter->conditions) {
        buffer_free(&condition->key_bytes);
        array_free(&condition->keys);
    }
    array_free(&filter->conditions);
    buffer_free(&filter->scratch);
}

/* A regular expression or a name with $ would be run, and the driver refuses empty names and text
 * that is not UTF-8. */
static bool is_data(struct value value, int depth)
{
    if (value.type == BSON_TYPE_UTF8)
        return utf8_is_valid(value_text(value));
    if (!value_is_container(value)) {
        enum key_class class = key_class_of(value.type);
        return value.type == BSON_TYPE_NULL || class == KEY_NUMBER ||
               (class >= KEY_BINARY && class <= KEY_TIMESTAMP);
    }
    struct cursor field;
    for (cursor_start(&field, value.bytes); cursor_next(&field);) {
        if (depth == DEEPEST_SOUGHT || field.name.length == 0 || *field.name.data == '$' ||
            !utf8_is_valid(field.name) || !is_data(field.value, depth + 1))
            return false;
    }
    return true;
}

bool filter_can_seek(struct value value)
{
    return value.type != BSON_TYPE_ARRAY && value.bytes.length <= LARGEST_SOUGHT &&
           is_data(value, 0);
}
