#include "commands/mend/values.h"

#include "document/builder.h"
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
    buffer_free(&scratch->text);
    buffer_free(&scratch->twin);
    id_key_free(&scratch->id_key);
    link_reader_free(&scratch->links);
}

/* Sets a key of `listed_keys`, and returns its length without the spelling that ends it. */
static size_t set_listed_key(struct mend_scratch *scratch, uint32_t label, objectid_t id,
                             struct value value)
{
    id_key_set(&scratch->id_key, value);
    scratch->key.length = 0;
    record_add_number(&scratch->key, label, sizeof label);
    buffer_add(&scratch->key, &id, sizeof id);
    size_t length = scratch->key.length;
    buffer_add_span(&scratch->key, scratch->id_key.spelling);
    return length;
}

static bool is_listed(const struct mend_forms *forms, uint32_t label)
{
    return label < forms->is_listed.count && forms->is_listed.items[label];
}

/* ---- Links */

bool mend_read_links(const struct mend_forms *forms, struct mend_scratch *scratch,
                     struct task *task, struct failure *failure)
{
    scratch->links.values.count = 0;
    return !forms->needs_links[catalog_at(forms->paths->plan->catalog, task->collection)
                                   ->namesake] ||
           link_reader_read(&scratch->links, forms->links, task, failure);
}

const struct link *mend_prefixed_link(const struct mend_scratch *scratch, const struct node *node)
{
    const struct link *link = link_reader_find(&scratch->links, node->field, false);
    return link && link->text_start > 0 && link->print.kind == KIND_OBJECTID ? link : NULL;
}

/* ---- The form of a reference's key */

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

/* What a value may point at. */
struct value_aim {
    const struct ref_row *row; /* NULL if it is no reference */
    const struct rule *rule;   /* NULL if it may point at any key of the row */
    size_t named;
};

static bool aims_at(const struct value_aim *aim, const struct target_key *key)
{
    if (aim->named != DBREF_NONE && aim->named != key->collection)
        return false;
    if (!aim->rule)
        return true;
    FOR_EACH (own, &aim->rule->keys) {
        if (own->collection == key->collection && strcmp(own->path, key->path) == 0)
            return true;
    }
    return false;
}

/* Of a key's values that spell the id, the one in the reference's own form goes first. */
static enum step find_listed(const struct value_walk *walk, uint32_t label,
                             const struct mend_value *value, struct value *form,
                             struct failure *failure)
{
    struct mend_scratch *scratch = walk->scratch;
    const struct table *table = walk->forms->listed_keys;
    size_t length = set_listed_key(scratch, label, value->id, value->change.before);
    struct span found;
    enum step step =
        table_find(table, buffer_span(&scratch->key), &scratch->block, &found, failure);
    if (step == STEP_END)
        step = table_find(table, (struct span){scratch->key.data, length}, &scratch->block, &found,
                          failure);
    if (step == STEP_OK)
        *form = record_take_value(&found);
    return step;
}

/* Replaces `form`, which is the new one, if the value's key will have another. Only _ids are all
 * meant to have the new form, so a text that dangles from other keys stays as it is. */
static bool follow_key(const struct value_walk *walk, const struct mend_value *value,
                       const struct value_aim *aim, struct value *form, struct failure *failure)
{
    if (!aim->row || !walk->forms->listed_keys)
        return true;
    const struct path_form *own = &walk->forms->of_path[value->change.path];
    bool may_be_id = !own->has_listed_key;
    for (size_t i = 0; own->has_listed_key && i < own->keys.count; i++) {
        const struct target_key *key = &aim->row->keys.items[i];
        if (!aims_at(aim, key))
            continue;
        may_be_id |= strcmp(key->path, "_id") == 0;
        if (!is_listed(walk->forms, own->keys.items[i]))
            continue;
        enum step step = find_listed(walk, own->keys.items[i], value, form, failure);
        if (step != STEP_END)
            return step == STEP_OK;
    }
    if (!may_be_id && aim->named == DBREF_NONE && value->change.before.type != BSON_TYPE_OID)
        *form = value->change.before;
    return true;
}

/* ---- One value */

/* A value has no path if its path had only values that mean "none", or is new since the plan. */
static enum mend_skip skip_without_path(const struct value_walk *walk,
                                        const struct value_change *change)
{
    struct buffer *text = &walk->scratch->key;
    text->length = 0;
    change_append_path(text, &walk->task->outline, change->node);
    if (change->is_key) {
        text->length -= strlen(PATH_ANY_ID);
        buffer_add_string(text, PATH_KEY);
    }
    return mend_skip_at(walk->forms->paths, walk->collection, buffer_span(text));
}

