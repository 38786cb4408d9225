/* Checks untrusted BSON. libbson's iterator checks each field's extent. Its bson_validate is not
 * used, since that recurses without a limit. */
#include "base/utf8.h"
#include "document/value.h"

struct validation {
    const char *start;
    bool *has_bad_text; /* NULL if bad text is a failure */
    struct failure *failure;
};

static bool check_document(const struct validation *validation, struct span document, int depth);

static bool damaged(const struct validation *validation, const char *at, const char *cause)
{
    return failure_input(validation->failure, "bad BSON at byte %td of the document: %s",
                         at - validation->start, cause);
}

static inline bool check_utf8(const struct validation *validation, struct span text)
{
    if (utf8_is_ascii(text) || utf8_is_valid(text))
        return true;
    if (!validation->has_bad_text)
        return damaged(validation, text.data, "a text is not UTF-8");
    *validation->has_bad_text = true;
    return true;
}

/* `bytes` should be exactly a length, a text and a NUL. */
static inline bool check_string(const struct validation *validation, struct span bytes)
{
    if (bytes.length <= LENGTH_SIZE || value_load32(bytes.data) != bytes.length - LENGTH_SIZE ||
        span_end(bytes)[-1] != '\0')
        return damaged(validation, bytes.data, "a string's length is wrong");
    return check_utf8(validation, span_after(bytes, LENGTH_SIZE));
}

static bool check_code_with_scope(const struct validation *validation, struct value code, int depth)
{
    struct span rest = span_after(code.bytes, LENGTH_SIZE);
    if (rest.length < LENGTH_SIZE || value_load32(rest.data) > rest.length - LENGTH_SIZE)
        return damaged(validation, rest.data, "a string's length is wrong");
    return check_string(validation,
                        (struct span){rest.data, LENGTH_SIZE + value_load32(rest.data)}) &&
           check_document(validation, value_scope(code), depth + 1);
}

static bool check_value(const struct validation *validation, struct value value, int depth)
{
    switch (value.type) {
    case BSON_TYPE_DOCUMENT:
    case BSON_TYPE_ARRAY:
        return check_document(validation, value.bytes, depth + 1);
    case BSON_TYPE_UTF8:
    case BSON_TYPE_CODE:
    case BSON_TYPE_SYMBOL:
        return check_string(validation, value.bytes);
    case BSON_TYPE_DBPOINTER:
        return check_string(validation,
                            (struct span){value.bytes.data, value.bytes.length - OBJECTID_SIZE});
    case BSON_TYPE_CODEWSCOPE:
        return check_code_with_scope(validation, value, depth);
    case BSON_TYPE_REGEX:
        return check_utf8(validation, value.bytes);
    case BSON_TYPE_BINARY: /* the old subtype holds its length twice */
        return value_subtype(value) != BSON_SUBTYPE_BINARY_DEPRECATED ||
               value_load32(value.bytes.data) >= LENGTH_SIZE ||
               damaged(validation, value.bytes.data, "a binary value's length is wrong");
    default:
        return true;
    }
}

static bool check_document(const struct validation *validation, struct span document, int depth)
{
    if (depth > MAX_DEPTH)
        return failure_input(validation->failure, TOO_DEEP);
    if (document.length < EMPTY_DOCUMENT.length || value_load32(document.data) != document.length ||
        span_end(document)[-1] != '\0')
        return damaged(validation, document.data, "a document does not end where its length says");

    const char *next = document.data + LENGTH_SIZE;
    bson_iter_t iterator;
    bool started =
        bson_iter_init_from_data(&iterator, (const uint8_t *)document.data, document.length);
    while (started && bson_iter_next(&iterator)) {
        /* libbson has no call for a value's extent, but its iterator shows it. */
        const char *bytes = document.data + iterator.d1;
        struct value value = {(uint8_t)*next,
                              span_between(bytes, document.data + iterator.next_off)};
        if (!check_utf8(validation, span_between(next + 1, bytes)) ||
            !check_value(validation, value, depth))
            return false;
        next = span_end(value.bytes);
    }
    if (next == span_end(document) - 1)
        return true;
    return damaged(validation, next,
                   *next && value_type_alias((uint8_t)*next) ? "a field's value is damaged"
                                                             : "a field has no known type");
}

bool document_validate(struct span document, struct failure *failure)
{
    if (document.length > MAX_DOCUMENT_SIZE)
        return failure_input(failure, TOO_LARGE);
    return check_document(&(struct validation){document.data, NULL, failure}, document, 1);
}

bool document_check(struct span document, bool *has_bad_text, struct failure *failure)
{
    *has_bad_text = false;
    if (document.length > MAX_STORED_SIZE)
        return failure_input(failure, TOO_LARGE);
    return check_document(&(struct validation){document.data, has_bad_text, failure}, document, 1);
}
