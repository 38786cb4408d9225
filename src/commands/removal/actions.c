#include "commands/removal/actions.h"

/* A document that nothing refers to may go before all others. */
#define DEEPEST UINT32_MAX

/* A value that needs its action. */
struct value_step {
    const struct link *link;
    enum value_state state;
    enum on_delete action;
    const struct doomed *target; /* of a lost value */
    uint32_t path;
    uint32_t node; /* the one that the action takes */
};

bool removal_start(struct removal *removal, struct failure *failure)
{
    removal->open_paths = xcalloc(removal->cascade.plan->paths.count, sizeof *removal->open_paths);
    return cascade_find(&removal->cascade, failure);
}

void removal_free(struct removal *removal)
{
    cascade_free(&removal->cascade);
    free(removal->open_paths);
}

void removal_free_scratch(void *scratch)
{
    struct removal_scratch *own = scratch;
    array_free(&own->steps);
    buffer_free(&own->text);
}

/* ---- Guards, by which a change in place happens only while its reason holds */

static void guard_dangling(struct editor *editor, const struct rule *rule, size_t named,
                           struct value key)
{
    FOR_EACH (target, &rule->keys) {
        if (named == DBREF_NONE || named == target->collection)
            editor_guard_absent_key(editor, target->collection, target->path, key);
    }
}

static void guard_doomed(struct editor *editor, const struct cascade *cascade,
                         const struct doomed *doomed)
{
    const struct edge_document *document = edges_document(&cascade->edges, doomed->document);
    struct value id = edges_stored(&cascade->edges, document->stored_id);
    if (!id.type)
        return;
    if (cascade_is_gone(cascade, doomed))
        editor_guard(editor, document->collection, id, false);
    else
        editor_guard_unchanged(editor, document->collection, id, document->hash);
}

static void guard_reason_of_root(struct editor *editor, const struct cascade *cascade,
                                 const struct doomed *root)
{
    if (root->reason == NO_EDGE)
        return;
    const struct edge_value *value = edges_value(&cascade->edges, root->reason);
    guard_dangling(editor, edges_rule(&cascade->edges, value), value->named,
                   edges_stored(&cascade->edges, value->stored));
}

/* The target goes later, and only if it and the root of its cascade still have their reasons. */
static void guard_lost(struct editor *editor, const struct cascade *cascade,
                       const struct doomed *target)
{
    const struct doomed *root = cascade_doomed(cascade, target->root);
    guard_doomed(editor, cascade, target);
    if (root != target)
        guard_doomed(editor, cascade, root);
    guard_reason_of_root(editor, cascade, root);
}

static void guard_step(struct editor *editor, const struct cascade *cascade,
                       const struct value_step *step)
{
    struct removal_scratch *scratch = editor->scratch;
    if (!cascade->edges.stores_values)
        return;
    if (step->target)
        guard_lost(editor, cascade, step->target);
    else
        guard_dangling(editor, step->link->rule, step->link->named,
                       link_key_value(step->link, editor->task->document.bson, &scratch->text));
}

/* ---- Whole documents */

static void delete_doomed(struct editor *editor, const struct cascade *cascade,
                          const struct doomed *doomed)
{
    editor_drop(editor, EDIT_DELETE, doomed->depth);
    if (doomed->reason == NO_EDGE)
        return;
    uint32_t rule = edges_value(&cascade->edges, doomed->reason)->rule;
    editor_blame(editor, editor->plan->path_of_row.items[cascade->links->rows.items[rule]]);
    if (!cascade->edges.stores_values)
        return;
    if (doomed->parent == NO_EDGE)
        guard_reason_of_root(editor, cascade, doomed);
    else
        guard_lost(editor, cascade, cascade_doomed(cascade, doomed->parent));
}

