/* The list of commands, in the order of `oid --help`. Each has a name, a job and a summary here,
 * and a file that defines its table, command_NAME. */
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
    COMMAND(new, FOR_IDS, "make ids")                                                              \
    COMMAND(inspect, FOR_IDS, "show the parts of ids")                                             \
    COMMAND(time, FOR_IDS, "print when ids were made")                                             \
    COMMAND(range, FOR_IDS, "turn a period into bounds for a query")                               \
    COMMAND(convert, FOR_IDS, "print ids as UUIDs, base64, JSON and more")                         \
    COMMAND(check, FOR_IDS, "check that texts are exactly ids")                                    \
    COMMAND(scan, FOR_IDS, "find ids in logs and other text")

/* oid hands these over to oid-documents. */
#define DOCUMENT_COMMANDS(COMMAND)                                                                 \
    COMMAND(audit, FOR_CHECKING, "check a dump or a database for bad ids")                         \
    COMMAND(refs, FOR_CHECKING, "find and check the references between collections")               \
    COMMAND(where, FOR_CHECKING, "find the documents that have or refer to some ids")              \
    COMMAND(diff, FOR_CHECKING, "compare two dumps, exports or databases")                         \
    COMMAND(mend, FOR_CHANGING, "change ids and their references together")                        \
    COMMAND(prune, FOR_CHANGING, "repair references that point at nothing, by your rules")         \
    COMMAND(erase, FOR_CHANGING, "delete documents, and deal with all that refers to them")        \
    COMMAND(merge, FOR_CHANGING, "merge duplicate documents, and repoint their references")        \
    COMMAND(subset, FOR_CHANGING, "copy a few documents, with all that belongs with them")         \
    COMMAND(export, FOR_CHANGING, "print a database as SQL, with its keys")                        \
    COMMAND(rewrite, FOR_CHANGING, "convert the ids in documents")                                 \
    COMMAND(insert, FOR_COLLECTION, "add documents to a collection, in a file or on a server")     \
    COMMAND(find, FOR_COLLECTION, "print a collection's documents")                                \
    COMMAND(update, FOR_COLLECTION, "change fields of a document")                                 \
    COMMAND(replace, FOR_COLLECTION, "replace a document")                                         \
    COMMAND(delete, FOR_COLLECTION, "remove documents")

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
