#include "change/index_keys.h"

#include "base/utf8.h"
#include "database/collection_options.h"
#include "document/key.h"
#include "document/path.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* ---- The description */

static bool is_text(struct value value, const char *text)
{
    return value.type == BSON_TYPE_UTF8 && span_is(value_text(value), text);
}

static bool has_collation(struct span index)
{
    struct value locale = path_get(index, SPAN("collation.locale"));
    return locale.type && !is_text(locale, "simple");
}

bool index_keys_are_unique(struct span index)
{
    struct value key = document_get(index, SPAN("key"));
    if (key.type != BSON_TYPE_DOCUMENT || document_count(key.bytes) > INDEX_MAX_FIELDS)
        return false;
    struct cursor field;
    for (cursor_start(&field, key.bytes); cursor_next(&field);) {
        if (is_text(field.value, "hashed") || is_text(field.value, "text") ||
            span_ends_with(field.name, "$**"))
            return false;
    }
    if (is_text(document_get(index, SPAN("name")), "_id_"))
        return has_collation(index);
    return collection_flag_is_on(document_get(index, SPAN("unique"))) ||
           collection_flag_is_on(document_get(index, SPAN("prepareUnique")));
}

static void read_collation(struct index_keys *keys, struct span index)
{
    struct value strength = path_get(index, SPAN("collation.strength"));
    keys->ignores_case =
        value_is_integer(strength) ? value_integer(strength) < 3 : strength.type != TYPE_MISSING;
    keys->ignores_punctuation = is_text(path_get(index, SPAN("collation.alternate")), "shifted");
    keys->ignores_leading_zeros =
        collection_flag_is_on(path_get(index, SPAN("collation.numericOrdering")));
}

static bool add_filter(struct filter *filter, struct value query, struct failure *failure)
{
    if (query.type != BSON_TYPE_DOCUMENT)
        return true;
    struct value all = document_get(query.bytes, SPAN("$and"));
    if (all.type != BSON_TYPE_ARRAY || document_count(query.bytes) > 1)
        return filter_add(filter, query.bytes, failure);
    struct cursor item;
    for (cursor_start(&item, all.bytes); cursor_next(&item);) {
        if (!add_filter(filter, item.value, failure))
            return false;
    }
    return true;
}

static bool compares_text(const struct filter *filter)
{
    FOR_EACH (condition, &filter->conditions) {
        FOR_EACH (key, &condition->keys) {
            uint8_t class = (uint8_t)*key->data;
            if (class == KEY_STRING || class == KEY_OBJECT || class == KEY_ARRAY)
                return true;
        }
    }
    return false;
}

void index_keys_start(struct index_keys *keys, struct span index)
{
    *keys = (struct index_keys){.is_sparse =
                                    collection_flag_is_on(document_get(index, SPAN("sparse")))};
    struct cursor field;
    for (cursor_start(&field, document_get(index, SPAN("key")).bytes); cursor_next(&field);)
        keys->fields[keys->field_count++] = field.name;
    if (has_collation(index))
        read_collation(keys, index);

    struct failure ignored;
    bool is_understood =
        add_filter(&keys->filter, document_get(index, SPAN("partialFilterExpression")), &ignored);
    keys->has_loose_filter =
        !is_understood || (has_collation(index) && compares_text(&keys->filter));
    if (keys->has_loose_filter) {
        filter_free(&keys->filter);
        keys->filter = (struct filter){0};
    }
}

void index_keys_free(struct index_keys *keys)
{
    filter_free(&keys->filter);
    buffer_free(&keys->bytes);
}

/* ---- Text under a collation */

#define FIRST_ACCENTED 0xc0
#define FIRST_IDEOGRAPH 0x3400

/* The letter under each accent from U+00C0 to U+017F. A digit picks one of the pairs below. */
static const char plain_letters[] =
    "aaaaaa0ceeeeiiiidnooooo ouuuuy 1aaaaaa0ceeeeiiiidnooooo ouuuuy y"
    "aaaaaaccccccccddddeeeeeeeeeegggggggghhhhiiiiiiiiii22jjkkklllllll"
    "lllnnnnnnnnnoooooo33rrrrrrssssssssttttttuuuuuuuuuuuuwwyyyzzzzzzs";
static const char *const letter_pairs[] = {"ae", "ss", "ij", "oe"};

/* Other alphabets are left out altogether, which makes more texts equal than a server does. */
static void append_without_case(struct buffer *out, uint32_t code_point, struct span bytes)
{
    if (code_point >= FIRST_IDEOGRAPH) {
        buffer_add_span(out, bytes);
    } else if (code_point - FIRST_ACCENTED < sizeof plain_letters - 1) {
        char letter = plain_letters[code_point - FIRST_ACCENTED];
        if (ascii_is_digit(letter))
            buffer_add_string(out, letter_pairs[letter - '0']);
        else if (letter != ' ')
            buffer_add_byte(out, letter);
    } else if (code_point < 0x80) {
        buffer_add_byte(out, ascii_is_letter(*bytes.data) ? *bytes.data | 0x20 : *bytes.data);
    }
}

