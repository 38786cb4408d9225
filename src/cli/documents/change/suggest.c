#include "cli/documents/change/suggest.h"

bool suggest_can_read(const struct catalog *catalog)
{
    FOR_EACH (source, &catalog->sources) {
        if ((*source)->is_pipe || strcmp((*source)->location, "-") == 0)
            return false;
    }
    return true;
}

void suggest_start(struct shell_command *command, const char *name, const struct catalog *catalog)
{
    buffer_format(&command->text, "oid %s", name);
    FOR_EACH (source, &catalog->sources)
        shell_add_path(command, (*source)->kind == SOURCE_SERVER ? "URI" : (*source)->location);
}

bool suggest_is_among(const char *name, const char *const *names)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

void suggest_add_given(struct shell_command *command, const struct call *call,
                       const struct given_option *given)
{
    buffer_format(&command->text, " --%s", call->command->options[given->option].name);
    shell_add_word(command, span_of(given->value));
}

void suggest_add_options(struct shell_command *command, const struct call *call,
                         const char *const *names)
{
    for (size_t i = 0; i < call->given_count; i++) {
        if (suggest_is_among(call->command->options[call->given[i].option].name, names))
            suggest_add_given(command, call, &call->given[i]);
    }
}
