/* The second program, to which oid hands the commands that need libbson and the stores. */
#include "cli/commands.h"

int main(int argc, char **argv)
{
    static const struct command *const commands[] = {
        &command_audit,  &command_rewrite, &command_insert, &command_find,
        &command_update, &command_replace, &command_delete, NULL,
    };
    for (size_t i = 0; argc > 1 && commands[i]; i++) {
        if (strcmp(argv[1], commands[i]->name) == 0)
            return (int)run_command(commands[i], argc - 1, argv + 1);
    }
    output_start(NULL);
    die("this program is a part of oid; run that instead");
}
