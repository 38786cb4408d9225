#include "commands/mend/values.h"

#include "exec/record_codec.h"

void mend_set_key(struct id_key *key, struct value value, enum id_shape shape)
{
    objectid_t id;
    if (id_shape_read_foreign(&id, value, shape)) {
        id_key_set_id(key, &id);
        key->spelling = SPELLING_FOREIGN;
    } else {
        id_key_set(key, value);
    }
}

void mend_scratch_free(struct mend_scratch *scratch)
{
    buffer_free(&scratch->key);
    buffer_free(&scratch->block);
    buffer_free(&scratch->twin);
    id_key_free(&scratch->id_key);
}

/* ---- The _ids of targets that stay. A key is the collection, the id and its spelling. */

static bool has_fixed_ids(const struct mend_paths *paths, size_t collection)
{
    return mend_id_skip(paths, collection) != SKIP_NONE;
}

/* Returns the length of the key without the spelling. */
static size_t set_fixed_key(struct mend_scratch *scratch, size_t collection, objectid_t id,
                            struct value value)
{
    id_key_set(&scratch->id_key, value);
    scratch->key.length = 0;
    record_add_number(&scratch->key, collection, RECORD_COLLECTION_SIZE);
    buffer_add(&scratch->key, &id, sizeof id);
    size_t length = scratch->key.length;
    buffer_add_span(&scratch->key, scratch->id_key.spelling);
    return length;
}

static bool add_fixed_id(void *context, struct task *task, struct failure *failure)
{
    const struct mend_forms *forms = context;
    struct mend_scratch *scratch = task->state;
    objectid_t id;
    if (id_form_of(&id, task->outline.id) == ID_NONE)
        return true;
    set_fixed_key(scratch, catalog_at(forms->paths->plan->catalog, task->collection)->namesake, id,
                  task->outline.id);
    scratch->block.length = 0;
    record_add_value(&scratch->block, task->outline.id);
    return table_add(forms->fixed_ids, buffer_span(&scratch->key), buffer_span(&scratch->block),
                     failure);
}

static void free_scratch(void *context, void *state)
{
    (void)context;
    mend_scratch_free(state);
}

bool mend_forms_start(struct mend_forms *forms, const struct mend_paths *paths,
                      struct failure *failure)
{
    const struct change_plan *plan = paths->plan;
    size_t count = catalog_count(plan->catalog);
    bool *is_target = xcalloc(count, sizeof *is_target);
    bool *wanted = xcalloc(count, sizeof *wanted);
    FOR_EACH (path, &plan->paths) {
        if (!change_is_reference(path) || !mend_skip_allows_change(mend_skip_of(paths, path)))
            continue;
        FOR_EACH (target, &path->row->targets)
            is_target[*target] = has_fixed_ids(paths, *target);
    }
    bool has_any = false;
    for (size_t i = 0; i < count; i++) {
        const struct catalog_entry *entry = catalog_at(&plan->readable, i);
        wanted[i] = entry->is_selected && is_target[entry->namesake];
        has_any |= wanted[i];
    }
    *forms = (struct mend_forms){paths, has_any ? table_new(change_table_memory(plan)) : NULL};
    struct scan_spec scan = {
        .wanted = wanted,
        .skips_unwanted_sources = true,
        .on_document = add_fixed_id,
        .state_size = sizeof(struct mend_scratch),
        .finish = free_scratch,
        .context = forms,
    };
    bool is_done = !has_any || (scan_documents(&plan->job, &scan, failure) &&
                                table_finish(forms->fixed_ids, failure));
    free(is_target);
    free(wanted);
    return is_done;
}

void mend_forms_free(struct mend_forms *forms)
{
    table_free(forms->fixed_ids);
}

/* ---- A document */

struct value_walk {
    const struct mend_forms *forms;
    const struct change_plan *plan;
    enum id_shape shape;
    struct mend_scratch *scratch;
    struct task *task;
    size_t collection;
    mend_value_visitor *visit;
    void *context;
};

/* Gives the _id that the value points at in one target: in the value's own form if the target has
 * that, and else as an ObjectId if it has that. */
static enum step find_fixed_id(const struct value_walk *walk, struct mend_value *value,
                               size_t target, struct failure *failure)
{
    struct mend_scratch *scratch = walk->scratch;
    const struct table *table = walk->forms->fixed_ids;
    size_t length = set_fixed_key(scratch, target, value->id, value->change.before);
    struct span found;
    enum step step =
        table_find(table, buffer_span(&scratch->key), &scratch->block, &found, failure);
    if (step == STEP_END)
        step = table_find(table, (struct span){scratch->key.data, length}, &scratch->block, &found,
                          failure);
    if (step == STEP_OK)
        value->change.after = record_take_value(&found);
    return step;
}

/* STEP_END means that the value points at no _id that stays. */
static enum step find_target_form(const struct value_walk *walk, struct mend_value *value,
                                  struct failure *failure)
{
    if (!walk->forms->fixed_ids || value->change.path == NO_PATH)
        return STEP_END;
    const struct change_path *path = &walk->plan->paths.items[value->change.path];
    if (!change_is_reference(path))
        return STEP_END;
    bool names_its_target = path->row->basis == BASIS_CONVENTION && value->dbref != DBREF_NONE;
    enum step step = STEP_END;
    for (size_t i = 0; step == STEP_END && i < path->row->targets.count; i++) {
        size_t target = path->row->targets.items[i];
        if (has_fixed_ids(walk->forms->paths, target) &&
            (!names_its_target || value->dbref == target))
            step = find_fixed_id(walk, value, target, failure);
    }
    return step;
}

