/* Groups cells by table and text, as SQL's keys will compare them, to find the keys that repeat and
 * the values that no key equals. Cells of one type are equal in SQL exactly if their texts are.
 * Primary keys that are ids, and the references to them, go to a join, which takes less room. */
#ifndef COMMANDS_EXPORT_KEYS_H
#define COMMANDS_EXPORT_KEYS_H

#include "commands/export/plan.h"
#include "exec/grouping.h"
#include "exec/join.h"

struct keys {
    struct grouping *grouping;
    struct join *join;
};

/* Where a worker notes keys. `record` is its scratch. */
struct key_notes {
    struct keys keys;
    size_t worker;
    struct buffer record;
    ARRAY(struct join_record) ids;        /* tagged with their tables */
    ARRAY(struct join_record) references; /* tagged with their numbers */
};

/* Passes on what the notes hold back. */
bool keys_flush(struct key_notes *notes, struct failure *failure);
void key_notes_free(struct key_notes *notes);

bool keys_note_id(struct key_notes *notes, const struct export_plan *plan, size_t collection,
                  struct span cell, struct value id, struct failure *failure);
bool keys_note_cell(struct key_notes *notes, const struct export_plan *plan,
                    const struct export_reference *reference, struct span cell, struct value value,
                    struct failure *failure);

/* The numbers of unique indexes follow those of the collections, and come before those
 * of columns. */
bool keys_note_unique(struct key_notes *notes, size_t number, struct span key,
                      struct failure *failure);

bool keys_check(const struct job *job, struct export_plan *plan, struct keys keys,
                struct failure *failure);

bool keys_fail_for_change(struct failure *failure);

#endif
