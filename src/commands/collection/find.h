/* The documents of one collection that match a query, in _id order. A store file or a server is
 * asked. Any other source is read whole and then sorted: there a missing _id counts as null, and
 * documents with equal _ids keep the source's order, in either direction. */
#ifndef COMMANDS_COLLECTION_FIND_H
#define COMMANDS_COLLECTION_FIND_H

#include "commands/collection/miss.h"
#include "database/live.h"
#include "exec/scan.h"

struct find {
    const struct collection_target *target;
    struct query query;
    /* Is called on the caller's thread, and returns false, with the failure set, to stop. If it is
     * NULL, the matches are only counted. */
    bool (*on_match)(void *context, const struct outline *match, struct failure *failure);
    void *context;
};

/* The job's catalog is the target's. If nothing matches, `miss` may tell why. */
bool find_run(const struct job *job, const struct find *find, uint64_t *count,
              struct filter_miss *miss, struct failure *failure);

#endif
