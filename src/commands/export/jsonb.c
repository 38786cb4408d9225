#include "commands/export/jsonb.h"

#include <math.h>
#include <stdlib.h>

#define FEW_NAMES 24
#define LEAST_WITH_EXPONENT 1e15

static int compare_names(const void *left, const void *right)
{
    return span_compare(*(const struct span *)left, *(const struct span *)right);
}

static bool has_repeat(struct span *names, size_t count)
{
    bool is_sorted = count > FEW_NAMES;
    if (is_sorted)
        qsort(names, count, sizeof *names, compare_names);
    for (size_t i = 1; i < count; i++) {
        for (size_t earlier = is_sorted ? i - 1 : 0; earlier < i; earlier++) {
            if (span_equal(names[earlier], names[i]))
                return true;
        }
    }
    return false;
}

bool jsonb_keeps_double(double number)
{
    return fabs(number) < LEAST_WITH_EXPONENT && !(number == 0 && signbit(number));
}

static void inspect(struct jsonb_risks *risks, struct value value, jsonb_names *names);

static void inspect_members(struct jsonb_risks *risks, struct value container, jsonb_names *names)
{
    size_t first = names->count;
    struct cursor field;
    for (cursor_start(&field, container.bytes); cursor_next(&field);) {
        if (container.type == BSON_TYPE_DOCUMENT)
            array_push(names, field.name);
        inspect(risks, field.value, names);
    }
    size_t count = names->count - first;
    if (count > 1 && has_repeat(names->items + first, count))
        risks->has_repeated_name = true;
    names->count = first;
}

static void inspect(struct jsonb_risks *risks, struct value value, jsonb_names *names)
{
    switch (value.type) {
    case BSON_TYPE_DOCUMENT:
    case BSON_TYPE_ARRAY:
        inspect_members(risks, value, names);
        break;
    case BSON_TYPE_DOUBLE:
        risks->has_odd_double |= !jsonb_keeps_double(value_double(value));
        break;
    case BSON_TYPE_CODEWSCOPE:
        inspect_members(risks, document_value(value_scope(value)), names);
        __attribute__((fallthrough));
    case BSON_TYPE_UTF8:
    case BSON_TYPE_SYMBOL:
    case BSON_TYPE_CODE:
    case BSON_TYPE_DBPOINTER:
        risks->has_nul |= span_has(value_text(value), '\0');
        break;
    default:
        break;
    }
}

struct jsonb_risks jsonb_find_risks(struct span document, jsonb_names *names)
{
    struct jsonb_risks risks = {0};
    inspect_members(&risks, document_value(document), names);
    return risks;
}

static bool is_in_number(char c)
{
    return ascii_is_digit(c) || c == '-' || c == '+' || c == '.' || c == 'E';
}

/* A string, a number, or one byte. */
static size_t token_length(struct span json)
{
    if (*json.data != '"')
        return is_in_number(*json.data) ? span_run(json, is_in_number) : 1;
    size_t at = 1;
    while (json.data[at] != '"')
        at += json.data[at] == '\\' ? 2 : 1;
    return at + 1;
}

void jsonb_wrap_doubles(struct buffer *out, struct span json)
{
    while (json.length > 0) {
        struct span token = {json.data, token_length(json)};
        json = span_after(json, token.length);
        bool would_change = *token.data != '"' && (span_has(token, '+') || span_is(token, "-0.0"));
        buffer_add_string(out, would_change ? "{\"$numberDouble\":\"" : "");
        buffer_add_span(out, token);
        buffer_add_string(out, would_change ? "\"}" : "");
    }
}