/* A value that none of its path's rules is for is no reference, and one that a rule allows is no
 * id. */
static void aim_by_rule(const struct value_walk *walk, struct mend_value *value,
                        struct value_aim *aim)
{
    const struct node *node = outline_at(&walk->task->outline, value->change.node);
    const struct link *link =
        link_reader_find(&walk->scratch->links, node->field, value->change.is_key);
    if (link && link->rule && link->print.kind == KIND_OBJECTID) {
        *aim = (struct value_aim){aim->row, link->rule, link->named};
        return;
    }
    bool is_allowed = false;
    FOR_EACH (rule, &aim->row->rules)
        is_allowed |= !link && rule_allows(*rule, value->change.before);
    aim->row = NULL;
    if (mend_skip_allows_change(value->skip))
        value->skip = is_allowed ? SKIP_KEPT : SKIP_NO_REFERENCE;
}

/* Sets the value's path and skip reason, and returns whether it may change. */
ALWAYS_INLINE bool place_value(const struct value_walk *walk, struct mend_value *value,
                               uint32_t label, struct value_aim *aim)
{
    struct value_change *change = &value->change;
    change->path = change_path_at(walk->plan, label);
    change->after = change->before;
    *aim = (struct value_aim){.named = DBREF_NONE};
    if (change->path == NO_PATH) {
        value->skip = skip_without_path(walk, change);
    } else {
        const struct change_path *path = &walk->plan->paths.items[change->path];
        value->skip = walk->forms->paths->skips[change->path];
        aim->row = change_is_reference(path) ? path->row : NULL;
        if (aim->row && aim->row->basis == BASIS_CONVENTION)
            aim->named = value->dbref;
        if (aim->row && walk->forms->of_path[change->path].needs_links)
            aim_by_rule(walk, value, aim);
    }
    return value->skip == SKIP_NONE ||
           (value->skip == SKIP_NO_REFERENCE && change->before.type == BSON_TYPE_OID);
}

static bool report(const struct value_walk *walk, struct mend_value *value, struct value new_form,
                   struct failure *failure)
{
    value->changes = !value_identical(value->change.after, value->change.before);
    value->is_in_new_form = value_identical(value->change.after, new_form);
    return walk->visit(walk->context, value, failure);
}

/* Gives the shape of the text that will spell the value's key: hex, unless the key
 * turns foreign. */
static bool find_text_shape(const struct value_walk *walk, const struct mend_value *value,
                            const struct value_aim *aim, enum id_shape *shape,
                            struct failure *failure)
{
    struct shaped_id room;
    struct value new_form = id_shape_value(&room, value->id, walk->shape);
    struct value form = new_form;
    if (!follow_key(walk, value, aim, &form, failure))
        return false;
    *shape = value_identical(form, new_form) ? walk->shape : SHAPE_OBJECTID;
    return true;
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
    struct value_aim aim;
    enum id_shape shape = SHAPE_OBJECTID;
    if (place_value(walk, &value, label, &aim) &&
        !find_text_shape(walk, &value, &aim, &shape, failure))
        return false;

    struct shaped_id text;
    struct shaped_id after;
    struct value new_form = value.change.before;
    if (walk->shape != SHAPE_OBJECTID)
        new_form = id_shape_string(&after, id_shape_text(&text, value.id, walk->shape));
    if (shape != SHAPE_OBJECTID)
        value.change.after = new_form;
    return report(walk, &value, new_form, failure);
}

/* The first `prefix_length` bytes of the text stay, and the id after them is spelled anew. */
static bool visit_text(const struct value_walk *walk, struct mend_value *value,
                       const struct value_aim *aim, size_t prefix_length, struct failure *failure)
{
    enum id_shape shape;
    if (!find_text_shape(walk, value, aim, &shape, failure))
        return false;
    struct buffer *text = &walk->scratch->text;
    struct shaped_id room;
    text->length = 0;
    size_t start = build_begin(text);
    if (prefix_length > 0)
        buffer_add(text, value_text(value->change.before).data, prefix_length);
    buffer_add_span(text, id_shape_text(&room, value->id, shape));
    build_end_string(text, start);
    if (prefix_length == 0 || id_shape_is_foreign(shape))
        value->change.after = (struct value){BSON_TYPE_UTF8, buffer_span(text)};
    bool is_in_new_form = shape == walk->shape || !id_shape_is_foreign(walk->shape);
    return report(walk, value, is_in_new_form ? value->change.after : MISSING_VALUE, failure);
}

