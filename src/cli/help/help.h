/* The man page's commands and the completions, which the build makes from the commands' tables.
 * Every printer writes to stdout. */
#ifndef CLI_HELP_HELP_H
#define CLI_HELP_HELP_H

#include "cli/commands.h"

/* Every entry has its table. */
struct help_commands {
    const struct command_entry *entries;
    size_t count;
};

void help_print_bash(struct help_commands commands);
void help_print_zsh(struct help_commands commands);
void help_print_fish(struct help_commands commands);

/* Copies a page in scdoc's syntax from stdin, with the commands in place of the line "; COMMANDS".
 * Exits if there is no such line. */
void help_print_man(struct help_commands commands);

#endif
