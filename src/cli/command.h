/* A subcommand is one table, which feeds both the option parser and --help. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "cli/output.h"

#define MAX_OPTIONS 20
#define ANY_NUMBER SIZE_MAX

struct option_spec {
    const char *name;
    char letter;       /* 0 if it has no short form */
    const char *value; /* what to call its value, or NULL if it takes none */
    const char *help;
};

struct given_option {
    int option;
    const char *value;
};

struct call {
    const struct command *command;
    /* By index in the command's options: the last value, "" for a flag, or NULL if not given. */
    const char *options[MAX_OPTIONS];
    const struct given_option *given; /* all of them, in order, for those that may repeat */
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

/* Parses the words, of which the first is the command's name, and runs it. */
enum exit_status run_command(const struct command *command, int word_count, char **words);

/* These explain a wrong call, and exit. */
void forbid_together(const struct call *call, int option, int other);
uint64_t number_option(const struct call *call, int option, uint64_t least, uint64_t otherwise);
/* The index of the option's value among the choices, which end with NULL; 0 if it is not given. */
unsigned choice_option(const struct call *call, int option, const char *const *choices);

#endif
