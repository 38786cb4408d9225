#include "cli/ids/range.h"

#include "cli/commands.h"
#include "cli/zone.h"

#include <time.h>

static const char *const syntax_names[] = {"hex", "mongo", "shell", "sql", NULL};

/* A range is open, FIRST, between, END and close. One with no end is open, FIRST and endless. */
static const struct range_syntax {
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

bool range_may_balance(char *const *words)
{
    for (; *words; words++) {
        if (span_starts_with(span_of(*words), "--b")) /* an option may be cut short */
            return true;
    }
    return false;
}

static struct period period_of(const struct call *call)
{
    if (call->argument_count == 0)
        return period_options(call, RANGE_FROM, RANGE_TO);
    if (call->options[RANGE_FROM] || call->options[RANGE_TO])
        die("a PERIOD and --%s do not go together; drop one",
            call->options[RANGE_FROM] ? "from" : "to");
    return period_argument(call->arguments[0]);
}

struct ranges range_options(const struct call *call)
{
    zone_select(call->options[RANGE_ZONE]);
    struct ranges ranges = {.period = period_of(call)};
    ranges.is_endless = ranges.period.end > OBJECTID_MAX_SECONDS;
    ranges.syntax = &syntaxes[choice_option(call, RANGE_FORMAT, syntax_names)];
    uint64_t parts = number_option(call, RANGE_SPLIT, 1, 1);
    if (parts > UINT32_MAX)
        die("--split takes at most %lu", (unsigned long)UINT32_MAX);
    ranges.parts = (uint32_t)parts;
    ranges.next_start = boundary(ranges.period, 0, 1);
    return ranges;
}

void range_print_until(struct ranges *ranges, struct hex_text end)
{
    const struct range_syntax *syntax = ranges->syntax;
    output_format("%s%s%s%s%s\n", syntax->open, ranges->next_start.text, syntax->between, end.text,
                  syntax->close);
    ranges->next_start = end;
}

void range_print_last(struct ranges *ranges)
{
    const struct range_syntax *syntax = ranges->syntax;
    if (ranges->is_endless)
        output_format("%s%s%s\n", syntax->open, ranges->next_start.text, syntax->endless);
    else
        range_print_until(ranges, boundary(ranges->period, 1, 1));
}

static enum exit_status run(const struct call *call)
{
    for (int option = RANGE_COLLECTION; option <= RANGE_MEMORY; option++) {
        if (call->options[option])
            die("--%s needs --balance", call->command->options[option].name);
    }
    struct ranges ranges = range_options(call);

    /* With no end, it is the time so far that needs sharing out. */
    struct period shared = ranges.period;
    int64_t now = (int64_t)time(NULL);
    if (ranges.is_endless && now > shared.start && now < shared.end)
        shared.end = now;

    for (uint64_t i = 1; i < ranges.parts; i++)
        range_print_until(&ranges, boundary(shared, i, ranges.parts));
    range_print_last(&ranges);
    return EXIT_DONE;
}

const struct command command_range = {
    .name = "range",
    .usage = "[PERIOD]",
    .most_arguments = 1,
    .description =
        "Print the bounds of the ids made in a period, as FIRST<tab>END. An id is in the\n"
        "range if FIRST <= id < END. A PERIOD is a whole day or month, in UTC or --zone:\n"
        "2024-03-05, 2024-03, today or yesterday. For any other, give --from and --to.\n"
        "With no PERIOD and no --to, the range has no end: hex shows the greatest id, and\n"
        "--split shares out the time until now.\n\n"
        "With --balance, --split shares out the documents of one collection instead. The\n"
        "SOURCE is an export, a dump, a file of 'oid insert' or a mongodb:// URI. An _id\n"
        "that is not an ObjectId falls in no range, and stderr counts those.\n\n" TIME_HELP,
    .options =
        {
            [RANGE_FROM] = {"from", 0, "TIME", "the start, 1970 by default"},
            [RANGE_TO] = {"to", 0, "TIME", "the end, which is left out"},
            [RANGE_SPLIT] = {"split", 0, "N", "print N ranges, with no gap or overlap"},
            [RANGE_FORMAT] = {"format", 'f', "SYNTAX",
                              "hex, mongo (for mongoexport --query), shell or sql", syntax_names},
            [RANGE_ZONE] = ZONE_OPTION,
            [RANGE_BALANCE] = {"balance", 0, "SOURCE", "give each range as many of its documents"},
            [RANGE_COLLECTION] = {"collection", 'c', "NAME", "the one to balance, of several"},
            [RANGE_THREADS] = {"threads", 0, "N",
                               "how many read the SOURCE; else one for each core"},
            [RANGE_MEMORY] = {"memory", 0, "SIZE",
                              "beyond this, ids are sorted in TMPDIR; else 1G"},
        },
    .examples = "  oid range 2024-03\n"
                "  oid range yesterday --zone Europe/Paris --format mongo\n"
                "  oid range --from 2024-03 --to 2024-06\n"
                "  oid range --from '7d ago' --format shell\n"
                "  oid range --from 2020-01-01 --split 8 --format mongo\n"
                "  oid range --split 8 --balance dump --collection orders\n",
    .run = run,
};
