/* The likely reason why a filter matched nothing. It is only advice, so finding it never fails. */
#ifndef COMMANDS_COLLECTION_MISS_H
#define COMMANDS_COLLECTION_MISS_H

#include "commands/collection/target.h"
#include "database/live.h"

enum miss_kind {
    MISS_UNEXPLAINED,
    MISS_NO_FILE,
    MISS_NO_DATABASE,
    MISS_NO_COLLECTION,
    MISS_WRONG_ID_TYPE /* the filter has a string for an ObjectId, or the reverse */
};

/* Start it as all zeros, and free `filter`. */
struct filter_miss {
    enum miss_kind kind;
    struct buffer filter; /* for MISS_WRONG_ID_TYPE, the one that does match */
};

/* Asks the target, which is a store file or a server. */
void miss_explain(struct filter_miss *miss, const struct collection_target *target,
                  const struct query *query);

#endif
