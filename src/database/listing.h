/* The collections of one source, numbered from 0, as its back end finds them. */
#ifndef DATABASE_LISTING_H
#define DATABASE_LISTING_H

#include "base/names.h"
#include "database/collection.h"

#define LISTING_LIMIT 1000000

/* Start it as all zeros. */
struct listing {
    ARRAY(struct collection) collections;
    struct names texts;
};

/* Appends the collection, with its own copy of every text and span; NULL counts as "". Names may
 * repeat. Earlier pointers from listing_at are void, but their texts stay in place. */
bool listing_add(struct listing *listing, struct collection collection, struct failure *failure);

void listing_free(struct listing *listing);

static inline size_t listing_count(const struct listing *listing)
{
    return listing->collections.count;
}

static inline const struct collection *listing_at(const struct listing *listing, size_t number)
{
    return &listing->collections.items[number];
}

#endif