/* The cascade knows each document of a listed collection that goes, unless it has changed since. */
static void delete_for(struct editor *editor, const struct cascade *cascade,
                       const struct value_step *step)
{
    if (cascade->collections[editor->collection].is_listed) {
        editor_give_up(editor);
        return;
    }
    editor_drop(editor, EDIT_DELETE, DEEPEST);
    editor_blame(editor, step->path);
    guard_step(editor, cascade, step);
}

/* ---- Where an action takes place */

/* A subdocument that is known by the reference, as author is by author._id, stands for
 * the target. */
static uint32_t subject_of(const struct outline *outline, uint32_t number, const struct link *link)
{
    const struct node *node = outline_at(outline, number);
    struct span name = outline_name(outline, node);
    bool is_own_id = span_is(name, "_id") || span_is(name, "id") || span_is(name, "$id");
    return is_own_id && !link->is_name && node->parent != OUTLINE_TOP ? node->parent : number;
}

/* The nearest array element or map entry that holds the node, or OUTLINE_TOP. */
static uint32_t find_list_item(const struct editor *editor, uint32_t number)
{
    const struct outline *outline = &editor->task->outline;
    for (; number != OUTLINE_TOP; number = outline_at(outline, number)->parent) {
        const struct node *node = outline_at(outline, number);
        if (node->is_element ||
            (node->path != NO_PATH &&
             path_tree_at(&editor->plan->tree, node->path)->part == PART_ANY_ID))
            break;
    }
    return number;
}

static void place_step(const struct editor *editor, struct value_step *step)
{
    const struct outline *outline = &editor->task->outline;
    step->node = outline_find(outline, step->link->field);
    uint32_t item = step->link->is_name ? step->node : find_list_item(editor, step->node);
    if (step->action == ON_DELETE_UNSET && item != OUTLINE_TOP)
        removal_of(editor->plan)->open_paths[step->path].is_in_list = true;
    if (step->state == VALUE_IS_YOUNG)
        return;
    if (step->action == ON_DELETE_REMOVE && item != OUTLINE_TOP)
        step->node = item;
    else if (step->action == ON_DELETE_REMOVE || step->action == ON_DELETE_NULL)
        step->node = subject_of(outline, step->node, step->link);
}

/* Of the steps at one node, a removal comes first, and then a null. */
static int rank_of(const struct value_step *step)
{
    if (step->state == VALUE_IS_YOUNG)
        return 2;
    return step->action == ON_DELETE_REMOVE ? 0 : step->action == ON_DELETE_NULL ? 1 : 2;
}

static int compare_steps(const void *left, const void *right)
{
    const struct value_step *a = left;
    const struct value_step *b = right;
    int order = COMPARE(a->node, b->node);
    order = order ? order : COMPARE(rank_of(a), rank_of(b));
    return order ? order : COMPARE((uintptr_t)a->link, (uintptr_t)b->link);
}

/* ---- Values */

static void refuse(const struct editor *editor, const struct value_step *step, unsigned kind)
{
    struct removal_scratch *scratch = editor->scratch;
    const struct change_path *path = &editor->plan->paths.items[step->path];
    editor_refuse(editor, (struct refusal){kind, editor->collection, path, path->text, .count = 1},
                  link_key_value(step->link, editor->task->document.bson, &scratch->text));
}

static bool is_within_id(const struct outline *outline, uint32_t node)
{
    return outline->id_node != OUTLINE_TOP && node >= outline->id_node &&
           node < outline_at(outline, outline->id_node)->after;
}

/* Where no edit may write, the engine's check refuses for a value that would break. */
static void leave(struct editor *editor, const struct value_step *step)
{
    editor_leave(editor, step->path);
    if (step->action == ON_DELETE_KEEP || !change_may_write(editor->plan, editor->collection))
        return;
    removal_of(editor->plan)->open_paths[step->path].is_open = true;
    if (step->state == VALUE_IS_LOST)
        refuse(editor, step, REFUSAL_NO_ACTION);
}

