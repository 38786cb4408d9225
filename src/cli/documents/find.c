#include "cli/commands.h"
#include "cli/documents/collection_io.h"
#include "cli/time_option.h"
#include "cli/zone.h"
#include "document/builder.h"

enum { DB, SORT, LIMIT, SINCE, UNTIL, COUNT, OUTPUT, ZONE };

struct listing {
    enum output_style style;
    uint64_t count;
};

static bool print_document(void *context, struct span document, struct failure *failure)
{
    struct listing *listing = context;
    listing->count++;
    return output_document(document, listing->style, failure);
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

static bool find(const struct call *call, const struct query *query, struct listing *listing,
                 struct failure *failure)
{
    struct collection collection;
    bool ok = open_collection(&collection, call, failure) &&
              (call->options[COUNT]
                   ? collection_count(collection, query, &listing->count, failure)
                   : collection_find(collection, query, print_document, listing, failure));
    if (ok && call->options[COUNT])
        output_format("%llu\n", (unsigned long long)listing->count);
    if (ok && listing->count == 0)
        explain_no_match(collection, call, query);
    store_close(collection.store);
    return ok;
}

static enum exit_status run(const struct call *call)
{
    static const char *const directions[] = {"1", "-1", NULL};
    zone_select(call->options[ZONE]);
    struct period period = period_options(call, SINCE, UNTIL);
    struct listing listing = {.style = output_option(call, OUTPUT)};
    struct query query = query_for(EMPTY_DOCUMENT, number_option(call, LIMIT, 0, 0));
    query.descending = choice_option(call, SORT, directions) == 1;

    struct buffer bounds = {0};
    if (call->options[SINCE] || call->options[UNTIL]) {
        put_bounds(&bounds, period);
        query.bounds = buffer_span(&bounds);
    }
    struct buffer filter = {0};
    struct failure failure;
    bool ok = buffer_check(&bounds, &failure) && read_filter(&filter, call, &failure);
    query.filter = buffer_span(&filter);
    ok = ok && find(call, &query, &listing, &failure);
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
        "about the order of creation.\n\n" FILTER_HELP "\n" TIME_HELP,
    .options =
        {
            [DB] = DB_OPTION,
            [SORT] = {"sort", 0, "1|-1", "rising, which is the default, or falling"},
            [LIMIT] = {"limit", 'n', "N", "at most this many; 0 means no limit"},
            [SINCE] = {"since", 0, "TIME", "only ObjectIds made at or after this time"},
            [UNTIL] = {"until", 0, "TIME", "only ObjectIds made before this time"},
            [COUNT] = {"count", 'c', NULL, "print only how many match"},
            [OUTPUT] = OUTPUT_OPTION,
            [ZONE] = ZONE_OPTION,
        },
    .examples = "  oid find users \"ObjectId('512dbc7ee2eff533dd45da8c')\"\n"
                "  oid find users '{name: \"Alice\"}' --output shell\n"
                "  oid find users --since 2022-01 --sort -1 --limit 5\n",
    .run = run,
};
