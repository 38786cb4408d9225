/* The edit that keeps some selected documents and all that belongs with them, and drops the rest.
 * docs/subset.md has its rules. */
#ifndef COMMANDS_SUBSET_SUBSET_H
#define COMMANDS_SUBSET_SUBSET_H

#include "change/choice.h"
#include "change/plan.h"

typedef ARRAY(const char *) subset_paths; /* each is COLLECTION.PATH */

/* The paths that are omitted must also be the change's `plain_paths`. */
struct subset_options {
    choice_array choices;
    subset_paths stops;
    subset_paths omissions;
    bool is_forced;
};

enum { REFUSAL_BEYOND_SELECTION = REFUSAL_OF_EDIT };

/* What a subset does at one path of the plan. At an _id, the counts are of the documents that came
 * for sharing theirs. */
struct subset_path {
    uint64_t down; /* the referrers that it brought in */
    uint64_t up;   /* the targets */
    bool is_stopped;
    bool is_omitted;
    uint64_t selected; /* only at an _id */
};

extern const struct edit subset_edit;

const struct subset_path *subset_path_of(const struct change_plan *plan,
                                         const struct change_path *path);

#endif
