#include "cli/commands.h"
#include "cli/documents/document_io.h"
#include "cli/documents/survey.h"
#include "database/store.h"

enum { JSON, COLLECTION, AS_ONE };

static enum exit_status run(const struct call *call)
{
    struct survey survey = {
        .wanted = calloc(call->given_count + 1, sizeof(const char *)),
        .as_one = call->options[AS_ONE] != NULL,
        .progress = progress_start(false),
    };
    if (!survey.wanted)
        die("out of memory");
    for (size_t i = 0; i < call->given_count; i++) {
        if (call->given[i].option == COLLECTION)
            survey.wanted[survey.wanted_count++] = call->given[i].value;
    }

    struct failure failure;
    bool ok = true;
    for (size_t i = 0; ok && i < call->argument_count; i++) {
        const char *source = survey.source = call->arguments[i];
        ok = (is_store(source) ? survey_store : survey_source)(&survey, source, &failure);
    }
    ok = ok && survey_finish(&survey, &failure);
    progress_end();

    bool clean = true;
    for (size_t i = 0; i < survey_count(&survey); i++)
        clean &= findings_are_clean(&survey_report(&survey, i)->findings);
    if (ok)
        (call->options[JSON] ? output_survey_as_json : output_survey)(&survey);
    survey_free(&survey);
    return !ok ? report_failure(&failure) : clean ? EXIT_DONE : EXIT_NO;
}

const struct command command_audit = {
    .name = "audit",
    .usage = "SOURCE...",
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .description =
        "Check each collection for duplicate _ids, ids stored as strings, fields that mix\n"
        "the two, and implausible times. Exit with 1 if there are any.\n\n" SOURCE_HELP
        "It may also be a mongodb:// URI or a file of 'oid insert', which are only read.\n",
    .options =
        {
            [JSON] = {"json", 'j', NULL, "print the report as JSON"},
            [COLLECTION] = {"collection", 'c', "NAME",
                            "only NAME or DATABASE.NAME; may be repeated"},
            [AS_ONE] = {"as-one", 0, NULL, "treat all the sources as one collection"},
        },
    .examples = "  oid audit dump.archive.gz\n"
                "  oid audit --json users.csv\n"
                "  oid audit --as-one --collection users dump dump.archive\n",
    .run = run,
};
