#include "cli/commands.h"
#include "cli/ids/id_input.h"
#include "cli/time_option.h"
#include "cli/zone.h"
#include "core/layout.h"

enum { UNIX_SECONDS, ZONE };

/* A table of digits is several times as quick as dividing for each. */
static char groups[10000][4];

static void fill_groups(void)
{
    for (unsigned number = 0; number < COUNT_OF(groups); number++) {
        for (unsigned place = 4, rest = number; place-- > 0; rest /= 10)
            groups[number][place] = (char)('0' + rest % 10);
    }
}

static char *format_seconds(char *text, uint32_t seconds)
{
    /* Until 2001 there were fewer than ten digits. */
    if (seconds < 1000000000 || !**groups)
        return text + sprintf(text, "%lu", (unsigned long)seconds);
    memcpy(text, groups[seconds / 100000000] + 2, 2);
    memcpy(text + 2, groups[seconds / 10000 % 10000], 4);
    memcpy(text + 6, groups[seconds % 10000], 4);
    return text + 10;
}

_Static_assert(ID_BATCH *(ZONE_TIME_ROOM + 1) <= OUTPUT_SIZE, "a batch's times fit in the output");

static void print_times(const struct call *call, const objectid_t *ids, size_t count)
{
    bool is_unix = call->options[UNIX_SECONDS] != NULL;
    if (is_unix && count > 1 && !**groups)
        fill_groups();
    char *start = output_reserve(count * (ZONE_TIME_ROOM + 1));
    char *text = start;
    for (size_t i = 0; i < count; i++) {
        uint32_t seconds = id_seconds(&ids[i]);
        text = is_unix ? format_seconds(text, seconds) : zone_format(text, seconds);
        *text++ = '\n';
    }
    output_commit((size_t)(text - start));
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
