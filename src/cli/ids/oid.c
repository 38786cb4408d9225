/* The oid command. */
#include "base/memory.h"
#include "base/utf8.h"
#include "cli/commands.h"
#include "cli/ids/hand_over.h"
#include "cli/ids/range.h"

#include <objectid.h>

static const struct command_entry entries[] = {ID_COMMANDS(COMMAND_LINKED)
                                                   DOCUMENT_COMMANDS(COMMAND_ELSEWHERE)};

static void print_help(void)
{
    output_string("Usage: oid COMMAND [OPTION]... [ARGUMENT]...\n"
                  "   or: oid [OPTION]... ID...\n\n"
                  "Make, read and find MongoDB ObjectIds, and check and change the references in\n"
                  "a database. With no command, inspect the IDs.\n");
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        if (command_starts_group(entries, i))
            output_format("\n%s:\n", entries[i].job);
        output_format("  %-9s %s\n", entries[i].name, entries[i].summary);
    }
    output_string("\nOptions:\n"
                  "  -h, --help     show this help; after a command, show that command's\n"
                  "  -V, --version  show the version, and the vector kernel in use\n\n"
                  "Examples:\n"
                  "  oid new\n"
                  "  oid 507f1f77bcf86cd799439011\n"
                  "  oid scan mongod.log | oid time\n"
                  "  oid refs dump\n\n"
                  "See also: man oid\n");
}

static void print_version(void)
{
    output_format("oid %s (kernel: %s)\n", objectid_version(), objectid_kernel_name());
    const char *wanted = getenv("OBJECTID_KERNEL");
    if (wanted && *wanted && strcmp(wanted, objectid_kernel_name()) != 0)
        complain("OBJECTID_KERNEL names no kernel that this machine can run, and is ignored");
}

static const struct command_entry *find_entry(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        if (span_is(name, entries[i].name))
            return &entries[i];
    }
    return NULL;
}

static bool needs_documents(const struct command_entry *entry, char *const *words)
{
    return !entry->command || (entry->command == &command_range && range_may_balance(words));
}

/* Half an id counts too: it is no command, and inspect can say what is wrong with it. */
static bool resembles_id(struct span word)
{
    for (size_t at = 0; at < word.length; at++) {
        if (span_run(span_after(word, at), ascii_is_hex) >= OBJECTID_HEX_LENGTH / 2)
            return true;
    }
    objectid_t id;
    return objectid_extract(&id, word.data, word.length) != OBJECTID_ERROR_NOT_FOUND;
}

/* Options may come before the first id, unless they were meant for a command among them. */
static bool asks_to_inspect(char *const *words)
{
    if (**words != '-')
        return resembles_id(span_of(*words));
    for (; *words && !find_entry(span_of(*words)); words++) {
        if (**words != '-' && resembles_id(span_of(*words)))
            return true;
    }
    return false;
}

static _Noreturn void reject_command(struct span word)
{
    die("unknown %s '%s'; see 'oid --help'", span_starts_with(word, "-") ? "option" : "command",
        utf8_excerpt(word).text);
}

static void die_for_memory(void)
{
    die("out of memory");
}

int main(int argc, char **argv)
{
    memory_set_handler(die_for_memory);
    static char help_option[] = "--help";
    if (argc == 3 && strcmp(argv[1], "help") == 0) {
        argv[1] = argv[2];
        argv[2] = help_option;
    }

    struct span word = span_of(argc > 1 ? argv[1] : "help");
    const struct command_entry *entry = find_entry(word);
    if (entry && needs_documents(entry, argv + 2))
        hand_over(argv);
    if (entry)
        return (int)run_command(entry->command, argc - 1, argv + 1);

    output_start(NULL);
    if (span_is(word, "help") || span_is(word, "--help") || span_is(word, "-h"))
        print_help();
    else if (span_is(word, "--version") || span_is(word, "-V"))
        print_version();
    else if (asks_to_inspect(argv + 1))
        return (int)run_command(&command_inspect, argc, argv);
    else
        reject_command(word);
    output_flush();
    return EXIT_DONE;
}
