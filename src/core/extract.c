/* The lenient reader: the one id in whatever a person pastes. */
#include "ascii.h"

#include <objectid.h>

/* The distinct ids seen so far: none, one, or too many. */
struct verdict {
    objectid_status_t status;
    objectid_t id;
};

static void witness(struct verdict *verdict, const objectid_t *id)
{
    if (verdict->status == OBJECTID_ERROR_NOT_FOUND)
        *verdict = (struct verdict){OBJECTID_OK, *id};
    else if (!objectid_equal(&verdict->id, id))
        verdict->status = OBJECTID_ERROR_AMBIGUOUS;
}

static void witness_scanned(struct verdict *verdict, objectid_scanner_t *scanner)
{
    objectid_t ids[16];
    size_t count;
    while ((count = objectid_scanner_next(scanner, ids, NULL, sizeof ids / sizeof *ids)) > 0) {
        for (size_t i = 0; i < count; i++)
            witness(verdict, &ids[i]);
    }
}

/* A row of numbers, read both ways at once, since its base is known only at its end. */
struct byte_list {
    size_t count;
    objectid_t as_hex;     /* 7f or 0x7f */
    objectid_t as_decimal; /* 127, or -68 from a language with signed bytes */
    bool not_hex;
    bool not_decimal;
    bool punctuated; /* it has commas or an opening bracket, as decimal lists do */
};

/* Reads `word` in the base, as far as a byte goes: any larger number gives some value above 255. */
static bool read_number(unsigned *value, const char *word, size_t length, unsigned base)
{
    *value = 0;
    for (size_t i = 0; i < length; i++) {
        if (!(base == 16 ? ascii_is_hex(word[i]) : ascii_is_digit(word[i])))
            return false;
        if (*value <= UINT8_MAX)
            *value = *value * base + ascii_hex_value(word[i]);
    }
    return length > 0;
}

/* Adds `word` to the list if it is a number. One that is no byte spoils the whole list. */
static bool append_number(struct byte_list *list, const char *word, size_t length, bool negative)
{
    unsigned hex = 0;
    unsigned decimal = 0;
    size_t prefix = length > 2 && word[0] == '0' && (word[1] | 0x20) == 'x' ? 2 : 0;
    bool is_hex = (prefix || length == 2) && read_number(&hex, word + prefix, length - prefix, 16);
    bool is_decimal = read_number(&decimal, word, length, 10);
    if (!is_hex && !is_decimal)
        return false;

    list->not_hex |= !is_hex || hex > UINT8_MAX || negative;
    list->not_decimal |=
        !is_decimal || decimal > (negative ? 128 : UINT8_MAX) || (length > 1 && word[0] == '0');
    if (list->count < OBJECTID_SIZE) {
        list->as_hex.bytes[list->count] = (uint8_t)hex;
        list->as_decimal.bytes[list->count] = (uint8_t)(negative ? -decimal : decimal);
    }
    list->count++;
    return true;
}

static void close_list(struct verdict *verdict, struct byte_list *list)
{
    if (list->count == OBJECTID_SIZE && !(list->not_hex && list->not_decimal)) {
        bool decimal = list->not_hex || (!list->not_decimal && list->punctuated);
        witness(verdict, decimal ? &list->as_decimal : &list->as_hex);
    }
    *list = (struct byte_list){0};
}

/* A word is letters and digits. A point joins two, so that 1.5 is no pair of numbers. */
static size_t word_length(const char *text, size_t left)
{
    size_t length = 0;
    while (length < left && (ascii_is_alnum(text[length]) ||
                             (text[length] == '.' && length > 0 && length + 1 < left &&
                              ascii_is_digit(text[length + 1]))))
        length++;
    return length;
}

/* A list is a row of numbers with only blanks and commas between them. */
static void witness_byte_lists(struct verdict *verdict, const char *text, size_t length)
{
    struct byte_list list = {0};
    for (size_t at = 0; at < length;) {
        bool negative = text[at] == '-' && at + 1 < length && ascii_is_digit(text[at + 1]) &&
                        (at == 0 || !ascii_is_alnum(text[at - 1]));
        at += negative;
        size_t word = word_length(text + at, length - at);
        if (word > 0) {
            if (!append_number(&list, text + at, word, negative))
                close_list(verdict, &list);
            at += word;
            continue;
        }
        char mark = text[at++];
        if (mark != ',' && !ascii_is_space(mark))
            close_list(verdict, &list);
        list.punctuated |= mark == '[' || (mark == ',' && list.count % OBJECTID_SIZE != 0);
    }
    close_list(verdict, &list);
}

objectid_status_t objectid_extract(objectid_t *id, const char *text, size_t length)
{
    if (objectid_parse(id, text, length, NULL) == OBJECTID_OK)
        return OBJECTID_OK;

    struct verdict verdict = {.status = OBJECTID_ERROR_NOT_FOUND};
    objectid_scanner_t scanner = OBJECTID_SCANNER_INIT;
    objectid_scanner_feed(&scanner, text, length);
    witness_scanned(&verdict, &scanner);
    objectid_scanner_finish(&scanner);
    witness_scanned(&verdict, &scanner);

    /* Twelve numbers and their separators need 23 bytes, beside any id already found. */
    size_t taken = verdict.status == OBJECTID_ERROR_NOT_FOUND ? 0 : OBJECTID_HEX_LENGTH;
    if (length >= taken + 2 * OBJECTID_SIZE - 1)
        witness_byte_lists(&verdict, text, length);

    if (verdict.status == OBJECTID_OK)
        *id = verdict.id;
    return verdict.status;
}
