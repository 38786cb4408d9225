#include "cli/ids/forms.h"

#include "base/base64.h"
#include "base/utf8.h"
#include "base/uuid_text.h"

#define ID_BASE64_LENGTH BASE64_LENGTH(OBJECTID_SIZE)

const char *const form_names[] = {
    "hex", "shell", "json", "uuid", "uuid-zeros-after", "uuid-zeros-before", "base64", "raw", NULL,
};

enum form form_option(const struct call *call, int option)
{
    return (enum form)choice_option(call, option, form_names);
}

static objectid_uuid_mapping_t mapping_of(enum form form)
{
    return (objectid_uuid_mapping_t)(form - FORM_UUID);
}

struct hex_text hex_text(const objectid_t *id)
{
    struct hex_text result;
    objectid_format(id, result.text);
    return result;
}

/* Inlined, so that each form copies its few bytes without a call. */
static inline void output_wrapped(const objectid_t *ids, size_t count, struct span before,
                                  struct span after)
{
    size_t stride = before.length + OBJECTID_HEX_LENGTH + after.length;
    char *text = output_reserve(count * stride);
    for (size_t i = 0; i < count; i++) {
        memcpy(text + i * stride, before.data, before.length);
        memcpy(text + (i + 1) * stride - after.length, after.data, after.length);
    }
    objectid_format_many(ids, count, text + before.length, stride);
    output_commit(count * stride);
}

static void output_encoded(const objectid_t *ids, size_t count, enum form form)
{
    size_t stride = (form == FORM_BASE64 ? ID_BASE64_LENGTH : UUID_TEXT_LENGTH) + 1;
    char *line = output_reserve(count * stride);
    for (size_t i = 0; i < count; i++, line += stride) {
        if (form == FORM_BASE64) {
            base64_encode(line, ids[i].bytes, OBJECTID_SIZE, BASE64_URL_SAFE);
        } else {
            uint8_t uuid[OBJECTID_UUID_SIZE];
            objectid_to_uuid(uuid, &ids[i], mapping_of(form));
            uuid_format(line, uuid);
        }
        line[stride - 1] = '\n';
    }
    output_commit(count * stride);
}

void output_ids(const objectid_t *ids, size_t count, enum form form)
{
    if (form == FORM_HEX)
        output_wrapped(ids, count, SPAN(""), SPAN("\n"));
    else if (form == FORM_SHELL)
        output_wrapped(ids, count, SPAN("ObjectId('"), SPAN("')\n"));
    else if (form == FORM_JSON)
        output_wrapped(ids, count, SPAN("{\"$oid\":\""), SPAN("\"}\n"));
    else if (form == FORM_RAW)
        output_span((struct span){(const char *)ids, count * sizeof *ids});
    else
        output_encoded(ids, count, form);
}

/* Takes off what a shell, a CSV file or a list puts around a value. */
static struct span unwrap(struct span text)
{
    text = span_trim(text);
    span_drop_suffix(&text, ",");
    span_drop_prefix(&text, "new ");
    if (span_starts_with(text, "UUID(") && span_drop_suffix(&text, ")"))
        span_drop_prefix(&text, "UUID(");
    else if (span_starts_with(text, "{") && span_drop_suffix(&text, "}"))
        span_drop_prefix(&text, "{");
    text = span_unquote(text);
    span_drop_prefix(&text, "urn:uuid:");
    return text;
}

static size_t count_characters(struct span text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += (text.data[i] & 0xc0) != 0x80;
    return count;
}

/* Says how `word`, a part of `text`, differs from 24 hex digits. */
static bool explain_digits(struct span text, struct span word, struct failure *failure)
{
    size_t digits = span_run(word, ascii_is_hex);
    if (digits == word.length)
        return failure_input(failure, "an ObjectId needs 24 hex digits, but '%s' has %zu",
                             utf8_excerpt(text).text, digits);

    uint32_t code_point;
    struct span bad = span_after(word, digits);
    size_t width = utf8_decode(&code_point, bad);
    bad.length = width ? width : 1;
    size_t characters = count_characters(text);
    return failure_input(
        failure,
        "an ObjectId needs 24 hex digits, but '%s' has %zu character%s, and '%s' at "
        "position %zu is not a hex digit",
        utf8_excerpt(text).text, characters, plural(characters), utf8_excerpt(bad).text,
        count_characters(span_between(text.data, bad.data)) + 1);
}

