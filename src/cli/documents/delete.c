#include "cli/commands.h"
#include "cli/documents/collection_io.h"

enum { DB, MANY };

static enum exit_status run(const struct call *call)
{
    return collection_run_change(call,
                                 call->options[MANY] ? CHANGE_DELETE_MANY : CHANGE_DELETE_ONE);
}

const struct command command_delete = {
    .name = "delete",
    .usage = "COLLECTION FILTER",
    .least_arguments = 2,
    .most_arguments = 2,
    .description = "Delete the first matching document.\n\n" FILTER_HELP,
    .options =
        {
            [DB] = DB_OPTION,
            [MANY] = {"many", 0, NULL, "delete all that match"},
        },
    .examples = "  oid delete users \"ObjectId('512dbc7ee2eff533dd45da8c')\"\n"
                "  oid delete users '{active: false}' --many\n",
    .run = run,
};
