#include "cli/commands.h"
#include "cli/documents/job_options.h"
#include "cli/documents/json_writer.h"
#include "cli/documents/progress.h"
#include "cli/documents/refs/options.h"
#include "cli/documents/refs/report.h"
#include "cli/documents/skips.h"

enum { JSON, LIST, FORMAT, COLLECTION, EXCLUDE, STRICT, ALLOW_EMPTY, REF, REFS, THREADS, MEMORY };

/* Those that --format takes come first. */
enum report { AS_TEXT, AS_RULES, AS_MERMAID, AS_DOT, AS_JSON, AS_LIST };

static const char *const formats[] = {"text", "refs", "mermaid", "dot", NULL};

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
    json_close_object();
}

static void output_rules(const struct graph *refs, const struct catalog *catalog)
{
    struct buffer rules = {0};
    refs_append_rules(&rules, refs, catalog);
    output_span(buffer_span(&rules));
    buffer_free(&rules);
}

static void output_report(enum report report, const struct graph *refs,
                          const struct catalog *catalog, const struct call *call)
{
    if (report == AS_TEXT) {
        refs_output_text(refs, catalog, call, call->options[STRICT] != NULL);
        return;
    }
    if (report == AS_JSON)
        output_json(refs, catalog);
    else if (report == AS_RULES)
        output_rules(refs, catalog);
    else if (report != AS_LIST)
        refs_output_diagram(refs, catalog, report == AS_DOT ? DIAGRAM_DOT : DIAGRAM_MERMAID);
    if (report != AS_JSON)
        skips_complain(&refs->skips);
    refs_complain_of_gaps(refs, catalog);
    if (call->options[STRICT])
        refs_complain_of_unknown_paths(refs, catalog);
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
        !graph_infer(&job, options, refs, &failure))
        return report_failure(&failure);

    progress_end();
    output_report(report, refs, catalog, call);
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
            [FORMAT] = {"format", 0, "FORMAT", "text (the default), refs, mermaid or dot", formats},
            [COLLECTION] = {"collection", 'c', "NAME",
                            "report only NAME or DATABASE.NAME; may be repeated"},
            [EXCLUDE] = EXCLUDE_OPTION,
            [STRICT] = STRICT_OPTION,
            [ALLOW_EMPTY] = {"allow-empty", 0, NULL, "pass if there is no document at all"},
            [REF] = REF_OPTION,
            [REFS] = REFS_OPTION,
            [THREADS] = THREADS_OPTION,
            [MEMORY] = MEMORY_OPTION,
        },
    .examples = "  oid refs dump\n"
                "  oid refs dump --list --collection orders\n"
                "  oid refs dump --ref orders.sku=products:sku --ref orders.trace_id=none\n"
                "  oid refs dump --format dot | dot -Tsvg > database.svg\n",
    .run = run,
};
