/* The values of references in a document. */
#ifndef COMMANDS_EXPORT_VALUES_H
#define COMMANDS_EXPORT_VALUES_H

#include "commands/export/plan.h"

struct reference_value {
    struct export_reference *reference;
    const struct node *node;
    bool is_key; /* of a map */
};

typedef ARRAY(struct reference_value) reference_value_array;

/* Lists them in the document's order. The scan must label all fields with the plan's paths. */
void values_find(reference_value_array *values, const struct export_plan *plan, struct task *task);

struct value values_read(const struct outline *outline, const struct reference_value *value,
                         struct buffer *room);

bool values_is_blank(struct value value);
bool values_is_zero_id(struct value value);
bool values_means_none(const struct export_reference *reference, struct value value);

#endif
