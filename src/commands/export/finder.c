/* The paths of all links form a tree of names, which a document's outline is followed down. */
#include "commands/export/steps.h"
#include "document/path.h"

/* A parent is a collection's number, or a branch's number after all of those. */
static size_t scope_of(size_t parent, enum path_part part)
{
    return parent * (PART_KEY + 1) + part;
}

static size_t as_parent(const struct export_plan *plan, size_t branch)
{
    return catalog_count(plan->catalog) + branch;
}

bool finder_add_link(struct export_plan *plan, size_t link, struct failure *failure)
{
    const struct ref_row *row = plan->links[link].row;
    struct buffer name = {0};
    size_t branch = NO_NAME;
    bool is_whole = true;
    for (struct span path = span_of(row->path); path.data && is_whole;) {
        name.length = 0;
        enum path_part part = path_take_name(&path, &name);
        struct branch added = {branch, EXPORT_NONE, .is_repeated = part != PART_NAME};
        size_t parent = branch == NO_NAME ? row->collection : as_parent(plan, branch);
        branch = names_add(&plan->branch_names, scope_of(parent, part),
                           part == PART_NAME ? buffer_span(&name) : SPAN(""));
        if (branch == BUFFER_COUNT(plan->branches, struct branch))
            buffer_add(&plan->branches, &added, sizeof added);
        is_whole = branch != NO_NAME && !name.failed && !plan->branches.failed;
    }
    buffer_free(&name);
    if (!is_whole)
        return failure_memory(failure);
    export_branch_at(plan, branch)->link = link;
    plan->links[link].branch = branch;
    return true;
}

static void note(struct finder *finder, const struct export_plan *plan, size_t branch,
                 const struct node *node, bool is_key)
{
    size_t link = branch == NO_NAME ? EXPORT_NONE : export_branch_at(plan, branch)->link;
    if (link != EXPORT_NONE)
        buffer_add(&finder->found, &(struct found_value){link, node, is_key},
                   sizeof(struct found_value));
}

/* The branch of a field that is no element of an array. */
static size_t follow(struct finder *finder, const struct export_plan *plan, size_t parent,
                     const struct node *node)
{
    if (!node->has_id_key)
        return names_find(&plan->branch_names, scope_of(parent, PART_NAME),
                          outline_name(&finder->outline, node));
    note(finder, plan, names_find(&plan->branch_names, scope_of(parent, PART_KEY), SPAN("")), node,
         true);
    return names_find(&plan->branch_names, scope_of(parent, PART_ANY_ID), SPAN(""));
}

static bool find_values(struct finder *finder, const struct export_plan *plan, size_t collection,
                        struct failure *failure)
{
    const struct outline *outline = &finder->outline;
    finder->branches.length = 0;
    size_t *branches = buffer_extend(&finder->branches, outline_count(outline) * sizeof *branches);
    if (!branches)
        return failure_memory(failure);
    for (uint32_t i = 0; i < outline_count(outline);) {
        const struct node *node = outline_at(outline, i);
        if (node->parent == OUTLINE_TOP)
            branches[i] = follow(finder, plan, collection, node);
        else if (node->is_element)
            branches[i] = branches[node->parent];
        else
            branches[i] = follow(finder, plan, as_parent(plan, branches[node->parent]), node);
        if (node->type != BSON_TYPE_ARRAY)
            note(finder, plan, branches[i], node, false);
        else if (branches[i] != NO_NAME)
            buffer_add(&finder->arrays, &branches[i], sizeof *branches);
        i = branches[i] == NO_NAME ? node->after : outline_next(outline, i);
    }
    return buffer_check(&finder->found, failure) && buffer_check(&finder->arrays, failure);
}

enum step finder_next(struct finder *finder, const struct export_plan *plan,
                      const struct task *task, struct document *document, struct failure *failure)
{
    size_t collection = catalog_at(plan->catalog, task->collection)->namesake;
    bool has_links = plan->tables[collection].first_link < plan->tables[collection].end_link;
    finder->outline.has_all_fields = has_links;
    finder->found.length = finder->arrays.length = 0;
    enum step step = batch_next(task->batch, document, &finder->outline, failure);
    if (step == STEP_OK && has_links && !find_values(finder, plan, collection, failure))
        return STEP_FAILED;
    return step;
}

struct value finder_value(const struct finder *finder, const struct found_value *found,
                          struct shaped_id *room)
{
    if (found->is_key)
        return id_shape_string(room, outline_name(&finder->outline, found->node));
    return outline_value(&finder->outline, found->node);
}

void finder_free(struct finder *finder)
{
    outline_free(&finder->outline);
    buffer_free(&finder->found);
    buffer_free(&finder->arrays);
    buffer_free(&finder->branches);
}

bool finder_is_zero_id(struct value value)
{
    objectid_t id;
    return id_form_of(&id, value) != ID_NONE && objectid_equal(&id, &(objectid_t){{0}});
}

bool export_means_none(const struct export_link *link, struct value value)
{
    return value.type == BSON_TYPE_NULL || value.type == BSON_TYPE_UNDEFINED ||
           (value.type == BSON_TYPE_UTF8 && value_text(value).length == 0) ||
           (!link->counts_zero_id && finder_is_zero_id(value));
}
