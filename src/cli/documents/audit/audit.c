#include "cli/commands.h"
#include "cli/documents/audit/report.h"
#include "cli/documents/job_options.h"
#include "cli/documents/progress.h"
#include "cli/documents/refs/options.h"
#include "cli/documents/refs/report.h"

enum { JSON, LIST, COLLECTION, EXCLUDE, AS_ONE, STRICT, NO_REFS, REF, REFS, THREADS, MEMORY };

static void warn_of_joined_collections(const struct catalog *catalog)
{
    const struct source *source = catalog_source(catalog, 0);
    size_t count = 0;
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct catalog_entry *entry = catalog_at(catalog, i);
        if (!entry->is_selected || !collection_has_documents(entry->collection))
            continue;
        count = entry->source == source ? count + 1 : 1;
        source = entry->source;
        if (count == 2 && !source_is_live(source))
            complain(
                "%s: --as-one also joins its collections with each other; --collection picks one",
                source->location);
    }
}

static bool has_passed(const struct audit *audit, bool is_strict)
{
    FOR_EACH (row, &audit->rows) {
        if (!findings_are_clean(&row->findings))
            return false;
    }
    return !refs_have_faults(refs_totals_of(&audit->refs), is_strict);
}

static void output_report(const struct call *call, const struct catalog *catalog,
                          const struct audit *audit)
{
    struct audit_report report = {audit, catalog, call, NULL, call->options[STRICT] != NULL};
    if (call->options[NO_REFS])
        report.why_no_refs = "--no-refs leaves them out";
    else if (call->options[AS_ONE])
        report.why_no_refs = "--as-one leaves them out";

    progress_end();
    if (call->options[LIST])
        audit_complain_of_gaps(&report);
    else if (call->options[JSON])
        audit_output_json(&report);
    else
        audit_output_text(&report);
}

static enum exit_status audit_sources(const struct call *call, struct catalog *catalog,
                                      struct graph_options *refs, struct audit *audit)
{
    struct job job = job_from_call(call, catalog, call->options[LIST] != NULL);
    struct audit_options options = {
        .as_one = call->options[AS_ONE] != NULL,
        .refs = call->options[NO_REFS] || call->options[AS_ONE] ? NULL : refs,
    };
    struct failure failure;
    catalog->seeks_only_ids = true;
    if (!job_open_sources(catalog, call, call->arguments, call->argument_count, &failure) ||
        !refs_options_from_call(refs, call, catalog, &failure))
        return report_failure(&failure);
    if (call->options[LIST]) {
        options.on_finding = audit_output_finding;
        refs->on_fault = refs_output_fault;
        refs->context = catalog;
    }
    if (options.as_one)
        warn_of_joined_collections(catalog);
    if (!audit_run(&job, &options, audit, &failure))
        return report_failure(&failure);

    output_report(call, catalog, audit);
    return verdict_status(!has_passed(audit, call->options[STRICT] != NULL), audit->is_complete);
}

static enum exit_status run(const struct call *call)
{
    for (int option = REF; option <= REFS; option++) {
        forbid_together(call, option, NO_REFS);
        forbid_together(call, option, AS_ONE);
    }
    struct catalog catalog = {0};
    struct graph_options refs = {0};
    struct audit audit = {0};
    enum exit_status status = audit_sources(call, &catalog, &refs, &audit);
    audit_free(&audit);
    rules_free(&refs.rules);
    catalog_free(&catalog);
    return status;
}

const struct command command_audit = {
    .name = "audit",
    .usage = "SOURCE...",
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .description =
        "Check each collection for duplicate _ids, ids stored as strings, fields that mix\n"
        "the two, implausible times and broken references. Exit with 1 if there are any,\n"
        "and with 2 if there are none but not everything could be checked.\n\n" SOURCE_HELP,
    .options =
        {
            [JSON] = {"json", 'j', NULL, "print the report as JSON"},
            [LIST] = {"list", 0, NULL, "print every finding, as JSON lines"},
            [COLLECTION] = {"collection", 'c', "NAME",
                            "only NAME or DATABASE.NAME; may be repeated"},
            [EXCLUDE] = EXCLUDE_OPTION,
            [AS_ONE] = {"as-one", 0, NULL, "treat all the sources as one collection"},
            [STRICT] = STRICT_OPTION,
            [NO_REFS] = {"no-refs", 0, NULL, "leave references out"},
            [REF] = REF_OPTION,
            [REFS] = REFS_OPTION,
            [THREADS] = THREADS_OPTION,
            [MEMORY] = MEMORY_OPTION,
        },
    .examples = "  oid audit dump.archive.gz\n"
                "  oid audit --json users.csv\n"
                "  oid audit --list users.bson\n"
                "  oid audit --as-one --collection users dump dump.archive\n",
    .run = run,
};
