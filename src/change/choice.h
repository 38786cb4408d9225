/* The documents that a user names for an edit to start from. */
#ifndef CHANGE_CHOICE_H
#define CHANGE_CHOICE_H

#include "document/filter.h"
#include "exec/scan.h"
#include "graph/fingerprint.h"

enum choice_kind {
    CHOICE_ID, /* in any type that spells it */
    CHOICE_FILTER,
    CHOICE_SHARE /* by a hash of the _id, so that a larger share holds every smaller one */
};

struct choice {
    const char *text;       /* as the user wrote it */
    struct span collection; /* NAME or DATABASE.NAME */
    enum choice_kind kind;
    struct join_key id;
    struct buffer filter; /* one that filter_add takes */
    double share;         /* above 0, and at most 1 */
};

typedef ARRAY(struct choice) choice_array;

void choice_array_free(choice_array *choices);

/* The choices in one catalog. Both must outlive it. */
struct chooser {
    const choice_array *choices;
    const struct catalog *catalog;
    size_t *collections; /* for each choice */
    atomic_bool *has_matched;
    struct chooser_worker *workers;
    size_t worker_count;
};

/* It fails if a collection is absent, excluded, or one that no edit sees. The caller frees the
 * chooser, also after a failure. It may be all zeros then. */
bool chooser_start(struct chooser *chooser, const choice_array *choices,
                   const struct catalog *catalog, size_t threads, struct failure *failure);
void chooser_free(struct chooser *chooser);

/* Whether any choice takes the task's document, which may be skimmed. Several threads may ask at
 * once. */
bool chooser_takes(const struct chooser *chooser, struct task *task, bool *is_taken,
                   struct failure *failure);

/* After a scan: fails if some choice has taken no document. */
bool chooser_require_matches(const struct chooser *chooser, struct failure *failure);

#endif
