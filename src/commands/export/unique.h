/* MongoDB's unique indexes, in the terms that SQL can say. */
#ifndef COMMANDS_EXPORT_UNIQUE_H
#define COMMANDS_EXPORT_UNIQUE_H

#include "base/buffer.h"
#include "document/value.h"

#include <stdatomic.h>

/* Why an index is not carried over. Its definition shows the first four, and the data the rest. */
enum unique_gap {
    GAP_COLLATION,
    GAP_KIND,
    GAP_FIELD_NAME,
    GAP_FILTER,
    GAP_ARRAY,
    GAP_VALUE,
    GAP_JSONB,
    GAP_LONG_KEY,
    GAP_DUPLICATE
};

#define GAPS_OF_DEFINITION ((1U << GAP_ARRAY) - 1)

struct unique_field {
    struct span path;
    const struct export_link *column; /* or NULL, if only the document has the field */
};

enum unique_test { TEST_EXISTS, TEST_IS_STRING, TEST_IS_OBJECTID, TEST_EQUALS };

struct unique_condition {
    struct span path;
    enum unique_test test;
    struct value operand; /* for TEST_EQUALS: null, a boolean, an integer or a plain string */
};

/* Its paths and operands point into the metadata, and hold nothing that JSON escapes. */
struct unique_index {
    size_t collection;
    struct span name;
    struct span sql_name;
    struct buffer fields;     /* of struct unique_field */
    struct buffer conditions; /* of struct unique_condition, which must all hold */
    bool is_sparse;
    atomic_uint gaps; /* a set of enum unique_gap */
};

static inline void unique_add_gap(struct unique_index *index, enum unique_gap gap)
{
    if (!(index->gaps & 1U << gap))
        index->gaps |= 1U << gap;
}

static inline size_t unique_field_count(const struct unique_index *index)
{
    return BUFFER_COUNT(index->fields, struct unique_field);
}

static inline const struct unique_field *unique_field_at(const struct unique_index *index, size_t i)
{
    return &BUFFER_ITEMS(index->fields, struct unique_field)[i];
}

static inline size_t unique_condition_count(const struct unique_index *index)
{
    return BUFFER_COUNT(index->conditions, struct unique_condition);
}

static inline const struct unique_condition *unique_condition_at(const struct unique_index *index,
                                                                 size_t i)
{
    return &BUFFER_ITEMS(index->conditions, struct unique_condition)[i];
}

#endif