static void append_text(struct index_keys *keys, struct span text)
{
    bool is_in_number = false;
    while (text.length > 0) {
        uint32_t code_point;
        struct span character = {text.data, utf8_decode(&code_point, text)};
        if (character.length == 0) {
            code_point = 0xfffd;
            character.length = 1;
        }
        text = span_after(text, character.length);
        if (keys->ignores_leading_zeros && !is_in_number && code_point == '0' && text.length > 0 &&
            ascii_is_digit(*text.data))
            continue;
        is_in_number = ascii_is_digit(*character.data);
        if (keys->ignores_punctuation && code_point < 0x80 && !ascii_is_alnum(*character.data))
            continue;
        if (keys->ignores_case)
            append_without_case(&keys->bytes, code_point, character);
        else
            buffer_add_span(&keys->bytes, character);
    }
}

static void append_value(struct index_keys *keys, struct value value)
{
    bool is_collated =
        keys->ignores_case || keys->ignores_punctuation || keys->ignores_leading_zeros;
    if (!is_collated || (value.type != BSON_TYPE_UTF8 && !value_is_container(value))) {
        key_append(&keys->bytes, value);
        return;
    }
    buffer_add_byte(&keys->bytes, (int)key_class_of(value.type));
    if (value.type == BSON_TYPE_UTF8) {
        append_text(keys, value_text(value));
    } else {
        struct cursor field;
        for (cursor_start(&field, value.bytes); cursor_next(&field);) {
            append_value(keys, field.value);
            buffer_add(&keys->bytes, field.name.data, field.name.length + 1);
        }
    }
    buffer_add_byte(&keys->bytes, KEY_END);
}

/* ---- The keys of a document */

/* How far one field of the index has got into the document. */
struct index_reach {
    struct value value;
    struct span rest;
    bool is_element; /* an array that is an element is a key as it is */
};

/* Stops at the path's end, or at an array whose elements each give a key. */
static struct index_reach advance(struct index_reach reach)
{
    while (reach.rest.data) {
        struct path_step step = path_step(reach.rest);
        struct value next = value_is_container(reach.value)
                                ? document_get(reach.value.bytes, step.part)
                                : MISSING_VALUE;
        bool is_array = reach.value.type == BSON_TYPE_ARRAY;
        if (is_array && !next.type)
            break;
        reach = (struct index_reach){next, step.rest, is_array};
    }
    return reach;
}

static bool fans_out(const struct index_reach *reach)
{
    return reach->value.type == BSON_TYPE_ARRAY && (reach->rest.data || !reach->is_element);
}

static void add_key(struct index_keys *keys, const struct index_reach *reaches,
                    index_key_array *out)
{
    bool is_missing = true;
    keys->bytes.length = 0;
    for (size_t i = 0; i < keys->field_count; i++) {
        is_missing &= reaches[i].value.type == TYPE_MISSING;
        append_value(keys, reaches[i].value);
    }
    if (is_missing && keys->is_sparse)
        return;
    XXH128_hash_t hash = XXH3_128bits(buffer_span(&keys->bytes).data, keys->bytes.length);
    array_push(out, (struct index_key){{hash.low64, hash.high64}});
}

static void add_keys(struct index_keys *keys, const struct index_reach *reaches,
                     index_key_array *out);

/* The fields that lie in one array go through its elements together. */
static void add_keys_of_element(struct index_keys *keys, const struct index_reach *reaches,
                                struct value element, index_key_array *out)
{
    struct index_reach next[INDEX_MAX_FIELDS];
    for (size_t i = 0; i < keys->field_count; i++) {
        if (!fans_out(&reaches[i]))
            next[i] = reaches[i];
        else if (reaches[i].rest.data && element.type != BSON_TYPE_DOCUMENT)
            next[i] = (struct index_reach){.value = MISSING_VALUE};
        else
            next[i] = advance((struct index_reach){element, reaches[i].rest, true});
    }
    add_keys(keys, next, out);
}

static void add_keys(struct index_keys *keys, const struct index_reach *reaches,
                     index_key_array *out)
{
    struct span array = {NULL, 0};
    for (size_t i = 0; i < keys->field_count; i++) {
        if (!fans_out(&reaches[i]))
            continue;
        if (array.data && array.data != reaches[i].value.bytes.data)
            return; /* no server indexes two arrays side by side */
        array = reaches[i].value.bytes;
    }
    if (!array.data) {
        add_key(keys, reaches, out);
        return;
    }
    if (array.length == EMPTY_DOCUMENT.length)
        add_keys_of_element(keys, reaches, (struct value){BSON_TYPE_UNDEFINED, {"", 0}}, out);
    struct cursor item;
    for (cursor_start(&item, array); cursor_next(&item);)
        add_keys_of_element(keys, reaches, item.value, out);
}

void index_keys_list(struct index_keys *keys, struct span document, index_key_array *out)
{
    out->count = 0;
    if (filter_matches(&keys->filter, document)) {
        struct index_reach reaches[INDEX_MAX_FIELDS];
        for (size_t i = 0; i < keys->field_count; i++)
            reaches[i] =
                advance((struct index_reach){document_value(document), keys->fields[i], false});
        add_keys(keys, reaches, out);
    }
}
