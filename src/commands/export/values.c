#include "commands/export/values.h"

#include "document/builder.h"
#include "graph/recorder.h"

static bool is_map_key(const struct outline *outline, const struct node *node)
{
    return node->has_id_key ||
           (node->parent != OUTLINE_TOP && fingerprint_is_map_key(outline_name(outline, node)));
}

/* A rule's star stands for any name, but an inferred one only for names that look like keys. */
static bool fits_stars(const struct export_plan *plan, const struct outline *outline,
                       const struct node *node)
{
    for (;; node = outline_at(outline, node->parent)) {
        bool is_star =
            !node->is_element && path_tree_at(&plan->paths, node->path)->part == PART_ANY_ID;
        if (is_star && !is_map_key(outline, node))
            return false;
        if (node->parent == OUTLINE_TOP)
            return true;
    }
}

static void add_value(reference_value_array *values, const struct export_plan *plan,
                      const struct outline *outline, uint32_t path, struct reference_value value)
{
    value.reference = export_reference_at(plan, path);
    if (value.reference && (!value.reference->is_table || value.reference->row->rules.count > 0 ||
                            fits_stars(plan, outline, value.node)))
        array_push(values, value);
}

void values_find(reference_value_array *values, const struct export_plan *plan, struct task *task)
{
    const struct outline *outline = &task->outline;
    size_t collection = catalog_at(plan->catalog, task->collection)->namesake;
    values->count = 0;
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        if (node->path == NO_PATH)
            continue;
        if (!node->is_element && path_tree_at(&plan->paths, node->path)->part == PART_ANY_ID)
            add_value(values, plan, outline,
                      path_tree_label_key(&task->labeller, collection, outline, node),
                      (struct reference_value){.node = node, .is_key = true});
        if (node->type != BSON_TYPE_ARRAY)
            add_value(values, plan, outline, node->path, (struct reference_value){.node = node});
    }
}

struct value values_read(const struct outline *outline, const struct reference_value *value,
                         struct buffer *room)
{
    if (!value->is_key)
        return outline_value(outline, value->node);
    room->length = 0;
    build_string(room, outline_name(outline, value->node));
    return (struct value){BSON_TYPE_UTF8, buffer_span(room)};
}

bool values_is_zero_id(struct value value)
{
    objectid_t id;
    return id_form_of(&id, value) != ID_NONE && objectid_equal(&id, &(objectid_t){{0}});
}

bool values_is_blank(struct value value)
{
    return value.type == BSON_TYPE_NULL || value.type == BSON_TYPE_UNDEFINED ||
           (value.type == BSON_TYPE_UTF8 && value_text(value).length == 0);
}

bool values_means_none(const struct export_reference *reference, struct value value)
{
    for (size_t i = 0; reference->row && i < reference->row->rules.count; i++) {
        if (rule_allows(reference->row->rules.items[i], value))
            return true;
    }
    return values_is_blank(value) || (!reference->counts_zero_id && values_is_zero_id(value));
}
