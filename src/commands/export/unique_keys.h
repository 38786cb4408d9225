/* Gives a document the key that each unique index would have in SQL, by the expressions of
 * script.c, so that an index is made only if it is sure to load. */
#ifndef COMMANDS_EXPORT_UNIQUE_KEYS_H
#define COMMANDS_EXPORT_UNIQUE_KEYS_H

#include "commands/export/keys.h"

/* A worker's own. `key` is its scratch. */
struct unique_checker {
    struct cell_writer *cells;
    struct key_notes *notes;
    struct buffer key;
};

bool unique_note_keys(struct unique_checker *checker, struct export_plan *plan, size_t collection,
                      struct span document, struct failure *failure);

#endif
