#include "commands/export/values.h"

static void add_value(reference_value_array *values, const struct export_plan *plan, uint32_t path,
                      const struct node *node, bool is_key)
{
    if (path < plan->path_references.count && plan->path_references.items[path])
        array_push(values,
                   (struct reference_value){plan->path_references.items[path], node, is_key});
}

void values_find(reference_value_array *values, const struct export_plan *plan, struct task *task)
{
    const struct outline *outline = &task->outline;
    size_t collection = catalog_at(plan->catalog, task->collection)->namesake;
    values->count = 0;
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        if (node->has_id_key && !node->is_element)
            add_value(values, plan, path_tree_label_key(&task->labeller, collection, outline, node),
                      node, true);
        if (node->type != BSON_TYPE_ARRAY)
            add_value(values, plan, node->path, node, false);
    }
}

struct value values_read(const struct outline *outline, const struct reference_value *value,
                         struct shaped_id *room)
{
    if (value->is_key)
        return id_shape_string(room, outline_name(outline, value->node));
    return outline_value(outline, value->node);
}

bool values_is_zero_id(struct value value)
{
    objectid_t id;
    return id_form_of(&id, value) != ID_NONE && objectid_equal(&id, &(objectid_t){{0}});
}

bool values_means_none(const struct export_reference *reference, struct value value)
{
    return value.type == BSON_TYPE_NULL || value.type == BSON_TYPE_UNDEFINED ||
           (value.type == BSON_TYPE_UTF8 && value_text(value).length == 0) ||
           (!reference->counts_zero_id && values_is_zero_id(value));
}
