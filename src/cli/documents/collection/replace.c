#include "cli/commands.h"
#include "cli/documents/collection/collection_io.h"

static enum exit_status run(const struct call *call)
{
    return collection_run_change(call, CHANGE_REPLACE);
}

const struct command command_replace = {
    .name = "replace",
    .usage = "COLLECTION FILTER DOCUMENT",
    .least_arguments = 3,
    .most_arguments = 3,
    .description = "Replace the first matching document. It keeps its _id.\n\n" FILTER_HELP,
    .options = {DB_OPTION},
    .examples = "  oid replace users '{name: \"Alice\"}' '{name: \"Alicia\"}'\n",
    .run = run,
};
