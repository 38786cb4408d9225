#include "commands/diff/diff.h"
#include "cli/commands.h"
#include "cli/documents/diff/json.h"
#include "cli/documents/diff/text.h"
#include "cli/documents/job_options.h"
#include "cli/documents/progress.h"

enum { JSON, LIST, COLLECTION, EXCLUDE, ORDER, NUMBER_TYPE, ID_FORM, METADATA, THREADS, MEMORY };

static struct diff_options configure(const struct call *call)
{
    struct diff_options options = {
        .ignored = (call->options[ORDER] ? COMPARE_IGNORE_ORDER : 0U) |
                   (call->options[NUMBER_TYPE] ? COMPARE_IGNORE_NUMBER_TYPE : 0U) |
                   (call->options[ID_FORM] ? COMPARE_IGNORE_ID_FORM : 0U),
        .ignores_metadata = call->options[METADATA] != NULL,
        .seeks_cure = !call->options[LIST],
    };
    if (call->options[LIST]) {
        options.on_document = diff_output_line;
        options.least_shown = DIFF_EVERY_DOCUMENT;
    } else if (!call->options[JSON]) {
        options.on_document = diff_keep_example;
        options.least_shown = DIFF_EXAMPLES_OF_A_KIND;
    }
    for (size_t i = 0; i < call->given_count; i++) {
        if (call->given[i].option == COLLECTION)
            array_push(&options.names, call->given[i].value);
    }
    return options;
}

static enum exit_status compare(const struct call *call, const struct job *job,
                                struct catalog *catalog, const struct diff_options *options,
                                struct diff *diff)
{
    struct failure failure;
    for (size_t side = 0; side < DIFF_SIDES; side++) {
        if (!job_open_source(catalog, call->arguments[side], &failure))
            return report_failure(&failure);
    }
    if (!job_exclude_named(catalog, call, &failure) || !diff_run(job, options, diff, &failure))
        return report_failure(&failure);

    progress_end();
    if (call->options[JSON])
        diff_output_json(diff, catalog);
    else if (call->options[LIST])
        diff_complain_of_rest(diff);
    else
        diff_output_text(diff, options->context);
    return verdict_status(diff_totals_of(diff).has_differences, diff->is_complete);
}

static enum exit_status run(const struct call *call)
{
    forbid_together(call, JSON, LIST);
    if (strcmp(call->arguments[DIFF_A], "-") == 0 && strcmp(call->arguments[DIFF_B], "-") == 0)
        die("only one side can be stdin");
    struct catalog catalog = {0};
    struct job job = job_from_call(call, &catalog, false);
    struct diff_options options = configure(call);
    struct diff_report report = {.ignored = options.ignored};
    options.context = &report;
    struct diff diff = {0};
    enum exit_status status = compare(call, &job, &catalog, &options, &diff);
    diff_free(&diff);
    catalog_free(&catalog);
    buffer_free(&report.lines);
    array_free(&options.names);
    return status;
}

const struct command command_diff = {
    .name = "diff",
    .usage = "A B",
    .least_arguments = 2,
    .most_arguments = 2,
    .description =
        "Compare two SOURCEs: collections by name, documents by _id, and indexes, options,\n"
        "views and shard keys where both have them. Exit with 1 if they differ; and with 2\n"
        "if nothing does, but not everything could be compared.\n\n" SOURCE_HELP,
    .options =
        {
            [JSON] = {"json", 'j', NULL, "print the report as JSON"},
            [LIST] = {"list", 0, NULL, "print a JSON line for each differing document"},
            [COLLECTION] = {"collection", 'c', "NAME",
                            "only NAME or DATABASE.NAME; may be repeated"},
            [EXCLUDE] = EXCLUDE_OPTION,
            [ORDER] = {"ignore-order", 0, NULL, "disregard the order of fields"},
            [NUMBER_TYPE] = {"ignore-number-type", 0, NULL, "take equal numbers as one"},
            [ID_FORM] = {"ignore-id-form", 0, NULL, "take every form of an id as one"},
            [METADATA] = {"ignore-metadata", 0, NULL,
                          "disregard indexes, options, views, shard keys"},
            [THREADS] = THREADS_OPTION,
            [MEMORY] = MEMORY_OPTION,
        },
    .examples = "  oid diff dump/app mongodb://localhost/app\n"
                "  oid diff --ignore-number-type users.json users.bson\n"
                "  oid diff --list --ignore-id-form before.archive after.archive\n",
    .run = run,
};
