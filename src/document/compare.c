#include "document/compare.h"

#include "base/base64.h"
#include "base/uuid_text.h"
#include "document/builder.h"
#include "document/id_shape.h"
#include "document/key.h"
#include "document/path.h"

#include <math.h>
#include <stdlib.h>

/* ---- Ids. Each form is read as one id at most, so two different ids never become the same. */

/* A few UUIDs are what two mappings give for two ids, and are read as the likelier. One that starts
 * and ends with zeros is of an id with no time, unless it is of an id that is only a time. */
static bool read_uuid(objectid_t *id, const uint8_t *uuid)
{
    if (objectid_from_uuid(id, uuid, OBJECTID_UUID_V7) == OBJECTID_OK)
        return true;
    bool is_only_time =
        value_load32((const char *)uuid) == 0 && value_load64((const char *)uuid + 8) == 0;
    if (!is_only_time && objectid_from_uuid(id, uuid, OBJECTID_UUID_ZEROS_AFTER) == OBJECTID_OK)
        return true;
    return objectid_from_uuid(id, uuid, OBJECTID_UUID_ZEROS_BEFORE) == OBJECTID_OK;
}

/* Only the alphabet that we write counts, or else "a+b" would be the same as "a-b". */
static bool read_base64(objectid_t *id, struct span text)
{
    size_t size;
    return !span_has(text, '+') && !span_has(text, '/') && base64_decode(id->bytes, &size, text) &&
           size == OBJECTID_SIZE;
}

static bool read_text(objectid_t *id, struct span text)
{
    uint8_t uuid[OBJECTID_UUID_SIZE];
    if (text.length == BASE64_LENGTH(OBJECTID_SIZE))
        return read_base64(id, text);
    if (text.length == UUID_TEXT_LENGTH && uuid_parse(uuid, text))
        return read_uuid(id, uuid);
    return id_form_is_key(id, text);
}

static bool read_id(objectid_t *id, struct value value)
{
    if (value_is_uuid(value))
        return read_uuid(id, (const uint8_t *)value_binary(value).data);
    if (id_form_of(id, value) != ID_NONE)
        return true;
    return value.type == BSON_TYPE_UTF8 && read_text(id, value_text(value));
}

/* ---- Numbers. One that a double holds exactly becomes that, and any other becomes its key, which
 * is slow to make for a double. */

static bool have_one_key(struct buffer *scratch, struct value number, double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    bits = BSON_UINT64_TO_LE(bits);
    size_t start = scratch->length;
    key_append(scratch, number);
    size_t middle = scratch->length;
    key_append(scratch, (struct value){BSON_TYPE_DOUBLE, {(const char *)&bits, sizeof bits}});
    bool is_equal = span_equal((struct span){buffer_since(scratch, start).data, middle - start},
                               buffer_since(scratch, middle));
    scratch->length = start;
    return is_equal;
}

static bool read_double(double *real, struct value number, struct buffer *scratch)
{
    if (number.type == BSON_TYPE_DOUBLE) {
        *real = value_double(number);
        return true;
    }
    if (value_is_integer(number)) {
        *real = (double)value_integer(number);
        return *real < 0x1p63 && (int64_t)*real == value_integer(number);
    }
    char text[BSON_DECIMAL128_STRING];
    value_decimal_text(text, number);
    *real = strtod(text, NULL);
    return have_one_key(scratch, number, *real);
}

static bson_type_t append_number(struct buffer *out, struct value number)
{
    double real;
    if (!read_double(&real, number, out)) {
        key_append(out, number);
        return BSON_TYPE_DECIMAL128;
    }
    if (isnan(real))
        real = NAN;
    build_double(out, real == 0 ? 0 : real);
    return BSON_TYPE_DOUBLE;
}

/* ---- Fields */

struct compare_field {
    struct span name;
    struct value value;
    bool has_digits; /* its name is a form of the id that they spell */
    char digits[OBJECTID_HEX_LENGTH + 1];
};

static struct compare_field field_at_cursor(const struct cursor *cursor, unsigned ignored)
{
    struct compare_field field = {.name = cursor->name, .value = cursor->value};
    objectid_t id;
    field.has_digits = (ignored & COMPARE_IGNORE_ID_FORM) && read_text(&id, field.name);
    if (field.has_digits)
        objectid_format(&id, field.digits);
    return field;
}

