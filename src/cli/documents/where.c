#include "commands/where.h"
#include "base/calendar.h"
#include "cli/commands.h"
#include "cli/documents/document_io.h"
#include "cli/documents/job_options.h"
#include "cli/documents/json_writer.h"
#include "cli/documents/key_argument.h"
#include "cli/documents/progress.h"
#include "cli/documents/skips.h"
#include "cli/ids/id_input.h"

enum { JSON, COLLECTION, EXCLUDE, THREADS, MEMORY };

/* ---- The keys */

/* for_each_id_or_other gives its handlers only the call, so that comes first. */
struct where_intake {
    struct call call;
    struct where *where;
    struct catalog *catalog;
};

static void take_key(const struct call *call, struct value key)
{
    const struct where_intake *intake = (const struct where_intake *)call;
    struct failure failure;
    if (!where_add_key(intake->where, key, &failure))
        exit((int)report_failure(&failure));
}

static void take_ids(const struct call *call, const objectid_t *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        take_key(call, value_of_id(&ids[i]));
}

static bool take_text(const struct call *call, struct span text, struct failure *failure)
{
    struct buffer room = {0};
    struct value key;
    bool is_key = key_argument_parse(&key, &room, text, failure);
    if (is_key) {
        ((const struct where_intake *)call)->catalog->seeks_only_ids &= key.type == BSON_TYPE_OID;
        take_key(call, key);
    }
    buffer_free(&room);
    return is_key;
}

/* It reports each bad key, and then returns false. */
static bool read_keys(const struct call *call, struct catalog *catalog, struct where *where)
{
    struct where_intake intake = {{.command = call->command}, where, catalog};
    if (call->argument_count == 1)
        return for_each_id_or_other(&intake.call, take_ids, take_text) == EXIT_DONE;

    bool are_good = true;
    for (size_t i = 1; i < call->argument_count; i++) {
        struct failure failure;
        if (!take_text(&intake.call, span_of(call->arguments[i]), &failure)) {
            complain("argument %zu: %s", i + 1, failure_text(&failure).text);
            are_good = false;
        }
    }
    return are_good;
}

/* ---- The report */

struct where_report {
    const struct catalog *catalog;
    bool is_json;
    uint64_t ids;
    uint64_t found;
    uint64_t places;
};

static const char *scope_of(const struct catalog *catalog)
{
    return catalog_is_complete(catalog) ? "" : " in what could be read";
}

static void output_json_place(const struct catalog *catalog, const struct where_place *place)
{
    bool is_id = place->key.type == BSON_TYPE_OID;
    objectid_t id = is_id ? value_id(place->key) : (objectid_t){{0}};
    if (place->role == WHERE_NOWHERE) {
        complain("%s is found nowhere%s",
                 is_id ? hex_text(&id).text : value_excerpt(place->key).text, scope_of(catalog));
        return;
    }
    json_open_object(NULL);
    if (is_id)
        json_text("id", hex_text(&id).text);
    else
        json_value("id", place->key);
    json_collection(catalog_at(catalog, place->collection)->collection->name);
    json_value("_id", place->document_id);
    json_string("path", place->path);
    if (place->form == WHERE_IN_TEXT)
        json_bool("in_text", true);
    json_close_object();
}

static void output_heading(const struct catalog *catalog, const struct where_place *place)
{
    /* There may be millions of these lines, and output_format is slow. */
    output_string(colour(BOLD));
    if (place->key.type == BSON_TYPE_OID) {
        objectid_t id = value_id(place->key);
        output_string(hex_text(&id).text);
        output_string(colour(PLAIN));
        output_string(", made ");
        output_string(calendar_utc_text(objectid_timestamp(&id)).text);
    } else {
        output_value(place->key, SYNTAX_SHELL);
        output_string(colour(PLAIN));
    }
    output_string("\n");
    if (place->role == WHERE_NOWHERE)
        output_format("  %sis found nowhere%s%s\n", colour(YELLOW), scope_of(catalog),
                      colour(PLAIN));
    else if (place->role == WHERE_REFERRER && !catalog->has_selection)
        output_format("  %sis the _id of no document%s\n", colour(YELLOW), colour(PLAIN));
}

