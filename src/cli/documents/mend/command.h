/* `oid mend` as a command that is printed for pasting. */
#ifndef CLI_DOCUMENTS_MEND_COMMAND_H
#define CLI_DOCUMENTS_MEND_COMMAND_H

#include "cli/command.h"
#include "cli/documents/shell_word.h"
#include "database/catalog.h"

/* Starts it with the catalog's sources, and those of the call's options that have one of these
 * names, which end with NULL. A URI may hold a password, so the reader fills it in. */
void mend_command_start(struct shell_command *command, const struct catalog *catalog,
                        const struct call *call, const char *const *options);

/* Appends a word that --field and --keep read as this place. With the path "", it is the whole
 * collection, as --collection also reads it. */
void mend_command_add_path(struct shell_command *command, const struct catalog *catalog,
                           size_t collection, const char *path);

#endif
