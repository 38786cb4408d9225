#include "commands/rewrite.h"
#include "base/utf8.h"
#include "cli/commands.h"
#include "cli/documents/document_io.h"
#include "cli/documents/job_options.h"
#include "cli/documents/progress.h"

enum { TO, FIELD, FROM, COLLECTION, OUTPUT, THREADS, MEMORY };

#define MAX_COMPLAINTS 100

static void print_output(void *unused, struct span bytes, bool is_paused)
{
    (void)unused;
    progress_lock_output();
    output_span(bytes);
    if (is_paused)
        output_flush();
    progress_unlock_output();
}

static void print_misfit(void *rewrite, const struct rewrite_misfit *left)
{
    if (((const struct rewrite *)rewrite)->misfits > MAX_COMPLAINTS)
        return;
    progress_lock_output();
    complain("%s: %s stays %s: %s%s", failure_place_text(left->place).text,
             utf8_excerpt(left->field).text,
             left->value.type ? value_excerpt(left->value).text : "as it is", left->misfit.cause,
             cure_text(left->misfit.cure));
    progress_unlock_output();
}

static void configure(struct rewrite *rewrite, const struct call *call)
{
    if (!call->options[TO])
        die("say what the ids should become, as in --to hex");
    rewrite->to = (enum id_shape)choice_option(call, TO, id_shapes);
    rewrite->from = call->options[FROM]
                        ? (enum id_shape)(1 + choice_option(call, FROM, id_shapes + 1))
                        : SHAPE_ANY;

    if (!call->options[FIELD] && (rewrite->to == SHAPE_OBJECTID || call->options[FROM]))
        die("%s needs --field, since other text can look like an id; 'oid audit' lists the fields",
            call->options[FROM] ? "--from" : "--to objectid");

    rewrite->fields = xcalloc(call->given_count, sizeof *rewrite->fields);
    for (size_t i = 0; i < call->given_count; i++) {
        if (call->given[i].option == FIELD)
            rewrite->fields[rewrite->field_count++].path = span_of(call->given[i].value);
    }
}

static void warn_of_no_effect(const struct rewrite *rewrite)
{
    for (size_t i = 0; i < rewrite->field_count; i++) {
        if (!rewrite->fields[i].is_seen)
            complain("no document has the field '%s'", utf8_excerpt(rewrite->fields[i].path).text);
    }
    /* --to hex is also the way to turn any source into plain JSON, with or without ids. */
    if (rewrite->converted > 0 || rewrite->to == SHAPE_HEX)
        return;
    complain("nothing was converted%s", rewrite->field_count > 0
                                            ? ""
                                            : ", since there is no ObjectId; for ids that are "
                                              "stored as strings, name each --field");
}

static enum exit_status rewrite_source(const struct call *call, struct catalog *catalog,
                                       struct rewrite *rewrite)
{
    struct job job = job_from_call(call, catalog, true);
    const char *location = call->argument_count ? call->arguments[0] : "-";
    if (strstr(location, "://") && !call->options[COLLECTION])
        die("a URI is not a file of one collection; choose one with --collection");
    struct failure failure;
    if (!job_open_source(catalog, location, &failure) ||
        !job_select_one(catalog, call->options[COLLECTION], &failure) ||
        !rewrite_run(&job, rewrite, &failure))
        return report_failure(&failure);

    progress_end();
    if (rewrite->documents > 0)
        warn_of_no_effect(rewrite);
    if (rewrite->misfits == 0)
        return EXIT_DONE;
    complain("%llu value%s could not be converted%s", (unsigned long long)rewrite->misfits,
             plural(rewrite->misfits),
             rewrite->misfits > MAX_COMPLAINTS ? "; the first are shown" : "");
    return EXIT_NO;
}

static enum exit_status run(const struct call *call)
{
    struct rewrite rewrite = {
        .style = output_option(call, OUTPUT),
        .on_output = print_output,
        .on_misfit = print_misfit,
        .context = &rewrite,
    };
    configure(&rewrite, call);
    struct catalog catalog = {0};
    enum exit_status status = rewrite_source(call, &catalog, &rewrite);
    catalog_free(&catalog);
    free(rewrite.fields);
    return status;
}

const struct command command_rewrite = {
    .name = "rewrite",
    .usage = "[SOURCE]",
    .most_arguments = 1,
    .description =
        "Print the documents with their ids converted, and all else as it is. Without\n"
        "--field, every ObjectId is converted. In a named field, a value that cannot be\n"
        "converted stays, is reported, and makes the exit status 1. A null just stays.\n\n"
        "KIND is objectid, hex, uuid, uuid-zeros-after, uuid-zeros-before or "
        "base64.\n\n" SOURCE_HELP,
    .options =
        {
            [TO] = {"to", 0, "KIND", "what the ids become; objectid needs --field", id_shapes},
            [FIELD] = {"field", 0, "PATH", "a dotted path, through arrays; may be repeated"},
            [FROM] = {"from", 0, "KIND", "read only this kind; needed for base64", id_shapes + 1},
            [COLLECTION] = {"collection", 'c', "NAME", "the one to take from several"},
            [OUTPUT] = OUTPUT_OPTION,
            [THREADS] = THREADS_OPTION,
            [MEMORY] = MEMORY_OPTION,
        },
    .examples = "  oid rewrite users.bson --to hex\n"
                "  oid rewrite users.csv --to objectid --field legacy_ref\n"
                "  oid rewrite dump --collection users --to uuid --output bson > uuid.bson\n",
    .run = run,
};
