/* BSON values as views of their bytes, and a cursor over a document's fields. Everything here
 * trusts the bytes: see validate.h. */
#ifndef DOCUMENT_VALUE_H
#define DOCUMENT_VALUE_H

#include "base/failure.h"
#include "base/span.h"

#include <bson/bson.h>
#include <objectid.h>

#define MAX_DOCUMENT_SIZE ((size_t)16 << 20)
/* A server stores a little more than it takes, so that an update or an added _id still fits. */
#define MAX_STORED_SIZE (MAX_DOCUMENT_SIZE + ((size_t)16 << 10))
#define MAX_DEPTH 200 /* the document itself is level 1 */
#define TOO_LARGE "the document is larger than the limit of 16 MiB"
#define TOO_DEEP "the document is nested deeper than the limit of 200 levels"

#define LENGTH_SIZE sizeof(int32_t)
#define EMPTY_DOCUMENT ((struct span){"\5\0\0\0", 5})
#define TYPE_MISSING BSON_TYPE_EOD

struct value {
    bson_type_t type;
    struct span bytes; /* what follows the field's name */
};

#define MISSING_VALUE ((struct value){TYPE_MISSING, {"", 0}})
#define NULL_VALUE ((struct value){BSON_TYPE_NULL, {"", 0}})

/* The first field of that name, or MISSING_VALUE. */
struct value document_get(struct span document, struct span name);
size_t document_count(struct span document);

/* MongoDB's $type alias, "missing" for TYPE_MISSING, or NULL if there is no such type. */
const char *value_type_alias(unsigned type);

static inline uint32_t value_load32(const char *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return BSON_UINT32_FROM_LE(value);
}

static inline uint64_t value_load64(const char *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return BSON_UINT64_FROM_LE(value);
}

/* for (cursor_start(&field, document); cursor_next(&field);)
 * libbson's iterator has checked these bytes once. Not checking them again is
 * much faster. */
struct cursor {
    const char *next;
    struct span name;
    struct value value;
};

size_t value_rare_size(bson_type_t type, const char *bytes);

static inline size_t value_size(bson_type_t type, const char *bytes)
{
    switch (type) {
    case BSON_TYPE_UTF8:
        return LENGTH_SIZE + value_load32(bytes);
    case BSON_TYPE_DOCUMENT:
    case BSON_TYPE_ARRAY:
        return value_load32(bytes);
    case BSON_TYPE_OID:
        return OBJECTID_SIZE;
    case BSON_TYPE_DOUBLE:
    case BSON_TYPE_DATE_TIME:
    case BSON_TYPE_INT64:
        return sizeof(int64_t);
    case BSON_TYPE_INT32:
        return sizeof(int32_t);
    case BSON_TYPE_BOOL:
        return 1;
    default:
        return value_rare_size(type, bytes);
    }
}

static inline void cursor_start(struct cursor *cursor, struct span document)
{
    cursor->next = document.data + LENGTH_SIZE;
}

static inline bool cursor_next(struct cursor *cursor)
{
    bson_type_t type = (uint8_t)*cursor->next;
    if (type == BSON_TYPE_EOD)
        return false;
    const char *bytes = cursor->next + 1;
    while (*bytes++) { /* names are too short to repay a call of strlen */
    }
    cursor->name = span_between(cursor->next + 1, bytes - 1);
    cursor->value = (struct value){type, {bytes, value_size(type, bytes)}};
    cursor->next = span_end(cursor->value.bytes);
    return true;
}

/* Takes the first document off a run of them. */
static inline struct span document_take(struct span *run)
{
    struct span document = {run->data, value_load32(run->data)};
    *run = span_after(*run, document.length);
    return document;
}

static inline struct value document_value(struct span document)
{
    return (struct value){BSON_TYPE_DOCUMENT, document};
}

static inline struct value value_of_id(const objectid_t *id)
{
    return (struct value){BSON_TYPE_OID, {(const char *)id, sizeof *id}};
}

static inline bool value_is_container(struct value value)
{
    return value.type == BSON_TYPE_DOCUMENT || value.type == BSON_TYPE_ARRAY;
}

static inline bool value_is_integer(struct value value)
{
    return value.type == BSON_TYPE_INT32 || value.type == BSON_TYPE_INT64;
}

static inline bool value_identical(struct value a, struct value b)
{
    return a.type == b.type && span_equal(a.bytes, b.bytes);
}

/* Of an int, a long or a date. */
static inline int64_t value_integer(struct value value)
{
    return value.type == BSON_TYPE_INT32 ? (int32_t)value_load32(value.bytes.data)
                                         : (int64_t)value_load64(value.bytes.data);
}

static inline double value_double(struct value value)
{
    uint64_t bits = value_load64(value.bytes.data);
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* Of a string, symbol, code, code with scope or DBPointer. A NUL follows it. */
static inline struct span value_text(struct value value)
{
    const char *start = value.bytes.data + (value.type == BSON_TYPE_CODEWSCOPE ? LENGTH_SIZE : 0);
    return (struct span){start + LENGTH_SIZE, value_load32(start) - 1};
}

/* Of code with scope. */
static inline struct span value_scope(struct value value)
{
    return span_between(span_end(value_text(value)) + 1, span_end(value.bytes));
}

/* Of an ObjectId or a DBPointer. */
static inline objectid_t value_id(struct value value)
{
    objectid_t id;
    memcpy(&id, span_end(value.bytes) - sizeof id, sizeof id);
    return id;
}

static inline uint8_t value_subtype(struct value binary)
{
    return (uint8_t)binary.bytes.data[LENGTH_SIZE];
}

static inline struct span value_binary(struct value binary)
{
    bool has_second_length = value_subtype(binary) == BSON_SUBTYPE_BINARY_DEPRECATED;
    return span_after(binary.bytes, LENGTH_SIZE + 1 + (has_second_length ? LENGTH_SIZE : 0));
}

static inline bool value_is_uuid(struct value value)
{
    return value.type == BSON_TYPE_BINARY && value_subtype(value) == BSON_SUBTYPE_UUID &&
           value_binary(value).length == OBJECTID_UUID_SIZE;
}

static inline struct span value_regex_pattern(struct value regex)
{
    return span_of(regex.bytes.data);
}

static inline struct span value_regex_options(struct value regex)
{
    return span_of(span_end(value_regex_pattern(regex)) + 1);
}

void value_decimal_text(char text[BSON_DECIMAL128_STRING], struct value decimal);

/* Whether it is a string of exactly 24 hex digits, and if so the id that it spells. */
static inline bool value_is_hex_string(objectid_t *id, struct value value)
{
    return value.type == BSON_TYPE_UTF8 &&
           value.bytes.length == LENGTH_SIZE + OBJECTID_HEX_LENGTH + 1 &&
           objectid_parse(id, value_text(value).data, OBJECTID_HEX_LENGTH, NULL) == OBJECTID_OK;
}

#endif
