/* What the parts of `oid mend` share. */
#ifndef CLI_DOCUMENTS_MEND_MEND_H
#define CLI_DOCUMENTS_MEND_MEND_H

#include "cli/command.h"
#include "commands/mend/plan.h"

enum mend_option {
    MEND_TO,
    MEND_OUT,
    MEND_APPLY,
    MEND_JOURNAL,
    MEND_UNDO,
    MEND_TWINS,
    MEND_FIELD,
    MEND_KEEP,
    MEND_COLLECTION,
    MEND_EXCLUDE,
    MEND_REF,
    MEND_REFS,
    MEND_BYPASS_VALIDATION,
    MEND_BYPASS_FILTERS,
    MEND_JSON,
    MEND_THREADS,
    MEND_MEMORY
};

/* A call whose sources are open, and whose options have been read. */
struct mend_call {
    const struct call *call;
    bool is_json;
    struct catalog catalog;
    struct job job;
    struct mend_options options;
};

/* Prints the plan and its refusals. In JSON it leaves the object open, for the caller to add
 * members and then "}\n". */
void mend_output_plan(const struct mend_call *mend, const struct mend_plan *plan);
void mend_output_plan_json(const struct mend_plan *plan);
void mend_output_plan_text(const struct mend_plan *plan);

/* The commands that would carry the call's plan out. */
void mend_output_next_steps(const struct mend_call *mend);

/* Opens the sources, and reads the options that name their collections. */
bool mend_open(struct mend_call *mend, struct failure *failure);

/* Frees the catalog and the options, also if they are all zeros. */
void mend_close(struct mend_call *mend);

/* It calls mend_open itself, once it watches for signals and knows that DEST is free. */
enum exit_status mend_run_out(struct mend_call *mend);
enum exit_status mend_run_apply(struct mend_call *mend);
enum exit_status mend_run_undo(struct mend_call *mend);

#endif
