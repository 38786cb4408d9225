#include "cli/commands.h"
#include "cli/documents/job_options.h"
#include "cli/documents/json_writer.h"
#include "cli/documents/progress.h"
#include "cli/documents/refs/options.h"
#include "cli/documents/refs/report.h"
#include "cli/documents/skips.h"

enum {
    JSON,
    LIST,
    FORMAT,
    COLLECTION,
    EXCLUDE,
    STRICT,
    REF,
    REFS,
    BASELINE,
    ALLOW_EMPTY,
    THREADS,
    MEMORY
};

/* Those that --format takes come first. */
enum report { AS_TEXT, AS_RULES, AS_MERMAID, AS_DOT, AS_PAGE, AS_INDEXES, AS_JSON, AS_LIST };

static const char *const formats[] = {"text", "refs", "mermaid", "dot", "html", "indexes", NULL};

/* The lines of --list are JSON, so --json beside it asks for nothing else. */
static enum report choose_report(const struct call *call)
{
    forbid_together(call, JSON, FORMAT);
    forbid_together(call, LIST, FORMAT);
    if (call->options[LIST])
        return AS_LIST;
    return call->options[JSON] ? AS_JSON : (enum report)choice_option(call, FORMAT, formats);
}

static void output_json(const struct graph *refs, const struct catalog *catalog)
{
    json_open_object(NULL);
    refs_json_paths(refs, catalog);
    json_bool("complete", refs->is_complete);
    json_moment("moment", catalog_moment(catalog));
    skips_json(&refs->skips);
    refs_json_gaps(refs, catalog);
    if (refs->baseline.is_given) {
        json_open_object("baseline");
        json_number("new", refs_totals_of(refs).faults);
        json_number("known", refs->baseline.known);
        json_number("fixed", refs->baseline.fixed);
        json_close_object();
    }
    json_close_object();
}

static bool output_report(enum report report, const struct graph *refs,
                          const struct catalog *catalog, const struct call *call,
                          struct failure *failure)
{
    bool is_strict = call->options[STRICT] != NULL;
    if (report == AS_TEXT) {
        refs_output_text(refs, catalog, call, is_strict);
        return true;
    }
    if (report == AS_PAGE && !refs_output_page(refs, catalog, is_strict, failure))
        return false;
    if (report == AS_JSON)
        output_json(refs, catalog);
    else
        skips_complain(&refs->skips);

    struct buffer text = {0};
    if (report == AS_RULES)
        refs_append_rules(&text, refs, catalog);
    else if (report == AS_INDEXES)
        refs_append_indexes(&text, refs, catalog);
    else if (report == AS_DOT || report == AS_MERMAID)
        refs_append_diagram(&text, &refs->rows, catalog,
                            report == AS_DOT ? DIAGRAM_DOT : DIAGRAM_MERMAID, true);
    output_span(buffer_span(&text));
    buffer_free(&text);

    refs_complain_of_gaps(refs, catalog);
    if (is_strict)
        refs_complain_of_unknown_paths(refs, catalog);
    return true;
}

/* The baseline takes a quarter of the job's memory. */
static bool read_baseline(const struct call *call, struct job *job, struct graph_options *options,
                          struct failure *failure)
{
    const char *location = call->options[BASELINE];
    if (!location)
        return true;
    for (size_t i = 0; strcmp(location, "-") == 0 && i < call->argument_count; i++) {
        if (strcmp(call->arguments[i], "-") == 0)
            return failure_request(failure, "stdin cannot be both a source and the baseline");
    }
    struct catalog file = {0};
    struct job reading = {&file, {job->workspace.threads, job->workspace.memory / 4}};
    job->workspace.memory -= reading.workspace.memory;
    if (job_open_source(&file, location, failure))
        options->baseline = baseline_read(&reading, job->catalog, failure);
    catalog_free(&file);
    return options->baseline != NULL;
}

static enum exit_status check_sources(const struct call *call, struct catalog *catalog,
                                      struct graph_options *options, struct graph *refs)
{
    enum report report = choose_report(call);
    struct job job = job_from_call(call, catalog, report == AS_LIST);
    options->on_fault = report == AS_LIST ? refs_output_fault : NULL;
    options->context = catalog;
    catalog->allows_empty = options->allows_empty = call->options[ALLOW_EMPTY] != NULL;
    struct failure failure;
    catalog->seeks_only_ids = true;
    if (!job_open_sources_in_any_order(catalog, call, call->arguments, call->argument_count,
                                       &failure) ||
        !refs_options_from_call(options, call, catalog, &failure) ||
        !read_baseline(call, &job, options, &failure) ||
        !graph_infer(&job, options, refs, &failure))
        return report_failure(&failure);

    progress_end();
    if (!output_report(report, refs, catalog, call, &failure))
        return report_failure(&failure);
    return verdict_status(refs_have_faults(refs_totals_of(refs), call->options[STRICT] != NULL),
                          refs->is_complete);
}

static enum exit_status run(const struct call *call)
{
    struct catalog catalog = {0};
    struct graph_options options = {0};
    struct graph refs = {0};
    enum exit_status status = check_sources(call, &catalog, &options, &refs);
    graph_free(&refs);
    rules_free(&options.rules);
    baseline_free(options.baseline);
    catalog_free(&catalog);
    return status;
}

const struct command command_refs = {
    .name = "refs",
    .usage = "SOURCE...",
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .description =
        "Find the references between collections, with no schema, and check every one.\n"
        "Exit with 1 if any is broken; and with 2 if none is, but not everything could\n"
        "be checked.\n\n"
        "A rule corrects a guess, declares a reference, or says more about one.\n"
        "--format refs writes the rules that were found, and --refs reads them.\n\n" SOURCE_HELP,
    .options =
        {
            [JSON] = {"json", 'j', NULL, "print the report as JSON"},
            [LIST] = {"list", 0, NULL, "print every bad value, as a line of JSON"},
            [FORMAT] = {"format", 0, "FORMAT", "text, html, refs, indexes, mermaid or dot",
                        formats},
            [COLLECTION] = {"collection", 'c', "NAME",
                            "report only NAME or DATABASE.NAME; may be repeated"},
            [EXCLUDE] = EXCLUDE_OPTION,
            [STRICT] = STRICT_OPTION,
            [REF] = REF_OPTION,
            [REFS] = REFS_OPTION,
            [BASELINE] = {"baseline", 0, "FILE", "pass over the faults in this earlier --list"},
            [ALLOW_EMPTY] = {"allow-empty", 0, NULL, "pass if there is no document at all"},
            [THREADS] = THREADS_OPTION,
            [MEMORY] = MEMORY_OPTION,
        },
    .examples = "  oid refs dump\n"
                "  oid refs dump --list --collection orders\n"
                "  oid refs dump --ref orders.sku=products:sku --ref orders.trace_id=none\n"
                "  oid refs dump --baseline known.jsonl\n"
                "  oid refs dump --format html > report.html\n",
    .run = run,
};
