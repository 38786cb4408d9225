/* Carries out a plan by writing a new dump. What the edit does not change is copied byte for byte.
 *
 *     change_dump_start(&dump, catalog);
 *     change_plan_start(&plan, ...);
 *     change_write(&plan, &dump, ...);
 *     change_dump_free(&dump);
 */
#ifndef CHANGE_WRITE_H
#define CHANGE_WRITE_H

#include "change/layout.h"

/* What tells that a file is no longer the same. It is all zeros for one that is not there. */
struct file_stamp {
    uint64_t inode;
    int64_t size;
    int64_t seconds;
    int64_t nanoseconds;
};

/* Set `path` and the two hooks, and leave the rest as zeros. */
struct change_dump {
    const char *path;
    /* Each use of `writer` lies between a call of the first and one of the second, on one thread.
     * At any other time, whoever is about to end the process may close it. */
    void (*hold)(void);
    void (*release)(void);

    struct dump_writer *writer; /* NULL unless one is being written */
    struct layout layout;
    uint64_t documents; /* that were written */
    ARRAY(struct file_stamp) stamps;
};

/* Notes the state of the sources' files, so that a change of them is noticed. */
void change_dump_start(struct change_dump *dump, const struct catalog *catalog);

/* Does all that change_check does, and writes the dump unless the plan ends with a refusal. It
 * fails, and leaves nothing, if some data cannot be copied, or if the sources change meanwhile. */
bool change_write(struct change_plan *plan, struct change_dump *dump, struct failure *failure);

void change_dump_free(struct change_dump *dump);

#endif
