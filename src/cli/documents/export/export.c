#include "commands/export/export.h"
#include "cli/commands.h"
#include "cli/documents/export/report.h"
#include "cli/documents/job_options.h"
#include "cli/documents/progress.h"
#include "cli/documents/refs/options.h"
#include "commands/export/script.h"

enum { TO, IDS, DOC, COLLECTION, EXCLUDE, REF, REFS, THREADS, MEMORY };

static const char *const dialects[] = {"postgresql", "sqlite", NULL};
static const char *const id_types[] = {"objectid", "uuid", NULL};
static const char *const document_types[] = {"jsonb", "json", NULL};

static struct export_options options_from_call(const struct call *call)
{
    if (!call->options[TO])
        die("say which script to print: --to postgresql or --to sqlite");
    enum dialect dialect = (enum dialect)choice_option(call, TO, dialects);
    bool wants_jsonb = choice_option(call, DOC, document_types) == 0;
    if (dialect == DIALECT_SQLITE && call->options[DOC] && wants_jsonb)
        die("--doc jsonb is for PostgreSQL; in SQLite a document is text");
    return (struct export_options){
        .style = {dialect, .has_uuids = choice_option(call, IDS, id_types) == 1},
        .has_jsonb = dialect == DIALECT_POSTGRESQL && wants_jsonb};
}

static const char *database_of(const struct catalog_entry *entry)
{
    const char *name = entry->collection->name.database;
    return *name ? name : "loose files";
}

static bool check_one_database(const struct catalog *catalog, struct failure *failure)
{
    const struct catalog_entry *first = NULL;
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct catalog_entry *entry = catalog_at(catalog, i);
        if (!export_takes(catalog, i))
            continue;
        first = first ? first : entry;
        if (entry->database != first->database)
            return failure_request(failure,
                                   "a script holds one database, and here are both %s and %s; give "
                                   "the folder or URI of one, or choose with --collection "
                                   "DATABASE.NAME",
                                   database_of(first), database_of(entry));
    }
    if (!catalog_check(catalog, failure) || !catalog_require_complete(catalog, failure))
        return false;
    return first || failure_request(failure, "there is no collection to export");
}

static enum exit_status print_script(struct export_plan *plan)
{
    progress_end();
    if (plan->is_refused) {
        export_complain_of_refusals(plan);
        return EXIT_NO;
    }
    export_complain_of_changes(plan);
    struct failure failure;
    return export_write(plan, output_span, &failure) ? EXIT_DONE : report_failure(&failure);
}

static enum exit_status export_sources(const struct call *call, struct catalog *catalog,
                                       struct export_options *options)
{
    struct job job = job_from_call(call, catalog, false);
    struct failure failure;
    if (!job_open_sources_to_reread(catalog, call, call->arguments, call->argument_count,
                                    &failure) ||
        !check_one_database(catalog, &failure) ||
        !refs_options_from_call(&options->refs, call, catalog, &failure))
        return report_failure(&failure);

    struct export_plan plan;
    enum exit_status status = export_prepare(&job, options, &plan, &failure)
                                  ? print_script(&plan)
                                  : report_failure(&failure);
    export_free(&plan);
    return status;
}

static enum exit_status run(const struct call *call)
{
    struct catalog catalog = {0};
    struct export_options options = options_from_call(call);
    enum exit_status status = export_sources(call, &catalog, &options);
    rules_free(&options.refs.rules);
    catalog_free(&catalog);
    return status;
}

const struct command command_export = {
    .name = "export",
    .usage = "SOURCE...",
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .description =
        "Print one database as one transaction for psql or sqlite3. Each _id becomes a\n"
        "primary key, and each reference a foreign key. The documents stay JSON.\n"
        "If the script would not load, it says why, prints none, and exits with 1. If not\n"
        "everything can be read, it prints none and exits with 2.\n\n" SOURCE_HELP,
    .options =
        {
            [TO] = {"to", 0, "SQL", "postgresql or sqlite; required", dialects},
            [IDS] = {"ids", 0, "TYPE", "objectid (the default), or uuid for no extension",
                     id_types},
            [DOC] = {"doc", 0, "TYPE", "jsonb (the default), or json for the exact text",
                     document_types},
            [COLLECTION] = {"collection", 'c', "NAME",
                            "export only NAME or DATABASE.NAME; may be repeated"},
            [EXCLUDE] = EXCLUDE_OPTION,
            [REF] = REF_OPTION,
            [REFS] = REFS_OPTION,
            [THREADS] = THREADS_OPTION,
            [MEMORY] = MEMORY_OPTION,
        },
    .examples = "  oid export dump/app --to postgresql | psql app\n"
                "  oid export mongodb://localhost/app --to postgresql --ids uuid > app.sql\n"
                "  oid export dump/app --to sqlite | sqlite3 app.db\n",
    .run = run,
};
