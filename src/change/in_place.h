/* Carries a change out on a store file or a server, and takes it back. Both are a replay of a
 * journal, and may be run again after any failure. */
#ifndef CHANGE_IN_PLACE_H
#define CHANGE_IN_PLACE_H

#include "change/plan.h"
#include "change/undo.h"

/* Set the first part, and leave the rest as zeros. It must not move. */
struct in_place {
    const struct job *job; /* its catalog has one source, which is live */
    const struct change_options *options;
    const char *journal_path;
    /* Is shown the first plan, once that is in the journal or refused, and before any change. */
    void (*on_plan)(void *context, const struct change_plan *plan);
    /* Opens the source again as the job has it, so that new collections are listed too. */
    bool (*reopen)(void *context, struct catalog *catalog, struct failure *failure);
    void (*on_note)(void *context, const char *note);
    void *context;

    struct journal journal;
    struct notices notices;
    struct undo_counts undone;
    uint64_t applied;   /* documents that were changed or removed, in all runs */
    bool is_refused;    /* by the first plan, or if the journal is whole by the last */
    uint64_t unfixable; /* faults that have come since the first plan, where no edit may write */
    struct change_plan last_plan;

    /* These are private. */
    struct catalog last_catalog;
    struct change_options last_options;
    struct job last_job;
};

/* Plans the change and writes the journal, unless the journal is whole already. Then it follows the
 * journal, and reads the whole source again. What is left gets the same edit as a further round, a
 * few times. What is left after that is in the notices. */
bool change_apply(struct in_place *run, struct failure *failure);

bool change_undo(struct in_place *run, struct failure *failure);

/* After either: whether the last reading found all as it should be. */
static inline bool in_place_is_clean(const struct in_place *run)
{
    return !run->is_refused && run->unfixable == 0 && notices_total(&run->notices) == 0;
}

/* Call it after either, also after a failure. */
void in_place_free(struct in_place *run);

#endif
