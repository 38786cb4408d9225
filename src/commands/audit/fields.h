/* Finds the paths that hold ids as objects, or both as ObjectIds and as strings. */
#ifndef COMMANDS_AUDIT_FIELDS_H
#define COMMANDS_AUDIT_FIELDS_H

#include "commands/audit/scope.h"

/* The ids at one path. Each finding has one example. */
struct field_counts {
    uint32_t path;
    uint64_t objectids;
    struct finding strings;
    struct finding objects;
};

/* Start it as all zeros. */
struct field_table {
    ARRAY(struct field_counts) counts;
    uint32_array numbers; /* for each path: that of its counts plus one, or 0 */
};

/* The pointer lasts until the next call. */
static inline struct field_counts *field_table_at(struct field_table *fields, uint32_t path)
{
    array_pad(&fields->numbers, (size_t)path + 1);
    if (fields->numbers.items[path] == 0) {
        array_push(&fields->counts, (struct field_counts){.path = path});
        fields->numbers.items[path] = (uint32_t)fields->counts.count;
    }
    return &fields->counts.items[fields->numbers.items[path] - 1];
}

/* Moves a worker's counts over, and frees its table. */
void field_table_merge(struct field_table *fields, struct field_table *other);

/* Moves the odd fields into their rows, and frees the table. */
void field_table_report(struct field_table *fields, const struct audit_scope *scope,
                        const struct path_tree *paths);

#endif
