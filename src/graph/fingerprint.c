#include "graph/fingerprint.h"

#include "base/uuid_text.h"
#include "document/id_form.h"
#include "document/key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define INTEGER_MARK UINT32_C(0xa5c3e1ff) /* As an ObjectId's time, this lies in 2106. */
#define SHORTEST_TOKEN ((size_t)8)
#define LONGEST_TOKEN 64
#define MAX_EXACT_DIGITS 18

static uint32_t odd_spelling(uint64_t hash)
{
    return (uint32_t)hash | UINT32_C(1) << 31;
}

static struct fingerprint hashed(struct span bytes, enum key_kind kind, uint32_t spelling)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.data, bytes.length, kind);
    return (struct fingerprint){
        {{(uint32_t)hash.low64, (uint32_t)(hash.low64 >> 32), (uint32_t)hash.high64}},
        spelling,
        kind};
}

/* Its low bytes stand where an ObjectId has its counter, which the join counts on for speed. */
static struct fingerprint of_integer(int64_t number, uint32_t spelling)
{
    uint64_t bits = (uint64_t)number;
    return (struct fingerprint){
        {{INTEGER_MARK, (uint32_t)(bits >> 32), BSON_UINT32_TO_BE((uint32_t)bits)}},
        spelling,
        KIND_INTEGER};
}

/* Two texts for one key are equal if they have the same marks, and their capitals in the same
 * places. */
static uint32_t spelling_of_hex(struct span text, size_t usual_length)
{
    if (text.length == usual_length && fingerprint_lacks_capitals(text))
        return SPELLED_AS_TEXT;

    uint64_t pattern = text.length;
    bool has_small_letters = false;
    for (size_t i = 0; i < text.length; i++)
        has_small_letters |= text.data[i] >= 'a' && text.data[i] <= 'f';
    for (size_t i = 0; i < text.length && has_small_letters; i++) {
        bool is_usual = ascii_is_hex(text.data[i]) && text.data[i] & 0x20;
        pattern = pattern * 1000003 + (is_usual                     ? 0
                                       : ascii_is_hex(text.data[i]) ? 1
                                                                    : (uint8_t)text.data[i]);
    }
    return odd_spelling(XXH3_64bits(&pattern, sizeof pattern));
}

/* Only the way that a program prints an integer counts, so that 007 stays a text. */
static bool read_digits(int64_t *number, struct span text)
{
    bool is_negative = span_drop_prefix(&text, "-");
    if (text.length == 0 || text.length > MAX_EXACT_DIGITS ||
        span_run(text, ascii_is_digit) < text.length ||
        (*text.data == '0' && (text.length > 1 || is_negative)))
        return false;
    *number = 0;
    for (size_t i = 0; i < text.length; i++)
        *number = *number * 10 + (text.data[i] - '0');
    *number = is_negative ? -*number : *number;
    return true;
}

struct letter_counts {
    size_t small;
    size_t inner_capitals;
    size_t digits;
    size_t hex;
    size_t switches; /* from one of those three kinds to another */
};

static bool is_token_byte(char byte)
{
    return ascii_is_alnum(byte) || byte == '-' || byte == '_';
}

/* False if the text has a character that no token has, as most texts do. */
static bool count_letters(struct letter_counts *counts, struct span text)
{
    if (span_run(text, is_token_byte) < text.length)
        return false;
    enum { SMALL, CAPITAL, DIGIT, MARK } last = MARK;
    *counts = (struct letter_counts){0};
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        unsigned own = ascii_is_digit(byte)     ? DIGIT
                       : !ascii_is_letter(byte) ? MARK
                       : byte & 0x20            ? SMALL
                                                : CAPITAL;
        counts->small += own == SMALL;
        counts->inner_capitals += own == CAPITAL && i > 0;
        counts->digits += own == DIGIT;
        counts->hex += ascii_is_hex(byte) || byte == '-';
        counts->switches += own != last && own != MARK && last != MARK;
        last = own;
    }
    return true;
}

/* Keys of Parse, Meteor, nanoid and ULID, which by chance may look like a word. */
static bool has_usual_length(struct span text)
{
    return text.length == 10 || text.length == 17 || text.length == 21 || text.length == 26;
}

