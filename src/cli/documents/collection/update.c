#include "cli/commands.h"
#include "cli/documents/collection/collection_io.h"

static enum exit_status run(const struct call *call)
{
    return collection_run_change(call, CHANGE_UPDATE);
}

const struct command command_update = {
    .name = "update",
    .usage = "COLLECTION FILTER UPDATE",
    .least_arguments = 3,
    .most_arguments = 3,
    .description = "Apply $set and $unset to the first matching document. Its _id cannot "
                   "change.\n\n" FILTER_HELP,
    .options = {DB_OPTION},
    .examples = "  oid update users '{name: \"Alice\"}' '{$set: {age: 30}}'\n",
    .run = run,
};
