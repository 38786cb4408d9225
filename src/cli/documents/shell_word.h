/* Users' text within a command that is printed for pasting. */
#ifndef CLI_DOCUMENTS_SHELL_WORD_H
#define CLI_DOCUMENTS_SHELL_WORD_H

#include "base/buffer.h"

/* Start it as all zeros, and add the fixed words straight to `text`. */
struct shell_command {
    struct buffer text;
    bool is_unsafe; /* a word has a character that no quoting gets through every terminal */
};

/* Appends a space, and a word that is the same text in sh, bash, zsh and fish. */
void shell_add_word(struct shell_command *command, struct span word);

/* The same for a file's path, which must not pass for an option. "-" stays as it is. */
void shell_add_path(struct shell_command *command, const char *path);

/* Prints the command on a line after `indent`, or why there is none, and frees it. */
void shell_output(struct shell_command *command, const char *indent);

#endif
