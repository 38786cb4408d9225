#include "document/value.h"

size_t value_rare_size(bson_type_t type, const char *bytes)
{
    switch (type) {
    case BSON_TYPE_BINARY:
        return LENGTH_SIZE + 1 + value_load32(bytes);
    case BSON_TYPE_CODE:
    case BSON_TYPE_SYMBOL:
        return LENGTH_SIZE + value_load32(bytes);
    case BSON_TYPE_DBPOINTER:
        return LENGTH_SIZE + value_load32(bytes) + OBJECTID_SIZE;
    case BSON_TYPE_CODEWSCOPE:
        return value_load32(bytes);
    case BSON_TYPE_REGEX: {
        size_t pattern = strlen(bytes) + 1;
        return pattern + strlen(bytes + pattern) + 1;
    }
    case BSON_TYPE_TIMESTAMP:
        return sizeof(uint64_t);
    case BSON_TYPE_DECIMAL128:
        return sizeof(bson_decimal128_t);
    default:
        return 0;
    }
}

struct value document_get(struct span document, struct span name)
{
    struct cursor field;
    for (cursor_start(&field, document); cursor_next(&field);) {
        if (span_equal(field.name, name))
            return field.value;
    }
    return MISSING_VALUE;
}

size_t document_count(struct span document)
{
    size_t count = 0;
    struct cursor field;
    for (cursor_start(&field, document); cursor_next(&field);)
        count++;
    return count;
}

const char *value_type_alias(unsigned type)
{
    static const char *const aliases[] = {
        [TYPE_MISSING] = "missing",          [BSON_TYPE_DOUBLE] = "double",
        [BSON_TYPE_UTF8] = "string",         [BSON_TYPE_DOCUMENT] = "object",
        [BSON_TYPE_ARRAY] = "array",         [BSON_TYPE_BINARY] = "binData",
        [BSON_TYPE_UNDEFINED] = "undefined", [BSON_TYPE_OID] = "objectId",
        [BSON_TYPE_BOOL] = "bool",           [BSON_TYPE_DATE_TIME] = "date",
        [BSON_TYPE_NULL] = "null",           [BSON_TYPE_REGEX] = "regex",
        [BSON_TYPE_DBPOINTER] = "dbPointer", [BSON_TYPE_CODE] = "javascript",
        [BSON_TYPE_SYMBOL] = "symbol",       [BSON_TYPE_CODEWSCOPE] = "javascriptWithScope",
        [BSON_TYPE_INT32] = "int",           [BSON_TYPE_TIMESTAMP] = "timestamp",
        [BSON_TYPE_INT64] = "long",          [BSON_TYPE_DECIMAL128] = "decimal",
        [BSON_TYPE_MAXKEY] = "maxKey",       [BSON_TYPE_MINKEY] = "minKey",
    };
    return type < COUNT_OF(aliases) ? aliases[type] : NULL;
}

void value_decimal_text(char text[BSON_DECIMAL128_STRING], struct value decimal)
{
    bson_decimal128_t number = {.low = value_load64(decimal.bytes.data),
                                .high = value_load64(decimal.bytes.data + 8)};

    /* IEEE 754 reads a coefficient of 10^34 or more as zero. libbson does so only from 2^113. */
    const uint64_t coefficient_mask = (UINT64_C(1) << 49) - 1;
    const bson_decimal128_t limit = {.high = UINT64_C(0x1ed09bead87c0),
                                     .low = UINT64_C(0x378d8e6400000000)};
    uint64_t high = number.high & coefficient_mask;
    bool is_plain = (number.high >> 61 & 3) != 3;
    if (is_plain && (high > limit.high || (high == limit.high && number.low >= limit.low)))
        number = (bson_decimal128_t){.high = number.high & ~coefficient_mask};
    bson_decimal128_to_string(&number, text);
}
