#include "cli/survey.h"

#include "cli/document_io.h"

bool survey_admit(struct survey *survey, struct collection_name name, struct report **report,
                  struct failure *failure)
{
    *report = NULL;
    add_to_name_list(&survey->names_seen, name);
    if (!collection_is_called(name, survey->wanted))
        return true;
    if (survey->joint_audit) {
        *report = survey_report(survey, 0);
        (*report)->has_more_sources = true;
        return true;
    }

    *report = buffer_extend(&survey->reports, sizeof **report);
    if (!*report)
        return fail_memory(failure);
    **report = (struct report){.database = strdup(name.database), .name = strdup(name.name)};
    if (survey->as_one)
        survey->joint_audit = audit_new();
    return ((*report)->database && (*report)->name && (survey->joint_audit || !survey->as_one)) ||
           fail_memory(failure);
}

static bool add_skip(struct survey *survey, struct collection_name name, const char *file,
                     const char *reason, struct failure *failure)
{
    struct skip *skip = buffer_extend(&survey->skips, sizeof *skip);
    if (!skip)
        return fail_memory(failure);
    *skip = (struct skip){strdup(name.database), strdup(name.name), strdup(file), strdup(reason)};
    return (skip->database && skip->name && skip->file && skip->reason) || fail_memory(failure);
}

bool survey_skip(struct survey *survey, struct collection_name name, const char *reason,
                 struct failure *failure)
{
    return add_skip(survey, name, "", reason, failure);
}

/* The audit of one of a source's collections. An archive interleaves them, so all run at once. */
struct subject {
    struct audit *audit;
    size_t report;
};

static bool start_subjects(struct survey *survey, struct subject *subjects,
                           const struct source *source, const char *path, struct failure *failure)
{
    for (size_t i = 0; i < source_collection_count(source); i++) {
        struct report *report;
        if (!survey_admit(survey, source_collection(source, i), &report, failure))
            return false;
        if (report && !report->has_more_sources) {
            report->source = path;
            report->shares_source = source_collection_count(source) > 1;
        }
        if (report && !survey->as_one) {
            subjects[i] = (struct subject){audit_new(), survey_count(survey) - 1};
            if (!subjects[i].audit)
                return fail_memory(failure);
        }
    }
    return true;
}

static bool read_documents(struct survey *survey, const struct subject *subjects,
                           struct source *source, struct failure *failure)
{
    struct document document;
    enum step step;
    while ((step = source_next(source, &document, failure)) == STEP_OK) {
        struct audit *audit =
            survey->as_one ? survey->joint_audit : subjects[document.collection].audit;
        if (!audit_add(audit, &document, failure))
            return false;
        if (progress_is_due(&survey->progress))
            progress_draw(&survey->progress, source_progress(source));
    }
    return step == STEP_END;
}

bool survey_source(struct survey *survey, const char *path, struct failure *failure)
{
    struct source *source = open_source(path, flush_on_pause, failure);
    if (!source)
        return false;
    if (source_select(source, survey->wanted) > 1 && survey->as_one)
        complain("%s: --as-one also joins its collections with each other; --collection picks one",
                 path);

    size_t count = source_collection_count(source);
    struct subject *subjects = calloc(count + 1, sizeof *subjects);
    bool ok = (subjects || fail_memory(failure)) &&
              start_subjects(survey, subjects, source, path, failure) &&
              read_documents(survey, subjects, source, failure);
    for (size_t i = 0; subjects && i < count; i++) {
        if (ok && subjects[i].audit)
            ok = audit_finish(subjects[i].audit,
                              &survey_report(survey, subjects[i].report)->findings, failure);
        audit_free(subjects[i].audit);
    }
    free(subjects);
    source_close(source);
    return ok;
}

bool survey_finish(struct survey *survey, struct failure *failure)
{
    struct span names = buffer_span(&survey->names_seen);
    if (survey_count(survey) == 0 && survey->skips.length > 0)
        return true;
    if (survey_count(survey) == 0 && survey->wanted)
        return fail(failure, "there is no collection '%s' among: %.*s", survey->wanted,
                    (int)names.length, names.data);
    /* An all-clear on a mistyped database would mislead. */
    if (survey_count(survey) == 0)
        return fail(failure, "there is no collection to audit; check the database's name");
    return !survey->joint_audit ||
           audit_finish(survey->joint_audit, &survey_report(survey, 0)->findings, failure);
}

void survey_free(struct survey *survey)
{
    for (size_t i = 0; i < survey_count(survey); i++) {
        struct report *report = survey_report(survey, i);
        findings_free(&report->findings);
        free(report->database);
        free(report->name);
    }
    for (size_t i = 0; i < BUFFER_COUNT(survey->skips, struct skip); i++) {
        struct skip *skip = &BUFFER_ITEMS(survey->skips, struct skip)[i];
        free(skip->database);
        free(skip->name);
        free(skip->file);
        free(skip->reason);
    }
    buffer_free(&survey->skips);
    audit_free(survey->joint_audit);
    buffer_free(&survey->reports);
    buffer_free(&survey->names_seen);
}
