/* The stretches of the _id index that a filter can match in. */
#ifndef DATABASE_STORE_PLAN_H
#define DATABASE_STORE_PLAN_H

#include "document/filter.h"

/* Both ends are included. The filter still judges each document within. */
struct store_key_range {
    struct span low;
    struct span high;
};

/* It points into the filter. */
struct store_plan {
    struct store_key_range range;
    const struct span *points; /* if not NULL, only these keys, in order */
    size_t count;              /* of stretches */
};

struct store_plan store_plan_for(const struct filter *filter);

static inline struct store_key_range store_plan_stretch(const struct store_plan *plan, size_t index)
{
    return plan->points ? (struct store_key_range){plan->points[index], plan->points[index]}
                        : plan->range;
}

#endif