static struct span normal_name(const struct compare_field *field)
{
    return field->has_digits ? (struct span){field->digits, OBJECTID_HEX_LENGTH} : field->name;
}

/* Fields of one name keep their order, since that decides which of them a reader sees. */
static int order_fields(const void *left, const void *right)
{
    const struct compare_field *a = left;
    const struct compare_field *b = right;
    int order = span_compare(normal_name(a), normal_name(b));
    if (order == 0)
        order = span_compare(a->name, b->name);
    return order ? order : COMPARE(a->name.data, b->name.data);
}

static void push_fields(compare_field_array *fields, struct span document, unsigned ignored,
                        bool sorts)
{
    size_t first = fields->count;
    struct cursor cursor;
    for (cursor_start(&cursor, document); cursor_next(&cursor);)
        array_push(fields, field_at_cursor(&cursor, ignored));
    size_t count = fields->count - first;
    if (sorts && count > 1)
        qsort(fields->items + first, count, sizeof(struct compare_field), order_fields);
}

/* ---- The normal form */

static bson_type_t append_normal(struct comparer *comparer, struct value value, unsigned ignored)
{
    struct buffer *out = &comparer->bytes;
    objectid_t id;
    if ((ignored & COMPARE_IGNORE_ID_FORM) && read_id(&id, value))
        value = value_of_id(&id);
    if ((ignored & COMPARE_IGNORE_NUMBER_TYPE) && key_class_of(value.type) == KEY_NUMBER)
        return append_number(out, value);
    if (!value_is_container(value)) {
        buffer_add_span(out, value.bytes);
        return value.type;
    }

    size_t first = comparer->fields.count;
    push_fields(&comparer->fields, value.bytes, ignored,
                value.type == BSON_TYPE_DOCUMENT && (ignored & COMPARE_IGNORE_ORDER));
    size_t start = build_begin(out);
    for (size_t i = first; i < comparer->fields.count; i++) {
        const struct compare_field *field = &comparer->fields.items[i];
        size_t place = build_name(out, TYPE_MISSING, normal_name(field));
        build_set_type(out, place, append_normal(comparer, field->value, ignored));
    }
    build_end_document(out, start);
    comparer->fields.count = first;
    return value.type;
}

struct value compare_normalise(struct comparer *comparer, struct value value, unsigned ignored)
{
    if (!ignored)
        return value;
    comparer->bytes.length = 0;
    bson_type_t type = append_normal(comparer, value, ignored);
    return (struct value){type, buffer_span(&comparer->bytes)};
}

bool compare_is_same(struct comparer *comparer, struct value a, struct value b, unsigned ignored)
{
    if (value_identical(a, b))
        return true;
    if (!ignored)
        return false;
    comparer->bytes.length = 0;
    a.type = append_normal(comparer, a, ignored);
    size_t middle = comparer->bytes.length;
    b.type = append_normal(comparer, b, ignored);
    a.bytes = (struct span){buffer_span(&comparer->bytes).data, middle};
    b.bytes = buffer_since(&comparer->bytes, middle);
    return value_identical(a, b);
}

void compare_free(struct comparer *comparer)
{
    buffer_free(&comparer->bytes);
    array_free(&comparer->fields);
}

/* ---- Where two documents differ */

struct compare_walk {
    struct comparer comparer;
    unsigned ignored;
    compare_visitor *visit;
    void *context;
    compare_field_array fields;
    struct buffer path; /* in both paths, a dot comes before every part */
    struct buffer exact_path;
    size_t visits;
};

static void walk_values(struct compare_walk *walk, struct value a, struct value b);

static void report(struct compare_walk *walk, struct value a, struct value b, bool is_of_order)
{
    struct compare_difference difference = {
        .path = buffer_since(&walk->path, walk->path.length > 0),
        .exact_path = buffer_since(&walk->exact_path, walk->exact_path.length > 0),
        .a = a,
        .b = b,
        .is_of_order = is_of_order,
    };
    walk->visits++;
    walk->visit(walk->context, &difference);
}

