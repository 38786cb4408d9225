/* Edits every document of a plan, and counts and judges the result. */
#ifndef CHANGE_CHECK_H
#define CHANGE_CHECK_H

#include "change/plan.h"

/* Takes the edited documents of a check, in the sources' order and on one thread at a time. Those
 * that are moved out come last, by collection and _id. */
struct change_sink {
    const bool *wanted; /* for each entry of the catalog; a dump's buckets may be among them */
    bool (*take)(void *context, size_t entry, struct span documents, uint64_t count,
                 struct failure *failure);
    bool (*take_moved)(void *context, size_t collection, struct span document,
                       struct failure *failure);
    void *context;
};

/* Sets the plan's counts, and adds its refusals, which are no failure. The sink may be NULL. If it
 * is not, what it has taken must be dropped when the plan ends with a refusal. A plan that has no
 * refusal may be checked again. */
bool change_check(struct change_plan *plan, const struct change_sink *sink,
                  struct failure *failure);

/* Returns false, and says that the collection is not as the plan found it. */
bool change_fail_as_changed(const struct change_plan *plan, size_t entry, struct failure *failure);

#endif
