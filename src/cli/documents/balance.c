#include "cli/documents/balance.h"

#include "cli/commands.h"
#include "cli/documents/document_io.h"
#include "cli/documents/job_options.h"
#include "cli/documents/progress.h"
#include "cli/ids/range.h"
#include "commands/balance.h"

static void print_cut(void *ranges, const objectid_t *cut)
{
    progress_end();
    range_print_until(ranges, hex_text(cut));
}

static void warn_of_shortfalls(const struct balance_result *result, uint32_t parts)
{
    if (result->other_ids > 0)
        complain("%llu _id%s in no range", (unsigned long long)result->other_ids,
                 result->other_ids == 1 ? " is not an ObjectId, and falls"
                                        : "s are not ObjectIds, and fall");
    if (result->documents == 0)
        complain("there are no ObjectIds to share out, so every range is empty");
    else if (result->documents < parts)
        complain("%lu ranges share only %llu document%s, so some are empty", (unsigned long)parts,
                 (unsigned long long)result->documents, plural(result->documents));
    else if (result->most - result->fewest > 1)
        complain("the ranges hold from %llu to %llu documents, since those with the same _id "
                 "stay together",
                 (unsigned long long)result->fewest, (unsigned long long)result->most);
}

static bool print_ranges(const struct call *call, struct catalog *catalog, struct failure *failure)
{
    struct ranges ranges = range_options(call);
    struct job job = job_from_call(call, catalog, false);
    if (!job_open_source(catalog, call->options[RANGE_BALANCE], failure))
        return false;
    if (!job_select_one(catalog, call->options[RANGE_COLLECTION], failure))
        return false;

    struct balance balance = {ranges.period.start, ranges.period.end, ranges.parts, print_cut,
                              &ranges};
    struct balance_result result;
    if (!balance_run(&job, &balance, &result, failure))
        return false;
    progress_end();
    range_print_last(&ranges);
    warn_of_shortfalls(&result, ranges.parts);
    return true;
}

static enum exit_status run(const struct call *call)
{
    if (!call->options[RANGE_BALANCE])
        return command_range.run(call);
    struct catalog catalog = {0};
    struct failure failure;
    enum exit_status status =
        print_ranges(call, &catalog, &failure) ? EXIT_DONE : report_failure(&failure);
    catalog_free(&catalog);
    return status;
}

struct command balance_command(void)
{
    struct command command = command_range;
    command.run = run;
    return command;
}
