/* Cuts a collection's ObjectIds into ranges that hold equal numbers of documents. It sorts the ids,
 * so the numbers differ by one at most, unless documents that share an _id straddle a cut. */
#ifndef COMMANDS_BALANCE_H
#define COMMANDS_BALANCE_H

#include "exec/scan.h"

#include <objectid.h>

struct balance {
    int64_t start; /* only ids made from this second, and before `end`, are shared out */
    int64_t end;
    uint32_t parts; /* at least 1 */
    /* Is called parts - 1 times, on the caller's thread, with the id at which the next range
     * starts. The cuts never fall, and two that are equal enclose an empty range. */
    void (*on_cut)(void *context, const objectid_t *cut);
    void *context;
};

struct balance_result {
    uint64_t documents; /* in all the ranges */
    uint64_t fewest;    /* in one range */
    uint64_t most;
    uint64_t other_ids; /* documents whose _id is missing or not an ObjectId */
};

/* Reads the selected collections of the job's catalog as one. */
bool balance_run(const struct job *job, const struct balance *balance,
                 struct balance_result *result, struct failure *failure);

#endif
