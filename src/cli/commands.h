/* The list of commands, in the order of `oid --help`. Each has a name, a job and a summary here, and a
 * file that defines its table, command_NAME. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/command.h"

/* The help and the man page group the commands by job, so those of one job are listed together. */
#define FOR_IDS "Commands for ids"
#define FOR_CHECKING "Commands for checking a database"
#define FOR_CHANGING "Commands for changing or copying a database"
#define FOR_COLLECTION "Commands for the documents in a collection"

/* oid runs these itself. */
#define ID_COMMANDS(COMMAND)                                                                       \
    COMMAND(new, FOR_IDS, "make ids")                                                                       \
    COMMAND(inspect, FOR_IDS, "show the parts of ids")                                                      \
    COMMAND(time, FOR_IDS, "print when ids were made")                                                      \
    COMMAND(range, FOR_IDS, "turn a period into bounds for a query")                                        \
    COMMAND(convert, FOR_IDS, "print ids as UUIDs, base64, JSON and more")                                  \
    COMMAND(check, FOR_IDS, "check that texts are exactly ids")                                             \
    COMMAND(scan, FOR_IDS, "find ids in logs and other text")

/* oid hands these over to oid-documents. */
#define DOCUMENT_COMMANDS(COMMAND)                                                                 \
    COMMAND(audit, "check a dump or a database for bad ids")                                       \
    COMMAND(refs, "find and check the references between collections")                             \
    COMMAND(where, "find the documents that have or refer to some ids")                            \
    COMMAND(diff, "compare two dumps, exports or databases")                                       \
    COMMAND(mend, "change ids and their references together")                                      \
    COMMAND(subset, "copy a few documents, with all that belongs with them")                       \
    COMMAND(merge, "merge duplicate documents, and repoint their references")                      \
    COMMAND(export, "print a database as SQL, with its keys")                                      \
    COMMAND(rewrite, "convert the ids in documents")                                               \
    COMMAND(insert, "add documents to a collection, in a file or on a server")                     \
    COMMAND(find, "print a collection's documents")                                                \
    COMMAND(update, "change fields of a document")                                                 \
    COMMAND(replace, "replace a document")                                                         \
    COMMAND(delete, "remove documents")

#define DECLARE_COMMAND(name, job, summary) extern const struct command command_##name;
ID_COMMANDS(DECLARE_COMMAND)
DOCUMENT_COMMANDS(DECLARE_COMMAND)

/* A program expands the lists above into an array of these, with one of the two macros below. */
struct command_entry {
    const char *name;
    const char *job; /* the heading of its group */
    const char *summary;
    const struct command *command; /* NULL if it is not linked into this program */
};

#define COMMAND_LINKED(name, job, summary) {#name, job, summary, &command_##name},
#define COMMAND_ELSEWHERE(name, job, summary) {#name, job, summary, NULL},

static inline bool command_starts_group(const struct command_entry *entries, size_t index)
{
    return index == 0 || strcmp(entries[index].job, entries[index - 1].job) != 0;
}

#endif
