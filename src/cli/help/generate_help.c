/* generate-help bash|zsh|fish|man: the build runs this, and it is not installed. */
#include "cli/help/help.h"

#ifdef HAVE_DOCUMENT_COMMANDS
#define BUILT_COMMANDS(COMMAND) ID_COMMANDS(COMMAND) DOCUMENT_COMMANDS(COMMAND)
#else
#define BUILT_COMMANDS(COMMAND) ID_COMMANDS(COMMAND)
#endif

static const struct command_entry entries[] = {BUILT_COMMANDS(COMMAND_LINKED)};

static const struct {
    const char *name;
    void (*print)(struct help_commands commands);
} printers[] = {
    {"bash", help_print_bash},
    {"zsh", help_print_zsh},
    {"fish", help_print_fish},
    {"man", help_print_man},
};

int main(int argc, char **argv)
{
    output_start("generate-help");
    for (size_t i = 0; argc == 2 && i < COUNT_OF(printers); i++) {
        if (strcmp(argv[1], printers[i].name) == 0) {
            printers[i].print((struct help_commands){entries, COUNT_OF(entries)});
            output_flush();
            return EXIT_DONE;
        }
    }
    die("the one argument is bash, zsh, fish or man");
}
