#include "cli/help/help.h"

#include <ctype.h>

#define PLACEHOLDER "; COMMANDS\n"

/* Takes the next paragraph, with the end of its last line, off the text. It is empty at the end. */
static struct span take_paragraph(const char **text)
{
    const char *start = *text;
    const char *gap = strstr(start, "\n\n");
    const char *end = gap ? gap + 1 : start + strlen(start);
    *text = gap ? end + 1 : end;
    return span_between(start, end);
}

/* How many of the first `count` commands have this paragraph in their description. */
static size_t count_uses(const struct command_entry *entries, size_t count, struct span paragraph)
{
    size_t uses = 0;
    for (size_t i = 0; i < count; i++) {
        for (const char *rest = entries[i].command->description; *rest;)
            uses += span_equal(take_paragraph(&rest), paragraph);
    }
    return uses;
}

/* scdoc gives a meaning to some characters anywhere, and to others at the start of a line. */
static void output_escaped(struct span text)
{
    for (size_t i = 0; i < text.length; i++) {
        bool starts_line = i == 0 || text.data[i - 1] == '\n';
        bool is_special = strchr(starts_line ? "_*\\-.|:;#[]" : "_*\\", text.data[i]) != NULL;
        output_format("%s%c", is_special ? "\\" : "", text.data[i]);
    }
}

static void output_paragraph(struct span paragraph)
{
    output_string("\n");
    output_escaped(paragraph);
}

/* A paragraph that several commands have explains a kind of argument, and is printed only here. */
static void output_shared_paragraphs(struct help_commands commands)
{
    for (size_t i = 0; i < commands.count; i++) {
        for (const char *rest = commands.entries[i].command->description; *rest;) {
            struct span paragraph = take_paragraph(&rest);
            bool is_first_use = count_uses(commands.entries, i, paragraph) == 0;
            if (is_first_use && count_uses(commands.entries, commands.count, paragraph) > 1)
                output_paragraph(paragraph);
        }
    }
}

static void output_option(const struct option_spec *option)
{
    output_string("\n");
    if (option->letter)
        output_format("*-%c*, ", option->letter);
    output_format("*--%s*", option->name);
    if (option->value) {
        output_string(" _");
        output_escaped(span_of(option->value));
        output_string("_");
    }
    output_string("\n\t");
    output_escaped(span_of(option->help));
    output_string("\n");
}

/* They lose the indent that they have in --help. Even in a literal block, a backslash escapes. */
static void output_examples(const char *examples)
{
    output_string("\n```\n");
    for (const char *at = examples; *at; at++) {
        if (at == examples || at[-1] == '\n')
            at += strspn(at, " ");
        output_format("%s%c", *at == '\\' ? "\\" : "", *at);
    }
    output_string("```\n");
}

static void output_command(struct help_commands commands, const struct command *command)
{
    output_format("\n## oid %s [OPTION]...%s%s\n", command->name, *command->usage ? " " : "",
                  command->usage);
    for (const char *rest = command->description; *rest;) {
        struct span paragraph = take_paragraph(&rest);
        if (count_uses(commands.entries, commands.count, paragraph) == 1)
            output_paragraph(paragraph);
    }
    const struct option_spec *option;
    for (int i = 0; (option = command_option(command, i)); i++)
        output_option(option);
    output_examples(command->examples);
}

static void output_heading(const char *heading)
{
    output_string("\n# ");
    for (const char *at = heading; *at; at++)
        output_format("%c", toupper((unsigned char)*at));
    output_string("\n");
}

static void output_sections(struct help_commands commands)
{
    output_string("# ARGUMENTS\n");
    output_shared_paragraphs(commands);
    for (size_t i = 0; i < commands.count; i++) {
        if (command_starts_group(commands.entries, i))
            output_heading(commands.entries[i].job);
        output_command(commands, commands.entries[i].command);
    }
}

void help_print_man(struct help_commands commands)
{
    bool found = false;
    char line[256];
    while (fgets(line, sizeof line, stdin)) {
        if (strcmp(line, PLACEHOLDER) == 0) {
            output_sections(commands);
            found = true;
        } else {
            output_string(line);
        }
    }
    if (ferror(stdin))
        die("cannot read the page");
    if (!found)
        die("the page has no line for the commands to replace");
}
