/* An update, a replacement or a deletion, with the same rules in a store file and on a server. */
#ifndef COMMANDS_COLLECTION_MODIFY_H
#define COMMANDS_COLLECTION_MODIFY_H

#include "commands/collection/miss.h"
#include "database/live.h"

/* Deleting many within a period takes a write for each this many documents. */
#define DELETE_BATCH 10000

/* The ObjectIds made from one second, and before another. An _id of another type is in none. */
struct modify_period {
    int64_t start;
    int64_t end; /* OBJECTID_MAX_SECONDS + 1 if there is none */
};

struct modify_request {
    struct change change;
    const struct modify_period *period; /* that the _id must be in, or NULL */
    bool is_dry_run;                    /* a deletion is only counted */
};

/* The target was opened with SOURCE_TO_CHANGE. If nothing matches, `miss` may tell why. Batches go
 * from the oldest on, and those before a failure stay deleted: its message counts them. */
bool modify_run(const struct collection_target *target, const struct modify_request *request,
                struct change_result *result, struct filter_miss *miss, struct failure *failure);

#endif
