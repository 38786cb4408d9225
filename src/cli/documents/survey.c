#include "cli/documents/survey.h"

#include "cli/documents/document_io.h"
#include "database/store.h"

static bool is_wanted(struct survey *survey, struct collection_name name)
{
    bool wanted = survey->wanted_count == 0;
    for (size_t i = 0; i < survey->wanted_count; i++) {
        if (collection_is_called(name, survey->wanted[i])) {
            names_add(&survey->found, 0, span_of(survey->wanted[i]));
            wanted = true;
        }
    }
    return wanted;
}

static bool add_report(struct survey *survey, struct collection_name name, struct failure *failure)
{
    struct report *report = buffer_extend(&survey->reports, sizeof *report);
    if (!report)
        return failure_memory(failure);
    *report = (struct report){.database = strdup(name.database), .name = strdup(name.name)};
    if (survey->as_one)
        survey->joint_audit = audit_new();
    return (report->database && report->name && (survey->joint_audit || !survey->as_one)) ||
           failure_memory(failure);
}

/* `file` holds the collection, or is NULL for a store. */
static bool admit(struct survey *survey, struct collection_name name, const char *file,
                  bool shares_file, struct report **report, struct failure *failure)
{
    *report = NULL;
    add_to_name_list(&survey->names_seen, name);
    if (!is_wanted(survey, name))
        return true;
    if (!survey->joint_audit && !add_report(survey, name, failure))
        return false;

    *report = survey_report(survey, survey_count(survey) - 1);
    struct origin *origin = buffer_extend(&(*report)->origins, sizeof *origin);
    if (!origin)
        return failure_memory(failure);
    *origin = (struct origin){strdup(file ? file : survey->source), strdup(name.database),
                              strdup(name.name), shares_file, !file};
    return (origin->source && origin->database && origin->name) || failure_memory(failure);
}

bool survey_admit(struct survey *survey, struct collection_name name, struct report **report,
                  struct failure *failure)
{
    return admit(survey, name, NULL, false, report, failure);
}

static bool add_skip(struct survey *survey, struct collection_name name, const char *file,
                     const char *reason, struct failure *failure)
{
    is_wanted(survey, name);
    struct skip *skip = buffer_extend(&survey->skips, sizeof *skip);
    if (!skip)
        return failure_memory(failure);
    *skip = (struct skip){strdup(name.database), strdup(name.name), strdup(file), strdup(reason)};
    return (skip->database && skip->name && skip->file && skip->reason) || failure_memory(failure);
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
        /* In a folder, two collections may have one name, so a cure names the file. */
        const char *file = source_collection_file(source, i);
        bool is_whole_source = strcmp(path, "-") == 0 || strcmp(file, path) == 0;
        if (!admit(survey, source_collection(source, i), is_whole_source ? path : file,
                   is_whole_source && source_collection_count(source) > 1, &report, failure))
            return false;
        if (report)
            report->is_from_csv |= source_is_csv(source);
        if (report && source_collection_has_collation(source, i))
            report->needs_collation = true;
        if (report) {
            subjects[i] = (struct subject){survey->as_one ? survey->joint_audit : audit_new(),
                                           survey_count(survey) - 1};
            if (!subjects[i].audit)
                return failure_memory(failure);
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
        struct audit *audit = subjects[document.collection].audit;
        if (audit && !audit_add(audit, &document, failure))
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
    if (source_select_any(source, survey->wanted, survey->wanted_count) > 1 && survey->as_one)
        complain("%s: --as-one also joins its collections with each other; --collection picks one",
                 path);

    size_t count = source_collection_count(source);
    struct subject *subjects = calloc(count + 1, sizeof *subjects);
    bool ok = (subjects || failure_memory(failure)) &&
              start_subjects(survey, subjects, source, path, failure) &&
              read_documents(survey, subjects, source, failure);
    for (size_t i = 0; subjects && !survey->as_one && i < count; i++) {
        if (ok && subjects[i].audit)
            ok = audit_finish(subjects[i].audit,
                              &survey_report(survey, subjects[i].report)->findings, failure);
        audit_free(subjects[i].audit);
    }
    free(subjects);
    for (size_t i = 0; ok && i < source_skip_count(source); i++) {
        struct source_skip skip = source_skip(source, i);
        ok = add_skip(survey, skip.collection, skip.file, skip.reason, failure);
    }
    source_close(source);
    return ok;
}

/* Only a server can tell which strings its collation holds equal. */
static void add_collation_caveat(struct report *report)
{
    const uint64_t *types = report->findings.id_types;
    if (report->needs_collation && types[BSON_TYPE_UTF8] + types[BSON_TYPE_DOCUMENT] > 1)
        report->caveat = "Its collation may hold _ids equal whose text differs. To find those, "
                         "audit the server.";
}

bool survey_finish(struct survey *survey, struct failure *failure)
{
    struct span names = buffer_span(&survey->names_seen);
    for (size_t i = 0; i < survey->wanted_count; i++) {
        if (names_find(&survey->found, 0, span_of(survey->wanted[i])) == NO_NAME)
            return failure_input(failure, "there is no collection '%s' among: %.*s",
                                 survey->wanted[i], (int)names.length, names.data);
    }
    /* An all-clear on a mistyped database would mislead. */
    if (survey_count(survey) == 0 && survey->skips.length == 0)
        return failure_input(failure, "there is no collection to audit; check the database's name");
    if (survey->joint_audit &&
        !audit_finish(survey->joint_audit, &survey_report(survey, 0)->findings, failure))
        return false;
    for (size_t i = 0; i < survey_count(survey); i++)
        add_collation_caveat(survey_report(survey, i));
    return true;
}

void survey_free(struct survey *survey)
{
    for (size_t i = 0; i < survey_count(survey); i++) {
        struct report *report = survey_report(survey, i);
        findings_free(&report->findings);
        for (size_t j = 0; j < BUFFER_COUNT(report->origins, struct origin); j++) {
            struct origin *origin = &BUFFER_ITEMS(report->origins, struct origin)[j];
            free(origin->source);
            free(origin->database);
            free(origin->name);
        }
        buffer_free(&report->origins);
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
    names_free(&survey->found);
    free((void *)survey->wanted);
    buffer_free(&survey->names_seen);
}
