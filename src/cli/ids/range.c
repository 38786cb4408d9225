#include "cli/commands.h"
#include "cli/ids/forms.h"
#include "cli/time_option.h"
#include "cli/zone.h"

#include <time.h>

enum { FROM, TO, SPLIT, FORMAT, ZONE };

static const char *const syntax_names[] = {"hex", "mongo", "shell", "sql", NULL};

/* A range is open, FIRST, between, END and close. One with no end is open, FIRST and endless. */
static const struct syntax {
    const char *open, *between, *close, *endless;
} syntaxes[] = {
    {"", "\t", "", "\tffffffffffffffffffffffff"},
    {"{\"_id\":{\"$gte\":{\"$oid\":\"", "\"},\"$lt\":{\"$oid\":\"", "\"}}}", "\"}}}"},
    {"{_id: {$gte: ObjectId('", "'), $lt: ObjectId('", "')}}", "')}}"},
    {"id >= objectid('", "') AND id < objectid('", "')", "')"},
};

/* The start of part `index` of `parts`. It is a whole second, unless there are too few of those. */
static struct hex_text boundary(struct period period, uint64_t index, uint64_t parts)
{
    uint64_t length = (uint64_t)(period.end - period.start);
    uint64_t seconds = (uint64_t)period.start + length * index / parts;
    uint64_t fraction = length < parts ? (length * index % parts << 32) / parts : 0;
    struct hex_text bound;
    snprintf(bound.text, sizeof bound.text, "%08x%08x00000000", (unsigned)seconds,
             (unsigned)fraction);
    return bound;
}

static enum exit_status run(const struct call *call)
{
    zone_select(call->options[ZONE]);
    struct period period = period_options(call, FROM, TO);
    const struct syntax *syntax = &syntaxes[choice_option(call, FORMAT, syntax_names)];
    uint64_t parts = number_option(call, SPLIT, 1, 1);
    if (parts > UINT32_MAX)
        die("--split takes at most %lu", (unsigned long)UINT32_MAX);

    /* With no end, it is the time so far that needs sharing out. */
    int64_t now = (int64_t)time(NULL);
    if (!call->options[TO] && now > period.start && now < period.end)
        period.end = now;

    for (uint64_t i = 0; i < parts; i++) {
        output_format("%s%s", syntax->open, boundary(period, i, parts).text);
        if (i + 1 == parts && !call->options[TO])
            output_format("%s\n", syntax->endless);
        else
            output_format("%s%s%s\n", syntax->between, boundary(period, i + 1, parts).text,
                          syntax->close);
    }
    return EXIT_DONE;
}

const struct command command_range = {
    .name = "range",
    .usage = "",
    .description =
        "Print the bounds of the ids made in a period, as FIRST<tab>END. An id is in the\n"
        "range if FIRST <= id < END. Without --to, the range has no end: hex shows the\n"
        "greatest id, and --split shares out the time until now.\n\n" TIME_HELP,
    .options =
        {
            [FROM] = {"from", 0, "TIME", "the start, 1970 by default"},
            [TO] = {"to", 0, "TIME", "the end, which is left out"},
            [SPLIT] = {"split", 0, "N", "print N ranges, with no gap or overlap"},
            [FORMAT] = {"format", 'f', "SYNTAX",
                        "hex, mongo (for mongoexport --query), shell or sql", syntax_names},
            [ZONE] = ZONE_OPTION,
        },
    .examples = "  oid range --from 2024-03 --to 2024-04\n"
                "  oid range --from '7d ago' --format shell\n"
                "  oid range --from 2020-01-01 --split 8 --format mongo\n",
    .run = run,
};
