#include "cli/commands.h"
#include "cli/documents/audit_report.h"
#include "cli/documents/job_options.h"
#include "cli/documents/progress.h"

enum { JSON, COLLECTION, AS_ONE, THREADS, MEMORY };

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

static bool is_clean(const struct audit *audit)
{
    for (size_t i = 0; i < audit_count(audit); i++) {
        if (!findings_are_clean(&audit_at(audit, i)->findings))
            return false;
    }
    return true;
}

static enum exit_status audit_sources(const struct call *call, struct catalog *catalog,
                                      struct audit *audit)
{
    struct job job = job_from_call(call, catalog, false);
    struct audit_options options = {.as_one = call->options[AS_ONE] != NULL};
    struct failure failure;
    if (!job_open_sources(catalog, call, call->arguments, call->argument_count, &failure))
        return report_failure(&failure);
    if (options.as_one)
        warn_of_joined_collections(catalog);
    if (!audit_run(&job, &options, audit, &failure))
        return report_failure(&failure);

    progress_end();
    if (call->options[JSON])
        audit_output_json(audit);
    else
        audit_output_text(audit, catalog);
    return is_clean(audit) ? EXIT_DONE : EXIT_NO;
}

static enum exit_status run(const struct call *call)
{
    struct catalog catalog = {0};
    struct audit audit = {0};
    enum exit_status status = audit_sources(call, &catalog, &audit);
    audit_free(&audit);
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
        "the two, and implausible times. Exit with 1 if there are any.\n\n" SOURCE_HELP,
    .options =
        {
            [JSON] = {"json", 'j', NULL, "print the report as JSON"},
            [COLLECTION] = {"collection", 'c', "NAME",
                            "only NAME or DATABASE.NAME; may be repeated"},
            [AS_ONE] = {"as-one", 0, NULL, "treat all the sources as one collection"},
            [THREADS] = THREADS_OPTION,
            [MEMORY] = MEMORY_OPTION,
        },
    .examples = "  oid audit dump.archive.gz\n"
                "  oid audit --json users.csv\n"
                "  oid audit --as-one --collection users dump dump.archive\n",
    .run = run,
};
