#include "cli/commands.h"
#include "cli/ids/id_input.h"

static void accept_silently(const struct call *call, const objectid_t *ids, size_t count)
{
    (void)call;
    (void)ids;
    (void)count;
}

static enum exit_status run(const struct call *call)
{
    return for_each_id(call, FORM_STRICT_HEX, accept_silently);
}

const struct command command_check = {
    .name = "check",
    .usage = "[ID]...",
    .most_arguments = ANY_NUMBER,
    .description =
        "Print nothing if each ID is exactly 24 hex digits. Otherwise give each cause and\n"
        "its position, counted from 1, and exit with 1. With no ID, each line of stdin\n"
        "is one.\n",
    .examples = "  oid check 507f1f77bcf86cd799439011 && echo valid\n"
                "  oid scan mongod.log | oid check\n",
    .run = run,
};
