/* Carries out a plan by writing a new dump. What the plan does not change is copied byte for byte.
 *
 *     mend_out_start(&out, catalog, ...);
 *     mend_plan_make(job, ...);
 *     mend_out_write(&out, job, plan, ...);
 *     mend_out_free(&out);
 */
#ifndef COMMANDS_MEND_OUT_H
#define COMMANDS_MEND_OUT_H

#include "commands/mend/layout.h"
#include "database/writer.h"

/* Set `path` and the two hooks, and leave the rest as zeros. */
struct mend_out {
    const char *path;
    /* Each use of `dump` lies between a call of the first and one of the second, on one thread.
     * At any other time, whoever is about to end the process may close it. */
    void (*hold)(void);
    void (*release)(void);

    struct dump_writer *dump; /* NULL unless one is being written */
    struct layout layout;
    uint64_t documents; /* that were written */
    struct buffer stamps;
};

/* Notes the state of the sources' files, so that a change during the mend is noticed. */
bool mend_out_start(struct mend_out *out, const struct catalog *catalog, struct failure *failure);

/* The plan must have no refusal. It fails, and leaves nothing, if some data cannot be copied, or if
 * the sources are no longer as the plan found them. */
bool mend_out_write(struct mend_out *out, const struct job *job, const struct mend_plan *plan,
                    struct failure *failure);

void mend_out_free(struct mend_out *out);

#endif
