#include "cli/help/help.h"

#define NOTICE "# Made by objectid's build, from the tables of oid's options.\n"

/* Whether a usage line, or the name of an option's value, speaks of a file. */
static bool names_file(const char *text)
{
    static const char *const words[] = {"DB", "DEST", "FILE", "SOURCE"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strstr(text, words[i]))
            return true;
    }
    return false;
}

static void output_choices(const struct option_spec *option)
{
    for (size_t i = 0; option->choices && option->choices[i]; i++)
        output_format("%s%s", i ? " " : "", option->choices[i]);
}

/* Prints text that stands between single quotes, with a backslash before each character that is
 * among `special`. */
static void output_quoted(const char *text, const char *special)
{
    for (; *text; text++) {
        if (*text == '\'')
            output_string("'\\''");
        else
            output_format("%s%c", strchr(special, *text) ? "\\" : "", *text);
    }
}

/* A case's pattern is COMMAND:PREVIOUS-WORD. With no words to offer, bash offers files. */
static void output_bash_cases(const struct command *command)
{
    const struct option_spec *option;
    for (int i = 0; (option = command_option(command, i)); i++) {
        if (!option->value)
            continue;
        output_string("    ");
        if (option->letter)
            output_format("%s:-%c | ", command->name, option->letter);
        output_format("%s:--%s) words='", command->name, option->name);
        output_choices(option);
        output_string("' ;;\n");
    }
    output_format("    %s:*) [[ $2 == -* ]] && words='", command->name);
    for (int i = 0; (option = command_option(command, i)); i++)
        output_format("%s--%s", i ? " " : "", option->name);
    output_string("' ;;\n");
}

void help_print_bash(struct help_commands commands)
{
    output_string(NOTICE "# shellcheck shell=bash\n\n"
                         "_oid() {\n"
                         "    local words=\n"
                         "    case ${COMP_WORDS[1]}:$3 in\n"
                         "    *:\"$1\" | help:*) words='");
    for (size_t i = 0; i < commands.count; i++)
        output_format("%s ", commands.entries[i].name);
    output_string("--help --version' ;;\n");
    for (size_t i = 0; i < commands.count; i++)
        output_bash_cases(commands.entries[i].command);
    output_string("    esac\n"
                  "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n"
                  "}\n\n"
                  "complete -o default -F _oid oid\n");
}

/* What follows an option's name in its word for _arguments: [HELP]:VALUE:ACTION and the quote. */
static void output_zsh_meaning(const struct option_spec *option)
{
    output_string("[");
    output_quoted(option->help, "[]\\");
    output_string("]");
    if (option->value) {
        output_string(":");
        output_quoted(option->value, ":\\");
        if (option->choices) {
            output_string(":(");
            output_choices(option);
            output_string(")");
        } else {
            output_string(names_file(option->value) ? ":_files" : ": ");
        }
    }
    output_string("'");
}

static void output_zsh_case(const struct command *command)
{
    output_format("%s)\n    _arguments -s \\\n        %s", command->name,
                  names_file(command->usage) ? "'*:file:_files'" : "'*: :->words'");
    const struct option_spec *option;
    for (int i = 0; (option = command_option(command, i)); i++) {
        if (option->letter) {
            output_format(" \\\n        '*-%c", option->letter);
            output_zsh_meaning(option);
        }
        output_format(" \\\n        '*--%s%s", option->name, option->value ? "=" : "");
        output_zsh_meaning(option);
    }
    output_string("\n    ;;\n");
}

void help_print_zsh(struct help_commands commands)
{
    output_string("#compdef oid\n" NOTICE "\n"
                  "if ((CURRENT == 2)); then\n"
                  "    local -a commands=(\n");
    for (size_t i = 0; i < commands.count; i++) {
        output_format("        '%s:", commands.entries[i].name);
        output_quoted(commands.entries[i].summary, "\\");
        output_string("'\n");
    }
    output_string("    )\n"
                  "    _describe command commands\n"
                  "    return\n"
                  "fi\n\n"
                  "local context state state_descr line\n"
                  "local -A opt_args\n"
                  "shift words\n"
                  "((CURRENT--))\n"
                  "case $words[1] in\n");
    for (size_t i = 0; i < commands.count; i++)
        output_zsh_case(commands.entries[i].command);
    output_string("esac\n");
}

static void output_fish_description(const char *text)
{
    output_string(" -d '");
    output_quoted(text, "\\");
    output_string("'");
}

static void output_fish_condition(const struct command *command)
{
    output_format("complete -c oid -n '__fish_seen_subcommand_from %s'", command->name);
}

static void output_fish_option(const struct command *command, const struct option_spec *option)
{
    output_fish_condition(command);
    if (option->letter)
        output_format(" -s %c", option->letter);
    output_format(" -l %s", option->name);
    if (option->value)
        output_string(names_file(option->value) ? " -r -F" : " -x");
    output_fish_description(option->help);
    if (option->choices) {
        output_string(" -a '");
        output_choices(option);
        output_string("'");
    }
    output_string("\n");
}

static void output_fish_command(const struct command_entry *entry)
{
    output_format("\ncomplete -c oid -n __fish_use_subcommand -f -a %s", entry->name);
    output_fish_description(entry->summary);
    output_string("\n");
    if (!names_file(entry->command->usage)) {
        output_fish_condition(entry->command);
        output_string(" -f\n");
    }
    const struct option_spec *option;
    for (int i = 0; (option = command_option(entry->command, i)); i++)
        output_fish_option(entry->command, option);
}

void help_print_fish(struct help_commands commands)
{
    output_string(NOTICE);
    for (size_t i = 0; i < commands.count; i++)
        output_fish_command(&commands.entries[i]);
}