static void walk_field(struct compare_walk *walk, struct span name, struct value a, struct value b)
{
    size_t length = walk->path.length;
    size_t exact_length = walk->exact_path.length;
    objectid_t id;
    buffer_add_byte(&walk->path, '.');
    if (id_form_is_key(&id, name))
        buffer_add_string(&walk->path, PATH_ANY_ID);
    else
        path_append_name(&walk->path, name);
    buffer_add_byte(&walk->exact_path, '.');
    path_append_name(&walk->exact_path, name);
    walk_values(walk, a, b);
    walk->path.length = length;
    walk->exact_path.length = exact_length;
}

static struct value next_element(struct cursor *cursor)
{
    return cursor_next(cursor) ? cursor->value : MISSING_VALUE;
}

static void walk_arrays(struct compare_walk *walk, struct span a, struct span b)
{
    struct cursor in_a;
    struct cursor in_b;
    cursor_start(&in_a, a);
    cursor_start(&in_b, b);
    size_t length = walk->exact_path.length;
    for (size_t i = 0;; i++) {
        struct value left = next_element(&in_a);
        struct value right = next_element(&in_b);
        if (left.type == TYPE_MISSING && right.type == TYPE_MISSING)
            return;
        if (value_identical(left, right))
            continue;
        buffer_format(&walk->exact_path, ".%zu", i);
        walk_values(walk, left, right);
        walk->exact_path.length = length;
    }
}

/* Where the two fields of a name lie. */
struct field_pair {
    const char *a;
    const char *b;
};

static int order_pairs(const void *left, const void *right)
{
    const char *a = ((const struct field_pair *)left)->a;
    const char *b = ((const struct field_pair *)right)->a;
    return COMPARE(a, b);
}

static bool is_reordered(struct field_pair *pairs, size_t count)
{
    if (count > 1)
        qsort(pairs, count, sizeof *pairs, order_pairs);
    for (size_t i = 1; i < count; i++) {
        if (pairs[i].b < pairs[i - 1].b)
            return true;
    }
    return false;
}

static void walk_documents(struct compare_walk *walk, struct value a, struct value b)
{
    size_t first = walk->fields.count;
    push_fields(&walk->fields, a.bytes, walk->ignored, true);
    size_t middle = walk->fields.count;
    push_fields(&walk->fields, b.bytes, walk->ignored, true);
    size_t end = walk->fields.count;

    ARRAY(struct field_pair) pairs = {0};
    for (size_t i = first, j = middle; i < middle || j < end;) {
        const struct compare_field *fields = walk->fields.items;
        int order = (i == middle) - (j == end);
        if (order == 0)
            order = span_compare(normal_name(&fields[i]), normal_name(&fields[j]));
        if (order == 0)
            array_push(&pairs, (struct field_pair){fields[i].name.data, fields[j].name.data});
        struct span name = fields[order <= 0 ? i : j].name;
        struct value left = order <= 0 ? fields[i++].value : MISSING_VALUE;
        struct value right = order >= 0 ? fields[j++].value : MISSING_VALUE;
        if (!value_identical(left, right))
            walk_field(walk, name, left, right);
    }
    if (!(walk->ignored & COMPARE_IGNORE_ORDER) && is_reordered(pairs.items, pairs.count))
        report(walk, a, b, true);
    walk->fields.count = first;
    array_free(&pairs);
}

static void walk_values(struct compare_walk *walk, struct value a, struct value b)
{
    if (compare_is_same(&walk->comparer, a, b, walk->ignored))
        return;
    size_t visits = walk->visits;
    if (a.type == BSON_TYPE_DOCUMENT && b.type == a.type)
        walk_documents(walk, a, b);
    else if (a.type == BSON_TYPE_ARRAY && b.type == a.type)
        walk_arrays(walk, a.bytes, b.bytes);
    /* Two arrays may also differ only in how they number their elements. */
    if (walk->visits == visits)
        report(walk, a, b, false);
}

void compare_documents(struct span a, struct span b, unsigned ignored, compare_visitor *visit,
                       void *context)
{
    struct compare_walk walk = {.ignored = ignored, .visit = visit, .context = context};
    walk_values(&walk, document_value(a), document_value(b));
    compare_free(&walk.comparer);
    array_free(&walk.fields);
    buffer_free(&walk.path);
    buffer_free(&walk.exact_path);
}