static uint32_t traits_of(struct span text)
{
    if (span_is(text, "null") || span_is(text, "undefined") || span_is(text, "[object Object]") ||
        span_is(text, "NaN"))
        return TEXT_IS_BUG;
    if (text.length < SHORTEST_TOKEN)
        return span_is_any_case(text, "null") || span_is_any_case(text, "none") ||
                       span_is_any_case(text, "n/a") || span_is(text, "\\N")
                   ? TEXT_MEANS_NONE
                   : 0;
    struct span trimmed = span_trim(text);
    struct letter_counts counts;
    if (trimmed.length < SHORTEST_TOKEN || trimmed.length > LONGEST_TOKEN ||
        !count_letters(&counts, trimmed))
        return 0;

    /* In random letters and digits the kind switches at over 40% of the places, and in words at
     * few. With letters of one case, as in a ULID, it is barely 40%, so a long key needs less. */
    bool is_long_in_one_case = trimmed.length >= 20 && !(counts.small && counts.inner_capitals);
    bool looks_random =
        10 * counts.switches >= (is_long_in_one_case ? 2 : 3) * (trimmed.length - 1);
    bool is_hex = counts.hex == trimmed.length && trimmed.length >= 2 * SHORTEST_TOKEN;
    if (trimmed.length < text.length)
        return looks_random || is_hex ? TEXT_IS_PADDED : 0;
    bool is_mixed = counts.inner_capitals + counts.digits > 0 && counts.switches > 0;
    if (!is_mixed && !is_hex && !has_usual_length(text))
        return 0;
    return (uint32_t)text.length | (looks_random ? TEXT_LOOKS_RANDOM : 0) |
           (is_hex ? TEXT_IS_HEX : 0);
}

bool fingerprint_is_map_key(struct span name)
{
    size_t digits = span_run(name, ascii_is_digit);
    if (digits > 0 &&
        (digits == name.length || (digits == 4 && name.length >= 7 && strchr("-/_", name.data[4]))))
        return true;
    /* A name in camel case switches often too, but is mostly small letters. */
    struct letter_counts counts;
    if (name.length < 10 || name.length > LONGEST_TOKEN || !count_letters(&counts, name))
        return false;
    return (counts.hex == name.length && name.length >= 2 * SHORTEST_TOKEN) ||
           (5 * counts.switches >= 2 * (name.length - 1) && 3 * counts.small <= 2 * name.length &&
            !span_has(name, '_'));
}

struct join_key fingerprint_combine(uint32_t number, const struct join_key *one,
                                    const struct join_key *other)
{
    const struct join_key parts[] = {{{number}}, *one, *other};
    return hashed((struct span){(const char *)parts, sizeof parts}, KIND_OTHER, 0).key;
}

static struct fingerprint of_uuid(struct span bytes, uint32_t spelling)
{
    static const char nil[OBJECTID_UUID_SIZE];
    if (memcmp(bytes.data, nil, sizeof nil) == 0)
        return (struct fingerprint){.spelling = spelling, .kind = KIND_UUID};
    return hashed(bytes, KIND_UUID, spelling);
}

static struct fingerprint of_text(struct value value)
{
    struct span text = value_text(value);
    objectid_t id;
    uint8_t uuid[OBJECTID_UUID_SIZE];
    int64_t number;
    if (text.length == OBJECTID_HEX_LENGTH
            ? id_form_is_key(&id, text)
            : text.length > OBJECTID_HEX_LENGTH &&
                  id_form_of(&id, (struct value){BSON_TYPE_UTF8, value.bytes}))
        return fingerprint_of_id(&id, spelling_of_hex(text, OBJECTID_HEX_LENGTH));
    if (text.length >= 2 * sizeof uuid && uuid_parse(uuid, text))
        return of_uuid((struct span){(const char *)uuid, sizeof uuid},
                       spelling_of_hex(text, UUID_TEXT_LENGTH));
    if (read_digits(&number, text))
        return of_integer(number, SPELLED_AS_TEXT);
    return hashed(text, KIND_TEXT, traits_of(text));
}