/* The longest word is the likeliest attempt at an id, if it is anywhere near long enough. */
static struct span likeliest_word(struct span text)
{
    struct span longest = {text.data, 0};
    for (struct span rest = text; rest.length > 0;) {
        size_t length = span_run(rest, ascii_is_alnum);
        if (length > longest.length)
            longest = (struct span){rest.data, length};
        rest = span_after(rest, length ? length : 1);
    }
    return longest.length > OBJECTID_HEX_LENGTH / 2 ? longest : text;
}

static bool parse_strict(objectid_t *id, struct span text, struct failure *failure)
{
    if (objectid_parse(id, text.data, text.length, NULL) != OBJECTID_OK)
        return explain_digits(text, text, failure);
    return true;
}

static bool parse_pasted(objectid_t *id, struct span text, struct failure *failure)
{
    objectid_status_t status = objectid_extract(id, text.data, text.length);
    if (status == OBJECTID_OK)
        return true;
    if (status == OBJECTID_ERROR_AMBIGUOUS)
        return failure_input(failure,
                             "'%s' holds more than one ObjectId; 'oid scan' lists them all",
                             utf8_excerpt(text).text);

    uint8_t uuid[OBJECTID_UUID_SIZE];
    if (unwrap(text).length == UUID_TEXT_LENGTH && uuid_parse(uuid, unwrap(text)))
        return failure_input(
            failure,
            "an ObjectId needs 24 hex digits, but '%s' is a UUID; 'oid convert --from "
            "uuid' reads those",
            utf8_excerpt(text).text);
    return explain_digits(text, likeliest_word(text), failure);
}

static bool parse_uuid(objectid_t *id, struct span text, enum form form, struct failure *failure)
{
    uint8_t uuid[OBJECTID_UUID_SIZE];
    if (!uuid_parse(uuid, unwrap(text)))
        return failure_input(failure, "a UUID needs 32 hex digits, as 8-4-4-4-12, but '%s' came",
                             utf8_excerpt(text).text);
    if (objectid_from_uuid(id, uuid, mapping_of(form)) == OBJECTID_OK)
        return true;

    for (enum form other = FORM_UUID; form_is_uuid(other); other++) {
        if (objectid_from_uuid(id, uuid, mapping_of(other)) == OBJECTID_OK)
            return failure_input(failure, "no ObjectId maps to '%s' as %s; try --from %s",
                                 utf8_excerpt(text).text, form_names[form], form_names[other]);
    }
    return failure_input(failure, "no ObjectId maps to '%s', so this UUID was not made from one",
                         utf8_excerpt(text).text);
}

static bool parse_base64(objectid_t *id, struct span text, struct failure *failure)
{
    struct span digits = unwrap(text);
    size_t size;
    if (digits.length == ID_BASE64_LENGTH && base64_decode(id->bytes, &size, digits) &&
        size == OBJECTID_SIZE)
        return true;
    return failure_input(failure, "an ObjectId in base64 needs 16 base64 characters, but '%s' came",
                         utf8_excerpt(text).text);
}

bool parse_form(objectid_t *id, struct span text, enum form form, struct failure *failure)
{
    if (span_has(text, '\0'))
        return failure_input(failure, NUL_ADVICE);
    if (form == FORM_STRICT_HEX)
        return parse_strict(id, text, failure);
    if (form == FORM_BASE64)
        return parse_base64(id, text, failure);
    if (form_is_uuid(form))
        return parse_uuid(id, text, form, failure);
    return parse_pasted(id, text, failure);
}
