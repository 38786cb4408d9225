/* Runs audits over files and stores, and gathers their reports. */
#ifndef CLI_DOCUMENTS_SURVEY_H
#define CLI_DOCUMENTS_SURVEY_H

#include "base/names.h"
#include "cli/documents/progress.h"
#include "cli/documents/report.h"
#include "jobs/audit/audit.h"

/* Fill in the first part and zero the rest. */
struct survey {
    const char **wanted; /* collections; with none, all */
    size_t wanted_count;
    bool as_one;
    struct progress progress;

    const char *source; /* the one being read */
    struct buffer reports;
    struct names found; /* the wanted names that some collection has */
    struct buffer skips;
    struct audit *joint_audit; /* with as_one */
    struct buffer names_seen;  /* for the message if none is the wanted one */
};

bool survey_source(struct survey *survey, const char *path, struct failure *failure);
bool survey_store(struct survey *survey, const char *location, struct failure *failure);
bool survey_finish(struct survey *survey, struct failure *failure);
void survey_free(struct survey *survey);

static inline size_t survey_count(const struct survey *survey)
{
    return BUFFER_COUNT(survey->reports, struct report);
}

static inline struct report *survey_report(const struct survey *survey, size_t index)
{
    return &BUFFER_ITEMS(survey->reports, struct report)[index];
}

/* For the two kinds of source: notes a collection, and if it is wanted gives its report, which
 * lasts until the next call. With as_one that is always the same one, and joint_audit is ready. */
bool survey_admit(struct survey *survey, struct collection_name name, struct report **report,
                  struct failure *failure);

/* Names a collection that is passed over, and why. It keeps copies of the texts. */
bool survey_skip(struct survey *survey, struct collection_name name, const char *reason,
                 struct failure *failure);

#endif
