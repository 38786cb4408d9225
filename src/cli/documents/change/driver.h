/* Runs a command that changes data: its plan, --list, --out, --apply and --undo. The command gives
 * an edit, its own options, and a few words. */
#ifndef CLI_DOCUMENTS_CHANGE_DRIVER_H
#define CLI_DOCUMENTS_CHANGE_DRIVER_H

#include "cli/documents/change/words.h"
#include "cli/documents/job_options.h"
#include "cli/documents/refs/options.h"

/* The rows that follow a command's own options. One that only writes a dump takes just the second
 * set. */
/* clang-format off */
#define CHANGE_IN_PLACE_OPTIONS                                                                    \
    {"apply", 0, NULL, "change a store file or a server in place"},                                \
    {"journal", 0, "FILE", "where --apply keeps the old documents"},                               \
    {"undo", 0, "FILE", "put back what this journal holds"}

#define CHANGE_OPTIONS                                                                             \
    {"out", 0, "DEST", "write a new dump: a folder, or NAME.archive[.gz]"},                        \
    {"list", 0, NULL, "print every change as a line of JSON"},                                     \
    EXCLUDE_OPTION,                                                                                \
    REF_OPTION,                                                                                    \
    REFS_OPTION,                                                                                   \
    {"bypass-validation", 0, NULL, "go on though a validator names a changed field"},              \
    {"bypass-filters", 0, NULL, "go on though a view or partial index would differ"},              \
    {"json", 'j', NULL, "print the plan as JSON"},                                                 \
    THREADS_OPTION,                                                                                \
    MEMORY_OPTION
/* clang-format on */

/* Of the options, the caller sets the edit, the edit's own, and any form of ids. */
enum exit_status change_run(const struct call *call, struct change_options options,
                            const struct change_words *words);

#endif