/* Which of a container's ids are no ObjectIds, and how each of those is written. */
static uint64_t pattern_of_ids(struct value container)
{
    uint64_t pattern = 0;
    struct cursor field;
    for (cursor_start(&field, container.bytes); cursor_next(&field);) {
        objectid_t id;
        uint64_t own = 0;
        if (field.value.type == BSON_TYPE_UTF8 && id_form_of(&id, field.value))
            own = 1 + (uint64_t)spelling_of_hex(value_text(field.value), OBJECTID_HEX_LENGTH);
        else if (value_is_container(field.value))
            own = id_form_of(&id, field.value) ? field.value.bytes.length
                                               : pattern_of_ids(field.value);
        pattern = pattern * 1000003 + own;
    }
    return pattern;
}

static struct fingerprint of_other(struct value value, struct buffer *scratch)
{
    uint64_t pattern = value_is_container(value) ? pattern_of_ids(value) : 0;
    struct buffer plain = {0};
    if (pattern) {
        id_form_append_plain(&plain, value);
        value.bytes = buffer_span(&plain);
    }
    scratch->length = 0;
    key_append(scratch, value);
    buffer_free(&plain);
    return hashed(buffer_span(scratch), KIND_OTHER,
                  pattern ? odd_spelling(XXH3_64bits(&pattern, sizeof pattern)) : SPELLED_NATIVELY);
}

/* A decimal equals an integer if their keys do. Rounding finds the only one that it can be. */
static struct fingerprint of_decimal(struct value decimal, struct buffer *scratch)
{
    char text[BSON_DECIMAL128_STRING];
    value_decimal_text(text, decimal);
    long double rounded = strtold(text, NULL);
    int64_t number = rounded >= -0x1p63L && rounded < 0x1p63L ? (int64_t)rounded : 0;
    uint64_t bytes = BSON_UINT64_TO_LE((uint64_t)number);
    struct fingerprint integer =
        of_other((struct value){BSON_TYPE_INT64, {(const char *)&bytes, sizeof bytes}}, scratch);
    struct fingerprint own = of_other(decimal, scratch);
    return memcmp(&own.key, &integer.key, sizeof own.key) == 0
               ? of_integer(number, SPELLED_NATIVELY)
               : own;
}

struct fingerprint fingerprint_of(struct value value, struct buffer *scratch)
{
    objectid_t id;
    double real;
    switch (value.type) {
    case BSON_TYPE_OID:
        return fingerprint_of_id(value.bytes.data, SPELLED_NATIVELY);
    case BSON_TYPE_UTF8:
    case BSON_TYPE_SYMBOL:
        return of_text(value);
    case BSON_TYPE_INT32:
    case BSON_TYPE_INT64:
        return of_integer(value_integer(value), SPELLED_NATIVELY);
    case BSON_TYPE_DOUBLE:
        real = value_double(value);
        if (real >= -0x1p63 && real < 0x1p63 && real == (double)(int64_t)real)
            return of_integer((int64_t)real, SPELLED_NATIVELY);
        break;
    case BSON_TYPE_DECIMAL128:
        return of_decimal(value, scratch);
    case BSON_TYPE_BINARY:
        if (value_is_uuid(value))
            return of_uuid(value_binary(value), SPELLED_NATIVELY);
        if (value_subtype(value) == BSON_SUBTYPE_UUID_DEPRECATED &&
            value_binary(value).length == OBJECTID_UUID_SIZE)
            return of_uuid(value_binary(value), odd_spelling(BSON_SUBTYPE_UUID_DEPRECATED));
        break;
    case BSON_TYPE_DOCUMENT:
        if (id_form_of(&id, value))
            return fingerprint_of_id(&id, odd_spelling(value.bytes.length));
        break;
    default:
        break;
    }
    return of_other(value, scratch);
}

struct value fingerprint_value(struct shaped_id *room, const struct join_key *key, bson_type_t type)
{
    if (type == BSON_TYPE_INT32 || type == BSON_TYPE_INT64) {
        uint64_t bytes =
            BSON_UINT64_TO_LE((uint64_t)key->words[1] << 32 | BSON_UINT32_FROM_BE(key->words[2]));
        memcpy(room->bytes, &bytes, sizeof bytes);
        return (struct value){type, {room->bytes, value_size(type, room->bytes)}};
    }
    objectid_t id;
    memcpy(&id, key, sizeof id);
    struct value value =
        id_shape_value(room, id, type == BSON_TYPE_OID ? SHAPE_OBJECTID : SHAPE_HEX);
    value.type = type;
    return value;
}
