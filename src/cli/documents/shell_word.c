#include "cli/documents/shell_word.h"

#include "base/utf8.h"
#include "cli/output.h"

#include <sys/stat.h>

static bool needs_no_quotes(char c)
{
    return ascii_is_alnum(c) || (c && strchr("_-./", c));
}

/* Within single quotes, fish still gives these two a meaning. Outside, all the shells agree. */
static bool may_be_quoted(char c)
{
    return c != '\'' && c != '\\';
}

static bool can_be_pasted(struct span text)
{
    while (text.length > 0) {
        uint32_t code_point;
        size_t length = utf8_decode(&code_point, text);
        if (length == 0 || utf8_is_control(code_point))
            return false;
        text = span_after(text, length);
    }
    return true;
}

static void add_quoted(struct shell_command *command, struct span word)
{
    command->is_unsafe |= !can_be_pasted(word);
    if (word.length > 0 && span_run(word, needs_no_quotes) == word.length) {
        buffer_add_span(&command->text, word);
        return;
    }
    for (;;) {
        size_t length = span_run(word, may_be_quoted);
        buffer_format(&command->text, "'%.*s'", (int)length, word.data);
        if (length == word.length)
            return;
        buffer_format(&command->text, "\\%c", word.data[length]);
        word = span_after(word, length + 1);
    }
}

void shell_add_word(struct shell_command *command, struct span word)
{
    buffer_add_byte(&command->text, ' ');
    add_quoted(command, word);
}

void shell_add_path(struct shell_command *command, const char *path)
{
    buffer_add_string(&command->text, path[0] == '-' && path[1] ? " ./" : " ");
    add_quoted(command, span_of(path));
}

struct shell_name shell_fresh_name(unsigned *used, const char *stem, const char *suffix)
{
    struct shell_name name;
    struct stat status;
    do {
        if (++*used == 1)
            snprintf(name.text, sizeof name.text, "%s%s", stem, suffix);
        else
            snprintf(name.text, sizeof name.text, "%s-%u%s", stem, *used, suffix);
    } while (lstat(name.text, &status) == 0);
    return name;
}

void shell_output(struct shell_command *command, const char *indent)
{
    output_string(indent);
    if (command->is_unsafe)
        output_string("(No command is shown: a name has a character that is not safe to paste.)");
    else
        output_span(buffer_span(&command->text));
    output_string("\n");
    buffer_free(&command->text);
}
