/* A command that changes data, as it is printed for pasting. */
#ifndef CLI_DOCUMENTS_CHANGE_SUGGEST_H
#define CLI_DOCUMENTS_CHANGE_SUGGEST_H

#include "cli/command.h"
#include "cli/documents/shell_word.h"
#include "database/catalog.h"

/* Whether such a command could read the sources again, as it cannot a pipe. */
bool suggest_can_read(const struct catalog *catalog);

/* Starts it with its name and the catalog's sources. A URI may hold a password, so the reader fills
 * that in. */
void suggest_start(struct shell_command *command, const char *name, const struct catalog *catalog);

/* Whether the name is in the list, which ends with NULL. */
bool suggest_is_among(const char *name, const char *const *names);

/* Appends an option that the call gave a value. */
void suggest_add_given(struct shell_command *command, const struct call *call,
                       const struct given_option *given);

/* Appends those of the call's options that have one of these names, which end with NULL. */
void suggest_add_options(struct shell_command *command, const struct call *call,
                         const char *const *names);

#endif
