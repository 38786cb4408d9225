#include "cli/commands.h"
#include "cli/ids/id_input.h"
#include "cli/time_option.h"
#include "cli/zone.h"

enum { UNIX_SECONDS, ZONE };

static void print_times(const struct call *call, const objectid_t *ids, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int64_t seconds = objectid_timestamp(&ids[i]);
        if (call->options[UNIX_SECONDS])
            output_number((uint64_t)seconds);
        else
            output_time(seconds);
        *output_reserve(1) = '\n';
        output_commit(1);
    }
}

static enum exit_status run(const struct call *call)
{
    forbid_together(call, UNIX_SECONDS, ZONE);
    zone_select(call->options[ZONE]);
    return for_each_id(call, FORM_HEX, print_times);
}

const struct command command_time = {
    .name = "time",
    .usage = "[ID]...",
    .most_arguments = ANY_NUMBER,
    .description = "Print when each id was made, in UTC unless --zone is given.\n\n" ID_INPUT_HELP,
    .options =
        {
            [UNIX_SECONDS] = {"unix", 'u', NULL, "print Unix seconds"},
            [ZONE] = ZONE_OPTION,
        },
    .examples = "  oid time 507f1f77bcf86cd799439011\n"
                "  oid time --zone Europe/Paris \"ObjectId('507f1f77bcf86cd799439011')\"\n"
                "  oid scan mongod.log | oid time --unix\n",
    .run = run,
};
