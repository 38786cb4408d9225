#include "audit/audit.h"
#include "cli/commands/commands.h"
#include "cli/document_io.h"
#include "cli/progress.h"
#include "cli/report.h"

enum { JSON, COLLECTION, AS_ONE };

/* A report in the making. */
struct subject {
    struct audit *audit;
    size_t report;
};

struct survey {
    const char *wanted;
    bool as_one;
    struct buffer reports;
    struct buffer unfinished; /* subjects: one for each collection of a source, or one in all */
    struct buffer names_seen; /* for the message if none is the wanted one */
    struct progress progress;
};

static struct report *report_at(const struct survey *survey, size_t index)
{
    return &BUFFER_ITEMS(survey->reports, struct report)[index];
}

static size_t report_count(const struct survey *survey)
{
    return BUFFER_COUNT(survey->reports, struct report);
}

static struct report *add_report(struct survey *survey, struct collection_name name,
                                 struct failure *failure)
{
    struct report *report = buffer_extend(&survey->reports, sizeof *report);
    if (report)
        *report = (struct report){.database = strdup(name.database), .name = strdup(name.name)};
    if (report && report->database && report->name)
        return report;
    failure_set(failure, 0, "out of memory");
    return NULL;
}

/* Makes a subject for each collection of the source. Those not selected get no audit. */
static bool add_subjects(struct survey *survey, const struct source *source, const char *path,
                         struct failure *failure)
{
    for (size_t i = 0; i < source_collection_count(source); i++) {
        bool selected = source_is_selected(source, i);
        if (survey->as_one && (!selected || survey->unfinished.length > 0))
            continue;
        struct subject *subject = buffer_extend(&survey->unfinished, sizeof *subject);
        if (!subject)
            return fail_memory(failure);
        *subject = (struct subject){selected ? audit_new() : NULL, report_count(survey)};
        if (!selected)
            continue;
        struct report *report = add_report(survey, source_collection(source, i), failure);
        if (!report || !subject->audit)
            return fail_memory(failure);
        report->source = path;
        report->shares_source = source_collection_count(source) > 1;
    }
    return true;
}

/* Frees the subjects, after finishing their reports if all is `ok` so far. */
static bool finish_subjects(struct survey *survey, bool ok, struct failure *failure)
{
    for (size_t i = 0; i < BUFFER_COUNT(survey->unfinished, struct subject); i++) {
        const struct subject *subject = &BUFFER_ITEMS(survey->unfinished, struct subject)[i];
        if (ok && subject->audit)
            ok = audit_finish(subject->audit, &report_at(survey, subject->report)->findings,
                              failure);
        audit_free(subject->audit);
    }
    survey->unfinished.length = 0;
    return ok;
}

static bool read_documents(struct survey *survey, struct source *source, struct failure *failure)
{
    const struct subject *subjects = BUFFER_ITEMS(survey->unfinished, struct subject);
    struct document document;
    enum step step;
    while ((step = source_next(source, &document, failure)) == STEP_OK) {
        if (!audit_add(subjects[survey->as_one ? 0 : document.collection].audit, &document,
                       failure))
            return false;
        if (progress_is_due(&survey->progress))
            progress_draw(&survey->progress, source_progress(source));
    }
    return step == STEP_END;
}

static bool audit_source(struct survey *survey, const char *path, struct failure *failure)
{
    struct source *source = open_source(path, flush_on_pause, failure);
    if (!source)
        return false;
    list_collections(&survey->names_seen, source);
    if (source_select(source, survey->wanted) > 1 && survey->as_one)
        complain("%s: --as-one also joins its collections with each other; --collection picks one",
                 path);
    bool ok =
        add_subjects(survey, source, path, failure) && read_documents(survey, source, failure);
    source_close(source);
    return survey->as_one ? ok : finish_subjects(survey, ok, failure);
}

static bool audit_all(struct survey *survey, const struct call *call, struct failure *failure)
{
    bool ok = true;
    for (size_t i = 0; ok && i < call->argument_count; i++)
        ok = audit_source(survey, call->arguments[i], failure);
    if (survey->as_one && report_count(survey) > 0)
        report_at(survey, 0)->has_more_sources = call->argument_count > 1;
    ok = finish_subjects(survey, ok, failure);
    progress_end();

    if (ok && survey->wanted && report_count(survey) == 0)
        return fail(failure, "there is no collection '%s' among: %s", survey->wanted,
                    survey->names_seen.failed || !survey->names_seen.length
                        ? "none"
                        : survey->names_seen.data);
    return ok;
}

static enum exit_status run(const struct call *call)
{
    struct survey survey = {
        .wanted = call->options[COLLECTION],
        .as_one = call->options[AS_ONE] != NULL,
        .progress = progress_start(false),
    };
    struct failure failure;
    bool ok = audit_all(&survey, call, &failure);
    if (ok)
        (call->options[JSON] ? output_reports_as_json : output_reports)(
            BUFFER_ITEMS(survey.reports, struct report), report_count(&survey));

    bool clean = true;
    for (size_t i = 0; i < report_count(&survey); i++) {
        struct report *report = report_at(&survey, i);
        clean &= findings_are_clean(&report->findings);
        findings_free(&report->findings);
        free(report->database);
        free(report->name);
    }
    buffer_free(&survey.reports);
    buffer_free(&survey.unfinished);
    buffer_free(&survey.names_seen);
    return !ok ? report_failure(&failure) : clean ? EXIT_DONE : EXIT_NO;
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
                            "check only this one, as NAME or DATABASE.NAME"},
            [AS_ONE] = {"as-one", 0, NULL, "treat all the sources as one collection"},
        },
    .examples = "  oid audit dump.archive.gz\n"
                "  oid audit --json users.csv\n"
                "  oid audit --as-one --collection users dump dump.archive\n",
    .run = run,
};
