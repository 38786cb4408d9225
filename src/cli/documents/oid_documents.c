/* The second program, to which oid hands the commands that need libbson and the stores. */
#include "cli/commands.h"
#include "cli/documents/balance.h"
#include "cli/documents/exhaustion.h"

#include <signal.h>

static const struct command_entry entries[] = {DOCUMENT_COMMANDS(COMMAND_LINKED)};

static int run(const struct command *command, int argc, char **argv)
{
    exhaustion_start(command);
    return (int)run_command(command, argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
    /* A write past the limit on file sizes then fails as on a full disk, and is cleaned up. */
    signal(SIGXFSZ, SIG_IGN);

    for (size_t i = 0; argc > 1 && i < COUNT_OF(entries); i++) {
        if (strcmp(argv[1], entries[i].name) == 0)
            return run(entries[i].command, argc, argv);
    }
    struct command range = balance_command();
    if (argc > 1 && strcmp(argv[1], range.name) == 0)
        return run(&range, argc, argv);

    output_start(NULL);
    die("this program is a part of oid; run that instead");
}