static bool visit_prefixed(const struct value_walk *walk, uint32_t number, const struct link *link,
                           struct failure *failure)
{
    const struct node *node = outline_at(&walk->task->outline, number);
    struct mend_value value = {
        .change = {.node = number, .before = outline_value(&walk->task->outline, node)},
        .dbref = DBREF_NONE};
    memcpy(&value.id, &link->print.key, sizeof value.id);
    struct value_aim aim;
    return place_value(walk, &value, node->path, &aim)
               ? visit_text(walk, &value, &aim, link->text_start, failure)
               : report(walk, &value, MISSING_VALUE, failure);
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

    struct value_aim aim;
    struct shaped_id room;
    struct value new_form = id_shape_value(&room, value.id, walk->shape);
    if (!place_value(walk, &value, node->path, &aim))
        return report(walk, &value, new_form, failure);
    if (aim.rule && aim.rule->is_as_text && node->type != BSON_TYPE_OID)
        return visit_text(walk, &value, &aim, 0, failure);
    value.change.after = new_form;
    return follow_key(walk, &value, &aim, &value.change.after, failure) &&
           report(walk, &value, new_form, failure);
}

/* ---- A document */

static bool plainly_stays(const struct value_walk *walk, const struct node *node)
{
    if (node->type != BSON_TYPE_OID || walk->shape != SHAPE_OBJECTID ||
        walk->scratch->wants_every_id)
        return false;
    uint32_t path = change_path_at(walk->plan, node->path);
    return path == NO_PATH || !walk->forms->of_path[path].has_listed_key;
}

bool mend_visit_values(const struct mend_forms *forms, struct mend_scratch *scratch,
                       struct task *task, mend_value_visitor *visit, void *context,
                       struct failure *failure)
{
    const struct change_plan *plan = forms->paths->plan;
    const struct outline *outline = &task->outline;
    size_t collection = catalog_at(plan->catalog, task->collection)->namesake;
    const struct value_walk walk = {forms, plan,   plan->options->shape, scratch, task, collection,
                                    visit, context};
    if (!mend_read_links(forms, scratch, task, failure))
        return false;
    bool may_have_prefixes = plan->has_all_fields && scratch->links.values.count > 0;
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        if (node->has_id_key && !visit_key(&walk, i, failure))
            return false;
        const struct link *prefixed = may_have_prefixes ? mend_prefixed_link(scratch, node) : NULL;
        if (prefixed ? !visit_prefixed(&walk, i, prefixed, failure)
                     : node->form && !plainly_stays(&walk, node) && !visit_value(&walk, i, failure))
            return false;
    }
    return true;
}

/* ---- Starting */

static bool has_prefixes(const struct ref_row *row)
{
    const char *dot = strrchr(row->path, '.');
    bool has_any = row->basis == BASIS_CONVENTION &&
                   span_starts_with(span_of(dot ? dot + 1 : row->path), "_p_");
    FOR_EACH (rule, &row->rules)
        has_any |= (*rule)->prefix != NULL;
    return has_any;
}

static bool has_clauses_for_values(const struct ref_row *row)
{
    bool has_any = false;
    FOR_EACH (rule, &row->rules)
        has_any |= (*rule)->when.length > 0 || (*rule)->allowed.length > 0 || (*rule)->is_as_text;
    return has_any;
}

/* Every _id takes the new form unless its path is skipped. What another key takes goes by value. */
static void find_keys(struct mend_forms *forms, struct change_plan *plan, uint32_t number)
{
    struct path_form *own = &forms->of_path[number];
    FOR_EACH (key, &plan->paths.items[number].row->keys) {
        uint32_t label = change_give_label(plan, key->collection, key->path);
        array_push(&own->keys, label);
        if (strcmp(key->path, "_id") == 0 &&
            mend_id_skip(forms->paths, key->collection) == SKIP_NONE)
            continue;
        array_pad(&forms->is_listed, (size_t)label + 1);
        forms->is_listed.items[label] = own->has_listed_key = true;
    }
}

struct key_lister {
    const struct mend_forms *forms;
    struct table *table;
    const struct task *task;
};

