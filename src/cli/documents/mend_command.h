/* `oid mend` as a command that is printed for pasting. */
#ifndef CLI_DOCUMENTS_MEND_COMMAND_H
#define CLI_DOCUMENTS_MEND_COMMAND_H

#include "cli/command.h"
#include "cli/documents/shell_word.h"
#include "jobs/catalog.h"

/* Appends a word that --field and --keep read as this place. With the path "", it is the whole
 * collection, as --collection also reads it. */
void mend_command_add_spot(struct shell_command *command, const struct catalog *catalog,
                           size_t collection, const char *path);

#endif