/* Returns whether the step's node has changed. */
static bool take_step(struct editor *editor, const struct cascade *cascade,
                      const struct value_step *step)
{
    const struct outline *outline = &editor->task->outline;
    if (step->state == VALUE_IS_YOUNG) {
        editor_defer(editor, step->path);
    } else if (step->action == ON_DELETE_REFUSE) {
        refuse(editor, step, REFUSAL_BY_RULE);
    } else if (step->action != ON_DELETE_NULL && step->action != ON_DELETE_REMOVE) {
        leave(editor, step);
    } else if (is_within_id(outline, step->node) ||
               (step->action == ON_DELETE_NULL && step->link->is_name)) {
        refuse(editor, step, REFUSAL_CANNOT_APPLY);
    } else {
        struct value_change change = {
            step->path, step->node,
            .before = outline_value(outline, outline_at(outline, step->node)),
            .after = step->action == ON_DELETE_NULL ? NULL_VALUE : MISSING_VALUE};
        editor_change(editor, &change);
        guard_step(editor, cascade, step);
        return true;
    }
    return false;
}

/* A value that goes with an element or a subdocument needs no action of its own. */
static void take_steps(struct editor *editor, const struct cascade *cascade)
{
    struct removal_scratch *scratch = editor->scratch;
    FOR_EACH (step, &scratch->steps)
        place_step(editor, step);
    array_sort(&scratch->steps, compare_steps);
    const struct value_step *last = NULL;
    FOR_EACH (step, &scratch->steps) {
        bool is_covered =
            last && step->node < outline_at(&editor->task->outline, last->node)->after;
        bool keeps_name = last && step->node == last->node && last->action == ON_DELETE_NULL &&
                          step->link->is_name;
        if ((!is_covered || keeps_name) && take_step(editor, cascade, step))
            last = step;
    }
}

/* Lists the document's steps. It stops at one that deletes the document, and returns that. */
static const struct value_step *list_steps(const struct editor *editor,
                                           const struct cascade *cascade)
{
    struct removal_scratch *scratch = editor->scratch;
    scratch->steps.count = 0;
    FOR_EACH (link, &editor->links.values) {
        if (!link->rule || !cascade->is_at_risk[link->rule - cascade->links->rules.list.items] ||
            !edges_cover(&cascade->edges, &link->print.key))
            continue;
        struct edge_value value = edges_value_of(&cascade->edges, link);
        struct value_step step = {link, .action = cascade->actions[value.rule],
                                  .path = editor->plan->path_of_row.items[link->row]};
        bool is_young = cascade_is_young(cascade, editor->task->outline.id);
        step.state = cascade_judge(cascade, &value, is_young, &step.target);
        if (step.state == VALUE_IS_SAFE)
            continue;
        if (step.state == VALUE_IS_YOUNG &&
            (step.action == ON_DELETE_KEEP || step.action == ON_DELETE_UNSET))
            step.state = VALUE_DANGLES;
        array_push(&scratch->steps, step);
        if (step.action == ON_DELETE_DELETE && step.state != VALUE_IS_YOUNG)
            return array_last(&scratch->steps);
    }
    return NULL;
}

bool removal_edit(struct editor *editor, struct failure *failure)
{
    const struct cascade *cascade = &removal_of(editor->plan)->cascade;
    const struct cascade_collection *collection = &cascade->collections[editor->collection];
    struct removal_scratch *scratch = editor->scratch;
    if (!collection->has_doomed && !collection->has_risks)
        return true;
    if (!editor_read_links(editor, failure))
        return false;
    const struct doomed *doomed =
        collection->has_doomed
            ? cascade_doom_of(cascade,
                              edges_find_document(&cascade->edges, &editor->links, editor->task))
            : NULL;
    if (doomed) {
        delete_doomed(editor, cascade, doomed);
        return true;
    }
    const struct value_step *fatal = list_steps(editor, cascade);
    if (fatal)
        delete_for(editor, cascade, fatal);
    if (fatal || scratch->steps.count == 0)
        return true;
    if (!editor_outline_all(editor, failure))
        return false;
    take_steps(editor, cascade);
    return true;
}
