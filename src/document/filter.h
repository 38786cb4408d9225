/* Filters for all but a server: conditions on paths, all of which must hold. */
#ifndef DOCUMENT_FILTER_H
#define DOCUMENT_FILTER_H

#include "base/buffer.h"
#include "document/value.h"

/* Equality is FILTER_IN with one value. $ne, $nin and $exists: false are negations. */
enum filter_test {
    FILTER_IN,
    FILTER_GT,
    FILTER_GTE,
    FILTER_LT,
    FILTER_LTE,
    FILTER_TYPE,
    FILTER_EXISTS
};

struct filter_condition {
    struct span path;
    enum filter_test test;
    bool negated;
    struct buffer key_bytes;
    ARRAY(struct span) keys; /* those of the operands, sorted and distinct */
    uint64_t types[4];       /* a bit for each BSON type */
};

/* Start it as all zeros. It points into the documents that are added. */
struct filter {
    ARRAY(struct filter_condition) conditions;
    struct buffer scratch;
};

/* Refuses any operator but $eq $ne $gt $gte $lt $lte $in $nin $type $exists. */
bool filter_add(struct filter *filter, struct span document, struct failure *failure);
bool filter_matches(struct filter *filter, struct span document);
void filter_free(struct filter *filter);

/* Whether $in takes the value as data, here and on a server, and well within a server's limits. */
bool filter_can_seek(struct value value);

/* Whether a path as path.h writes it means the same in a filter. */
static inline bool filter_can_name(const char *path)
{
    return !strpbrk(path, "*$\\");
}

static inline bool filter_condition_has_type(const struct filter_condition *condition,
                                             unsigned type)
{
    return condition->types[type / 64] >> type % 64 & 1;
}

#endif
