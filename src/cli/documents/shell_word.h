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

struct shell_name {
    char text[sizeof "mended-4294967295.archive.gz"];
};

/* The first of kept.db, kept-2.db and so on that is neither there nor among the `used` ones that
 * were suggested already. The stem and the suffix are short, and need no quotes. */
struct shell_name shell_fresh_name(unsigned *used, const char *stem, const char *suffix);

/* Prints the command on a line after `indent`, or why there is none, and frees it. */
void shell_output(struct shell_command *command, const char *indent);

#endif
