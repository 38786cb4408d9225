#include "commands/collection/find.h"
#include "cli/commands.h"
#include "cli/documents/collection/collection_io.h"
#include "cli/documents/job_options.h"
#include "cli/documents/progress.h"
#include "cli/time_option.h"
#include "cli/zone.h"
#include "database/live.h"
#include "document/builder.h"

enum { DB, SORT, LIMIT, SINCE, UNTIL, COUNT, OUTPUT, ZONE, THREADS, MEMORY };

static const char *const directions[] = {"1", "-1", NULL};

static bool print_match(void *style, const struct outline *match, struct failure *failure)
{
    progress_end();
    return output_document(match, *(const enum output_style *)style, failure);
}

/* Only ObjectIds have a time, and a bound of that type matches no other. */
static void put_bounds(struct buffer *out, struct period period)
{
    size_t filter = build_begin(out);
    size_t condition = build_begin_field(out, BSON_TYPE_DOCUMENT, SPAN("_id"));
    objectid_t bound;
    if (objectid_first_at(&bound, period.start) == OBJECTID_OK)
        build_field(out, SPAN("$gte"), value_of_id(&bound));
    if (objectid_first_at(&bound, period.end) == OBJECTID_OK)
        build_field(out, SPAN("$lt"), value_of_id(&bound));
    build_end_document(out, condition);
    build_end_document(out, filter);
}

static bool print_matches(const struct call *call, struct query query, enum output_style style,
                          struct failure *failure)
{
    struct collection_target target = {0};
    struct job job = job_from_call(call, &target.catalog, false);
    if (!collection_open(&target, call, SOURCE_TO_QUERY, failure))
        return false;

    struct find find = {&target, query, call->options[COUNT] ? NULL : print_match, &style};
    uint64_t count;
    struct filter_miss miss = {0};
    bool ok = find_run(&job, &find, &count, &miss, failure);
    progress_end();
    if (ok && call->options[COUNT])
        output_format("%llu\n", (unsigned long long)count);
    collection_print_miss(&target, &miss);
    buffer_free(&miss.filter);
    target_close(&target);
    return ok;
}

static enum exit_status run(const struct call *call)
{
    zone_select(call->options[ZONE]);
    struct period period = period_options(call, SINCE, UNTIL);
    enum output_style style = output_option(call, OUTPUT);
    struct query query = query_for(EMPTY_DOCUMENT, number_option(call, LIMIT, 0, 0));
    query.descending = choice_option(call, SORT, directions) == 1;

    struct buffer bounds = {0};
    if (call->options[SINCE] || call->options[UNTIL]) {
        put_bounds(&bounds, period);
        query.bounds = buffer_span(&bounds);
    }
    struct buffer filter = {0};
    struct failure failure;
    bool ok = collection_read_filter(&filter, call, &failure);
    if (ok) {
        query.filter = buffer_span(&filter);
        ok = print_matches(call, query, style, &failure);
    }
    buffer_free(&bounds);
    buffer_free(&filter);
    return ok ? EXIT_DONE : report_failure(&failure);
}

const struct command command_find = {
    .name = "find",
    .usage = "COLLECTION [FILTER]",
    .least_arguments = 1,
    .most_arguments = 2,
    .description =
        "Print the matching documents, one a line, in _id order. For ObjectIds, that is\n"
        "about the order of creation.\n\n" FILTER_HELP "\n" SOURCE_HELP "\n" TIME_HELP,
    .options =
        {
            [DB] = {"db", 'd', "SOURCE", "where to look; else $OID_DB, else oid.db"},
            [SORT] = {"sort", 0, "1|-1", "rising, which is the default, or falling", directions},
            [LIMIT] = {"limit", 'n', "N", "at most this many; 0 means no limit"},
            [SINCE] = {"since", 0, "TIME", "only ObjectIds made at or after this time"},
            [UNTIL] = {"until", 0, "TIME", "only ObjectIds made before this time"},
            [COUNT] = {"count", 'c', NULL, "print only how many match"},
            [OUTPUT] = OUTPUT_OPTION,
            [ZONE] = ZONE_OPTION,
            [THREADS] = THREADS_OPTION,
            [MEMORY] = MEMORY_OPTION,
        },
    .examples = "  oid find users \"ObjectId('512dbc7ee2eff533dd45da8c')\"\n"
                "  oid find users '{name: \"Alice\"}' --output shell\n"
                "  oid find users --since 2022-01 --sort -1 --limit 5\n"
                "  oid find app.users '{age: {$gte: 18}}' --db dump.archive.gz\n",
    .run = run,
};