/* A value has no path if its path had only values that mean "none", or is new since the plan. */
static enum mend_skip skip_without_path(const struct value_walk *walk,
                                        const struct value_change *change)
{
    const struct outline *outline = &walk->task->outline;
    struct buffer *text = &walk->scratch->key;
    text->length = 0;
    mend_append_path(text, outline, change->node);
    if (change->is_key) {
        text->length -= strlen(PATH_ANY_ID);
        buffer_add_string(text, PATH_KEY);
    }
    return mend_skip_at(walk->forms->paths, walk->collection, buffer_span(text));
}

/* Sets the value's path and skip reason, and returns whether it may change. */
ALWAYS_INLINE bool place_value(const struct value_walk *walk, struct mend_value *value,
                               uint32_t label)
{
    struct value_change *change = &value->change;
    change->path = change_path_at(walk->plan, label);
    change->after = change->before;
    value->skip = change->path == NO_PATH ? skip_without_path(walk, change)
                                          : walk->forms->paths->skips[change->path];
    return value->skip == SKIP_NONE ||
           (value->skip == SKIP_NO_REFERENCE && change->before.type == BSON_TYPE_OID);
}

/* A key matches by its digits, so it changes only for a form that has others, or to lower case. */
static bool visit_key(const struct value_walk *walk, uint32_t number, struct failure *failure)
{
    const struct outline *outline = &walk->task->outline;
    const struct node *node = outline_at(outline, number);
    struct span name = outline_name(outline, node);
    struct shaped_id before;
    struct mend_value value = {
        .change = {.node = number, .is_key = true, .before = id_shape_string(&before, name)},
        .dbref = DBREF_NONE};
    id_form_is_key(&value.id, name);
    uint32_t label = path_tree_label_key(&walk->task->labeller, walk->collection, outline, node);
    bool may_change = place_value(walk, &value, label) && walk->shape != SHAPE_OBJECTID;
    enum step step = may_change ? find_target_form(walk, &value, failure) : STEP_OK;
    if (step == STEP_FAILED)
        return false;

    struct shaped_id text;
    struct shaped_id after;
    struct span new_name = id_shape_text(&text, value.id, walk->shape);
    value.change.after = step == STEP_END ? id_shape_string(&after, new_name) : value.change.before;
    value.changes = !value_identical(value.change.after, value.change.before);
    value.is_in_new_form =
        walk->shape == SHAPE_OBJECTID || span_equal(value_text(value.change.after), new_name);
    return walk->visit(walk->context, &value, failure);
}

static bool is_out_of_reach(const struct catalog *readable, size_t dbref)
{
    return dbref == DBREF_ELSEWHERE ||
           (dbref < catalog_count(readable) && catalog_at(readable, dbref)->is_excluded);
}

static bool visit_value(const struct value_walk *walk, uint32_t number, struct failure *failure)
{
    const struct outline *outline = &walk->task->outline;
    const struct node *node = outline_at(outline, number);
    struct mend_value value = {.change = {.node = number, .before = outline_value(outline, node)},
                               .dbref = DBREF_NONE};
    if (node->type == BSON_TYPE_OID)
        value.id = value_id(value.change.before);
    else
        id_form_of(&value.id, value.change.before);
    if (node->parent != OUTLINE_TOP && span_is(outline_name(outline, node), "$id"))
        value.dbref =
            catalog_follow_dbref(walk->plan->catalog, walk->collection,
                                 outline_value(outline, outline_at(outline, node->parent)).bytes);
    if (is_out_of_reach(&walk->plan->readable, value.dbref)) /* its target keeps its form */
        return true;

    bool may_change = place_value(walk, &value, node->path);
    enum step step = may_change ? find_target_form(walk, &value, failure) : STEP_OK;
    if (step == STEP_FAILED)
        return false;
    struct shaped_id room;
    struct value new_form = id_shape_value(&room, value.id, walk->shape);
    if (step == STEP_END)
        value.change.after = new_form;
    value.changes = may_change && !value_identical(value.change.after, value.change.before);
    value.is_in_new_form = step == STEP_END || value_identical(value.change.after, new_form);
    return walk->visit(walk->context, &value, failure);
}

bool mend_visit_values(const struct mend_forms *forms, struct mend_scratch *scratch,
                       struct task *task, mend_value_visitor *visit, void *context,
                       struct failure *failure)
{
    const struct change_plan *plan = forms->paths->plan;
    const struct outline *outline = &task->outline;
    size_t collection = catalog_at(plan->catalog, task->collection)->namesake;
    struct value_walk walk = {forms, plan,       plan->options->shape, scratch,
                              task,  collection, .visit = visit,       .context = context};
    bool skips_objectids =
        walk.shape == SHAPE_OBJECTID && !forms->fixed_ids && !scratch->wants_every_id;
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        if (node->has_id_key && !visit_key(&walk, i, failure))
            return false;
        bool is_wanted = node->form && !(skips_objectids && node->type == BSON_TYPE_OID);
        if (is_wanted && !visit_value(&walk, i, failure))
            return false;
    }
    return true;
}
