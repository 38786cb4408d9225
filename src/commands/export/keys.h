/* Groups cells by table and text, as SQL's keys will compare them, to find the keys that repeat and
 * the values that no key equals. Cells of one type are equal in SQL exactly if their texts are. */
#ifndef COMMANDS_EXPORT_KEYS_H
#define COMMANDS_EXPORT_KEYS_H

#include "commands/export/plan.h"
#include "exec/grouping.h"

/* Where a worker notes keys. `record` is its scratch. */
struct key_notes {
    struct grouping *grouping;
    size_t worker;
    struct buffer record;
};

bool keys_note_id(struct key_notes *notes, size_t collection, struct span cell, struct value id,
                  struct failure *failure);
bool keys_note_cell(struct key_notes *notes, const struct export_plan *plan,
                    const struct export_reference *reference, struct span cell,
                    struct failure *failure);

/* The numbers of unique indexes follow those of the collections, and come before those of columns.
 */
bool keys_note_unique(struct key_notes *notes, size_t number, struct span key,
                      struct failure *failure);

bool keys_check(const struct job *job, struct export_plan *plan, struct grouping *grouping,
                struct failure *failure);

#endif