static bool list_key(void *context, const struct mend_value *value, struct failure *failure)
{
    const struct key_lister *lister = context;
    struct mend_scratch *scratch = lister->task->state;
    uint32_t label = outline_at(&lister->task->outline, value->change.node)->path;
    if (value->change.is_key || !is_listed(lister->forms, label))
        return true;
    set_listed_key(scratch, label, value->id, value->change.before);
    scratch->block.length = 0;
    record_add_value(&scratch->block, value->change.after);
    return table_add(lister->table, buffer_span(&scratch->key), buffer_span(&scratch->block),
                     failure);
}

static bool list_keys_of_document(void *context, struct task *task, struct failure *failure)
{
    struct key_lister lister = *(const struct key_lister *)context;
    lister.task = task;
    /* The walk passes over the keys that an earlier mend has given a foreign shape. */
    enum id_shape shape = lister.forms->paths->plan->options->shape;
    for (uint32_t i = 0; i < outline_count(&task->outline); i = outline_next(&task->outline, i)) {
        struct value key = outline_value(&task->outline, outline_at(&task->outline, i));
        struct mend_value mended = {.change = {.node = i, .before = key, .after = key}};
        if (id_shape_read_foreign(&mended.id, key, shape) && !list_key(&lister, &mended, failure))
            return false;
    }
    struct mend_scratch *scratch = task->state;
    scratch->wants_every_id = true;
    return mend_visit_values(lister.forms, scratch, task, list_key, &lister, failure);
}

static void free_scratch(void *context, void *state)
{
    (void)context;
    mend_scratch_free(state);
}

static bool list_keys(struct mend_forms *forms, struct change_plan *plan, struct failure *failure)
{
    bool *has_listed = xcalloc(catalog_count(plan->catalog), sizeof *has_listed);
    bool *wanted = xcalloc(catalog_count(plan->catalog), sizeof *wanted);
    for (uint32_t label = 0; label < forms->is_listed.count; label++)
        has_listed[path_tree_at(&plan->tree, label)->collection] |= is_listed(forms, label);
    bool has_any = false;
    for (size_t i = 0; i < catalog_count(plan->catalog); i++) {
        const struct catalog_entry *entry = catalog_at(&plan->readable, i);
        wanted[i] = entry->is_selected && has_listed[entry->namesake];
        has_any |= wanted[i];
    }
    struct key_lister lister = {forms,
                                .table = has_any ? table_new(change_table_memory(plan)) : NULL};
    struct scan_spec scan = {
        .wanted = wanted,
        .skips_unwanted_sources = true,
        .has_all_fields = id_shape_is_foreign(plan->options->shape),
        .paths = &plan->tree,
        .on_document = list_keys_of_document,
        .state_size = sizeof(struct mend_scratch),
        .finish = free_scratch,
        .context = &lister,
    };
    bool is_done = !has_any || (scan_documents(&plan->job, &scan, failure) &&
                                table_finish(lister.table, failure));
    forms->listed_keys = lister.table;
    free(has_listed);
    free(wanted);
    return is_done;
}

bool mend_forms_start(struct mend_forms *forms, struct change_plan *plan,
                      const struct mend_paths *paths, struct failure *failure)
{
    *forms = (struct mend_forms){
        paths, xcalloc(plan->paths.count, sizeof *forms->of_path), .links = &plan->links,
        .needs_links = xcalloc(catalog_count(plan->catalog), sizeof *forms->needs_links)};
    for (uint32_t i = 0; i < plan->paths.count; i++) {
        const struct change_path *path = &plan->paths.items[i];
        if (!change_is_reference(path))
            continue;
        if (mend_skip_allows_change(paths->skips[i]))
            find_keys(forms, plan, i);
        plan->has_all_fields |=
            has_prefixes(path->row) && id_shape_is_foreign(plan->options->shape);
        forms->of_path[i].needs_links =
            has_prefixes(path->row) || has_clauses_for_values(path->row);
        forms->needs_links[path->collection] |= forms->of_path[i].needs_links;
    }
    return list_keys(forms, plan, failure);
}

void mend_forms_free(struct mend_forms *forms)
{
    for (size_t i = 0; forms->of_path && i < forms->paths->plan->paths.count; i++)
        array_free(&forms->of_path[i].keys);
    free(forms->of_path);
    array_free(&forms->is_listed);
    table_free(forms->listed_keys);
    free(forms->needs_links);
}
