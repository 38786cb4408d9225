/* A subcommand is one table, which feeds the option parser, --help, the man page and the
 * completions. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "cli/output.h"

#define MAX_OPTIONS 20
#define ANY_NUMBER SIZE_MAX
#define NO_OPTION (-1)

struct option_spec {
    const char *name;
    char letter;       /* 0 if it has no short form */
    const char *value; /* what to call its value, or NULL if it takes none */
    const char *help;
    const char *const *choices; /* the values that it takes, ending with NULL, or NULL for any */
};

struct given_option {
    int option;
    const char *value;
};

struct call {
    const struct command *command;
    /* By index in the command's options: the last value, "" for a flag, or NULL if not given. */
    const char *options[MAX_OPTIONS];
    const struct given_option *given; /* every option with a value, in order */
    size_t given_count;
    char *const *arguments;
    size_t argument_count;
};

struct command {
    const char *name;
    const char *usage; /* what follows the options */
    size_t least_arguments;
    size_t most_arguments;
    const char *description;
    struct option_spec options[MAX_OPTIONS];
    const char *examples;
    enum exit_status (*run)(const struct call *call);
};

/* Returns the option at this index, or NULL past the last. --help follows the command's own. */
const struct option_spec *command_option(const struct command *command, int index);

/* Returns the index of the option with this name, or NO_OPTION. */
int command_find_option(const struct command *command, const char *name);

/* Parses the words, of which the first is the command's name, and runs it. */
enum exit_status run_command(const struct command *command, int word_count, char **words);

/* If the call is wrong, each function below says why and exits. */

/* The call must not have both options. */
void forbid_together(const struct call *call, int option, int other);
/* Returns the option's whole number, of at least `least`, or `otherwise` if it is not given. */
uint64_t number_option(const struct call *call, int option, uint64_t least, uint64_t otherwise);
/* Returns the index of the option's value among the choices, or 0 if it is not given. The choices
 * end with NULL, and are those of the option's row in the table. */
unsigned choice_option(const struct call *call, int option, const char *const *choices);

#endif
