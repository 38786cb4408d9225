/* A new file or folder, which nobody sees at its path until it is whole and on the disk. */
#ifndef DATABASE_DUMPS_DRAFT_H
#define DATABASE_DUMPS_DRAFT_H

#include "base/failure.h"
#include "base/span.h"

#include <limits.h>

/* All zeros stands for no draft. Failures have `path` as their place. */
struct dump_draft {
    const char *path;
    char staged[PATH_MAX]; /* where it lies for now */
    int descriptor;        /* of a file, for reading and writing */

    /* Private. */
    bool is_file;
    char parent[PATH_MAX];
    char shelter[PATH_MAX]; /* the hidden folder around `staged`, or "" if the file has no name */
};

/* Both fail if the path exists. It must outlive the draft, which is to be closed in any case. */
bool draft_start_file(struct dump_draft *draft, const char *path, struct failure *failure);
bool draft_start_folder(struct dump_draft *draft, const char *path, struct failure *failure);

/* Writes all the bytes to the draft's file, or to one within its folder. */
bool draft_write(const struct dump_draft *draft, int descriptor, struct span bytes,
                 struct failure *failure);

/* Fails if the path has come to exist. */
bool draft_publish(struct dump_draft *draft, struct failure *failure);

/* Removes whatever has not been published. */
void draft_close(struct dump_draft *draft);

/* Removes the draft that was started last, if it is still open, for a process that is about to
 * exit. Any thread may call it, even while others write. */
void draft_abandon(void);

#endif
