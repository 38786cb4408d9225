#include "cli/command.h"

#include "base/memory.h"
#include "base/utf8.h"

#include <errno.h>
#include <getopt.h>

/* getopt_long's codes for the long forms lie above every letter. */
#define FIRST_LONG_CODE 256

static const struct option_spec help_option = {"help", 'h', NULL, "show this help", NULL};

static int count_options(const struct command *command)
{
    int count = 0;
    while (count < MAX_OPTIONS && command->options[count].name)
        count++;
    return count;
}

const struct option_spec *command_option(const struct command *command, int index)
{
    int count = count_options(command);
    if (index < count)
        return &command->options[index];
    return index == count ? &help_option : NULL;
}

int command_find_option(const struct command *command, const char *name)
{
    for (int i = 0; i < count_options(command); i++) {
        if (strcmp(command->options[i].name, name) == 0)
            return i;
    }
    return NO_OPTION;
}

static void print_help(const struct command *command)
{
    output_format("Usage: oid %s [OPTION]...%s%s\n\n%s\nOptions:\n", command->name,
                  *command->usage ? " " : "", command->usage, command->description);
    const struct option_spec *option;
    for (int i = 0; (option = command_option(command, i)); i++) {
        char letter[] = {'-', option->letter, ',', '\0'};
        char name[64];
        snprintf(name, sizeof name, "--%s %s", option->name, option->value ? option->value : "");
        output_format("  %-3s %-19s %s\n", option->letter ? letter : "", name, option->help);
    }
    output_format("\nExamples:\n%s\nSee also: man oid\n", command->examples);
}

struct getopt_tables {
    char letters[2 * MAX_OPTIONS + sizeof "-:h"];
    struct option names[MAX_OPTIONS + 2];
};

static void fill_tables(struct getopt_tables *tables, const struct command *command)
{
    *tables = (struct getopt_tables){.letters = ":"};
    char *letter = tables->letters + 1;
    struct option *name = tables->names;
    const struct option_spec *option;
    for (int i = 0; (option = command_option(command, i)); i++) {
        *name++ = (struct option){option->name, option->value ? required_argument : no_argument,
                                  NULL, FIRST_LONG_CODE + i};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && option->value)
            *letter++ = ':';
    }
}

static int index_of_code(const struct command *command, int code)
{
    if (code >= FIRST_LONG_CODE)
        return code - FIRST_LONG_CODE;
    int index = 0;
    while (index < count_options(command) && command->options[index].letter != code)
        index++;
    return index;
}

static _Noreturn void reject_option(const struct command *command, int code, const char *word)
{
    if (code == ':' || optopt >= FIRST_LONG_CODE) {
        const struct option_spec *option = command_option(command, index_of_code(command, optopt));
        die("--%s %s%s", option->name, option->value ? "needs a value: " : "takes no value",
            option->value ? option->value : "");
    }
    char letter[] = {'-', (char)optopt, '\0'};
    struct span name = optopt ? span_of(letter) : (struct span){word, strcspn(word, "=")};
    die("unknown option '%s'; see 'oid %s --help'", utf8_excerpt(name).text, command->name);
}

static void check_argument_count(const struct call *call)
{
    const struct command *command = call->command;
    bool too_few = call->argument_count < command->least_arguments;
    if (too_few || call->argument_count > command->most_arguments)
        die("too %s arguments; usage: oid %s [OPTION]...%s%s", too_few ? "few" : "many",
            command->name, *command->usage ? " " : "", command->usage);
}

/* Returns false if help was asked for. */
static bool parse_call(struct call *call, struct given_option *given, int word_count, char **words)
{
    struct getopt_tables tables;
    fill_tables(&tables, call->command);
    opterr = 0;
    int code;
    while ((code = getopt_long(word_count, words, tables.letters, tables.names, NULL)) != -1) {
        if (code == '?' || code == ':')
            reject_option(call->command, code, words[optind - 1]);
        int index = index_of_code(call->command, code);
        const struct option_spec *option = command_option(call->command, index);
        if (option == &help_option)
            return false;
        call->options[index] = option->value ? optarg : "";
        if (option->value)
            given[call->given_count++] = (struct given_option){index, optarg};
    }
    call->given = given;
    call->arguments = words + optind;
    call->argument_count = (size_t)(word_count - optind);
    check_argument_count(call);
    return true;
}

enum exit_status run_command(const struct command *command, int word_count, char **words)
{
    output_start(command->name);
    /* Static, so that it is still reachable when a wrong call exits. */
    static struct given_option *given;
    given = xcalloc((size_t)word_count, sizeof *given);

    struct call call = {.command = command};
    enum exit_status status = EXIT_DONE;
    if (parse_call(&call, given, word_count, words))
        status = command->run(&call);
    else
        print_help(command);
    free(given);
    output_flush();
    return status;
}

void forbid_together(const struct call *call, int option, int other)
{
    if (call->options[option] && call->options[other])
        die("--%s and --%s do not go together; drop one", call->command->options[option].name,
            call->command->options[other].name);
}

uint64_t number_option(const struct call *call, int option, uint64_t least, uint64_t otherwise)
{
    const char *text = call->options[option];
    if (!text)
        return otherwise;
    char *end;
    errno = 0;
    long long number = strtoll(text, &end, 10);
    if (!ascii_is_digit(*text) || *end || errno || (uint64_t)number < least)
        die("--%s needs a whole number from %llu to 2^63 - 1, not '%s'",
            call->command->options[option].name, (unsigned long long)least,
            utf8_excerpt(span_of(text)).text);
    return (uint64_t)number;
}

unsigned choice_option(const struct call *call, int option, const char *const *choices)
{
    const char *text = call->options[option];
    if (!text)
        return 0;
    char list[256] = "";
    for (unsigned i = 0; choices[i]; i++) {
        if (strcmp(text, choices[i]) == 0)
            return i;
        size_t used = strlen(list);
        snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "", choices[i]);
    }
    die("--%s is one of %s; not '%s'", call->command->options[option].name, list,
        utf8_excerpt(span_of(text)).text);
}