static void output_text_place(const struct catalog *catalog, const struct where_place *place)
{
    static const char *const forms[] = {
        [WHERE_IN_TEXT] = ", within text\n",
        [WHERE_AS_NAME] = "\n",
        [WHERE_AS_IT_IS] = "\n",
        [WHERE_AS_STRING] = ", as a string\n",
        [WHERE_AS_OBJECT] = ", as an object\n",
    };
    if (place->is_first)
        output_heading(catalog, place);
    if (place->role == WHERE_NOWHERE)
        return;

    output_string(place->role == WHERE_DOCUMENT ? "  is the _id of a document in "
                                                : "  is held by ");
    output_collection_name(catalog_at(catalog, place->collection)->collection->name);
    if (place->role == WHERE_REFERRER) {
        output_string(" ");
        if (place->document_id.type)
            output_value(place->document_id, SYNTAX_SHELL);
        else
            output_string("(no _id)");
        output_string(" at ");
        output_printable(place->path);
    }
    output_string(forms[place->form]);
}

static void output_place(void *context, const struct where_place *place)
{
    struct where_report *report = context;
    if (report->ids == 0)
        progress_end();
    report->ids += place->is_first;
    report->found += place->is_first && place->role != WHERE_NOWHERE;
    report->places += place->role != WHERE_NOWHERE;
    (report->is_json ? output_json_place : output_text_place)(report->catalog, place);
}

static void output_ending(const struct where_report *report)
{
    skip_array skips = {0};
    catalog_append_skips(report->catalog, &skips);
    if (report->ids == 0) {
        complain("there is no id on stdin");
    } else if (report->is_json) {
        skips_complain(&skips);
    } else {
        output_format("\nFound %llu of %llu id%s", (unsigned long long)report->found,
                      (unsigned long long)report->ids, plural(report->ids));
        if (report->places > 0)
            output_format(", in %llu place%s", (unsigned long long)report->places,
                          plural(report->places));
        output_string(".\n");
        skips_output(&skips);
    }
    array_free(&skips);
}

/* ---- The command */

static enum exit_status search(const struct call *call, struct catalog *catalog,
                               struct where *where)
{
    struct where_report report = {.catalog = catalog, .is_json = call->options[JSON] != NULL};
    struct failure failure;
    catalog->seeks_only_ids = true;
    if (!read_keys(call, catalog, where))
        return EXIT_TROUBLE;
    if (!job_open_sources_in_any_order(catalog, call, call->arguments, 1, &failure))
        return report_failure(&failure);
    if (!where_search(where, output_place, &report, &failure))
        return report_failure(&failure);
    progress_end();
    output_ending(&report);
    if (report.found > 0)
        return EXIT_DONE;
    return catalog_is_complete(catalog) ? EXIT_NO : EXIT_TROUBLE;
}

static enum exit_status run(const struct call *call)
{
    struct span source = span_of(call->arguments[0]);
    if (call->argument_count == 1 && (span_is(source, "-") || span_is(source, "/dev/stdin")))
        die("the documents and the ids cannot both come from stdin; give the ids as arguments");

    struct catalog catalog = {0};
    struct job job = job_from_call(call, &catalog, false);
    struct where *where = where_new(&job);
    enum exit_status status = search(call, &catalog, where);
    where_free(where);
    catalog_free(&catalog);
    return status;
}

const struct command command_where = {
    .name = "where",
    .usage = "SOURCE [KEY]...",
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .description =
        "Show each place that holds one of the keys: the document itself, and then all\n"
        "that refer to it, in any form, as a map's key, or within a longer text. Exit\n"
        "with 1 if none is found, or then with 2 if not everything could be read.\n\n" KEY_HELP
        "With no KEY, each line of stdin is one.\n\n" SOURCE_HELP,
    .options =
        {
            [JSON] = {"json", 'j', NULL, "print a line of JSON for each place"},
            [COLLECTION] = {"collection", 'c', "NAME",
                            "only NAME or DATABASE.NAME; may be repeated"},
            [EXCLUDE] = EXCLUDE_OPTION,
            [THREADS] = THREADS_OPTION,
            [MEMORY] = MEMORY_OPTION,
        },
    .examples = "  oid where dump 507f1f77bcf86cd799439011\n"
                "  oid scan app.log | oid where dump.archive.gz\n",
    .run = run,
};
