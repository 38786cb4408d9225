/* Finds the paths that hold ids as objects, or both as ObjectIds and as strings. */
#ifndef COMMANDS_AUDIT_FIELDS_H
#define COMMANDS_AUDIT_FIELDS_H

#include "commands/audit/scope.h"

/* The ids at one path. Each finding has one example. */
struct field_counts {
    uint64_t objectids;
    struct finding strings;
    struct finding objects;
};

/* For each path. Start it as all zeros. */
typedef ARRAY(struct field_counts *) field_counts_array;

static inline struct field_counts *field_counts_at(field_counts_array *fields, uint32_t path)
{
    array_pad(fields, (size_t)path + 1);
    if (!fields->items[path])
        fields->items[path] = xcalloc(1, sizeof(struct field_counts));
    return fields->items[path];
}

/* Moves a worker's counts over, and frees its array. */
void field_counts_merge(field_counts_array *fields, field_counts_array *other);

/* Moves the odd fields into their rows, and frees the array. */
void field_counts_report(field_counts_array *fields, const struct audit_scope *scope,
                         const struct path_tree *paths);

#endif
