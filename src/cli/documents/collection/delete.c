#include "cli/commands.h"
#include "cli/documents/collection/collection_io.h"
#include "cli/time_option.h"
#include "cli/zone.h"

enum { DB, MANY, SINCE, UNTIL, ZONE, DRY_RUN };

static enum exit_status run(const struct call *call)
{
    bool has_period = call->options[SINCE] || call->options[UNTIL];
    if (call->argument_count < 2 && !has_period)
        die("too few arguments; usage: oid delete [OPTION]... COLLECTION FILTER");
    zone_select(call->options[ZONE]);
    struct period period = period_options(call, SINCE, UNTIL);
    struct modify_period seconds = {period.start, period.end};
    struct modify_request request = {
        .change.kind = call->options[MANY] ? CHANGE_DELETE_MANY : CHANGE_DELETE_ONE,
        .period = has_period ? &seconds : NULL,
        .is_dry_run = call->options[DRY_RUN] != NULL,
    };
    return collection_run_request(call, request);
}

const struct command command_delete = {
    .name = "delete",
    .usage = "COLLECTION [FILTER]",
    .least_arguments = 1,
    .most_arguments = 2,
    .description =
        "Delete the first matching document. The FILTER may be left out only with --since\n"
        "or --until. With those, --many deletes in batches, from the oldest on, and an\n"
        "_id that is not an ObjectId never matches.\n\n" FILTER_HELP "\n" TIME_HELP,
    .options =
        {
            [DB] = DB_OPTION,
            [MANY] = {"many", 0, NULL, "delete all that match"},
            [SINCE] = {"since", 0, "TIME", "only ObjectIds made at or after this time"},
            [UNTIL] = {"until", 0, "TIME", "only ObjectIds made before this time"},
            [ZONE] = ZONE_OPTION,
            [DRY_RUN] = {"dry-run", 0, NULL, "print how many would go, and change nothing"},
        },
    .examples = "  oid delete users \"ObjectId('512dbc7ee2eff533dd45da8c')\"\n"
                "  oid delete users '{active: false}' --many\n"
                "  oid delete events --until '90d ago' --many --dry-run\n",
    .run = run,
};
