/* Records that wait to be printed, in order: in memory at first, and then in a temporary file. If
 * there is no room for that file they stay in memory, so adding one never fails. */
#ifndef CLI_DOCUMENTS_COLLECTION_BACKLOG_H
#define CLI_DOCUMENTS_COLLECTION_BACKLOG_H

#include "exec/record.h"
#include "io/temporary.h"

struct backlog {
    struct temporary file;
    struct extent in_file;
    struct buffer in_memory; /* these come after those in the file */
    size_t memory_read;
    bool cannot_spill;
};

#define BACKLOG_INIT ((struct backlog){.file = TEMPORARY_INIT})

void backlog_add(struct backlog *backlog, struct record record);

/* Gives each record to `print`. Call it once at most. */
bool backlog_print(struct backlog *backlog, void (*print)(struct record record),
                   struct failure *failure);

void backlog_free(struct backlog *backlog);

#endif
