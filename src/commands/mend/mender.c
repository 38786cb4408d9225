#include "commands/mend/mender.h"

#include "commands/mend/rules.h"
#include "document/path.h"
#include "exec/record_codec.h"

/* Where a node lies in the tree, and what holds for all below it. */
struct position {
    uint32_t branch; /* NO_BRANCH once the path has left the tree */
    enum mend_stay stay;
};

struct visit {
    struct mender *mender;
    const struct mend_plan *plan;
    const struct outline *outline;
    size_t collection;
};

ALWAYS_INLINE struct position step_down(const struct visit *visit, const struct node *node,
                                        struct span name)
{
    const struct mend_rules *rules = visit->plan->rules;
    struct position position = {NO_BRANCH, visit->plan->collections[visit->collection].stay};
    if (node->parent != OUTLINE_TOP) {
        position = BUFFER_ITEMS(visit->mender->branches, struct position)[node->parent];
        if (position.branch == NO_BRANCH || node->is_element)
            return position;
    }
    size_t scope = rules_scope(visit->collection, position.branch);
    if (rules->foreign_branches > 0)
        name = places_fold_key(visit->plan, scope, name);
    struct names_cache_slot *slot;
    bool is_cached = names_cache_find(visit->mender->cache, scope, name, &slot);
    size_t number = is_cached ? slot->number : names_find(&rules->tree, scope, name);
    if (!is_cached && number != NO_NAME)
        names_cache_keep(slot, &rules->tree, name, number);
    position.branch = number == NO_NAME ? NO_BRANCH : (uint32_t)number;
    if (number != NO_NAME && !position.stay)
        position.stay = rules_branch(rules, number)->stay;
    return position;
}

static uint32_t find_declared(const struct visit *visit, path_test *test, const struct node *node)
{
    const struct mend_plan *plan = visit->plan;
    if (!plan->rules->collections[visit->collection].has_declared)
        return NO_PLACE;
    uint32_t end = plan->rules->collections[visit->collection].end_place;
    for (uint32_t i = plan->collections[visit->collection].id_place + 1; i < end; i++) {
        const struct mend_place *place = mend_place_at(plan, i);
        if (place->row->basis == BASIS_DECLARED && test(span_of(place->path), visit->outline, node))
            return i;
    }
    return NO_PLACE;
}

/* A value is at no place if its path had only values that mean "none", or is new since the plan. */
ALWAYS_INLINE void find_place(const struct visit *visit, uint32_t number, struct position position,
                              struct mend_value *value)
{
    const struct mend_plan *plan = visit->plan;
    bool is_id = number == visit->outline->id_node && !value->is_key;
    value->place = NO_PLACE;
    if (!is_id)
        value->place =
            find_declared(visit, value->is_key ? path_has_key_exactly : path_has_value_exactly,
                          outline_at(visit->outline, number));
    if (value->place == NO_PLACE && position.branch != NO_BRANCH)
        value->place = rules_branch(plan->rules, position.branch)->place;

    value->stay =
        value->place == NO_PLACE ? STAY_NO_REFERENCE : mend_place_at(plan, value->place)->stay;
    if (position.stay && value->stay <= STAY_NO_REFERENCE)
        value->stay = position.stay;
}

/* Gives the _id that the reference points at, if that is one that stays: in the reference's own
 * form if the target has that, and else as an ObjectId if it has that. */
static enum step find_fixed_id(const struct visit *visit, const struct mend_value *value,
                               size_t target, struct value *id, struct failure *failure)
{
    struct mender *mender = visit->mender;
    id_key_set(&mender->id_key, value->before);
    mender->key.length = 0;
    fixed_ids_append_key(&mender->key, target, value->id);
    struct span any_form = {NULL, mender->key.length};
    buffer_add_span(&mender->key, mender->id_key.spelling);
    if (!buffer_check(&mender->key, failure))
        return STEP_FAILED;
    any_form.data = mender->key.data;

    const struct table *table = visit->plan->rules->fixed_ids;
    struct span found;
    enum step step = table_find(table, buffer_span(&mender->key), &mender->block, &found, failure);
    if (step == STEP_END)
        step = table_find(table, any_form, &mender->block, &found, failure);
    if (step == STEP_OK)
        *id = record_take_value(&found);
    return step;
}

static enum step find_target_form(const struct visit *visit, struct mend_value *value,
                                  struct failure *failure)
{
    const struct mend_plan *plan = visit->plan;
    if (!plan->rules->fixed_ids || value->place == NO_PLACE ||
        !place_is_reference(mend_place_at(plan, value->place)))
        return STEP_END;
    const struct ref_row *row = mend_place_at(plan, value->place)->row;
    enum step step = STEP_END;
    for (size_t i = 0; step == STEP_END && i < row->targets.count; i++) {
        size_t target = row->targets.items[i];
        bool is_pinned = row->basis == BASIS_CONVENTION && value->dbref != DBREF_NONE;
        if (rules_fix_ids(plan, target) && (!is_pinned || value->dbref == target))
            step = find_fixed_id(visit, value, target, &value->after, failure);
    }
    return step;
}

static bool may_change(const struct mend_value *value)
{
    return value->stay == STAY_NEVER ||
           (value->stay == STAY_NO_REFERENCE && value->before.type == BSON_TYPE_OID);
}

static bool report(const struct mender *mender, const struct mend_value *value,
                   struct failure *failure)
{
    return !mender->on_value || mender->on_value(mender->context, value, failure);
}

/* A key matches by its digits, so it changes only for a form that has others, or to lower case. */
static bool mend_key(const struct visit *visit, uint32_t number, struct failure *failure)
{
    const struct node *node = outline_at(visit->outline, number);
    struct span name = outline_name(visit->outline, node);
    struct shaped_id before;
    struct mend_value value = {
        .is_key = true, .dbref = DBREF_NONE, .before = id_shape_string(&before, name)};
    id_form_is_key(&value.id, name);
    find_place(visit, number, step_down(visit, node, BRANCH_KEY), &value);

    enum id_shape to = visit->plan->options->to;
    bool changes = may_change(&value) && to != SHAPE_OBJECTID;
    enum step step = changes ? find_target_form(visit, &value, failure) : STEP_END;
    if (step == STEP_FAILED)
        return false;
    struct shaped_id text;
    struct shaped_id after;
    value.after = value.before;
    if (changes && step == STEP_END)
        value.after = id_shape_string(&after, id_shape_text(&text, value.id, to));
    if (!value_identical(value.after, value.before)) {
        splice_name(&visit->mender->splice, number, value_text(value.after));
        visit->mender->fate = FATE_CHANGED;
        visit->mender->has_new_keys = true;
    }
    return report(visit->mender, &value, failure);
}

static bool is_out_of_reach(const struct catalog *catalog, size_t dbref)
{
    return dbref == DBREF_ELSEWHERE ||
           (dbref < catalog_count(catalog) && catalog_at(catalog, dbref)->is_excluded);
}

static bool mend_value(const struct visit *visit, uint32_t number, struct position position,
                       struct failure *failure)
{
    const struct outline *outline = visit->outline;
    const struct node *node = outline_at(outline, number);
    struct mend_value value = {.dbref = DBREF_NONE, .before = outline_value(outline, node)};
    if (node->type == BSON_TYPE_OID)
        value.id = value_id(value.before);
    else
        id_form_of(&value.id, value.before);
    value.after = value.before;
    find_place(visit, number, position, &value);
    if (node->parent != OUTLINE_TOP && span_is(outline_name(outline, node), "$id"))
        value.dbref =
            catalog_follow_dbref(visit->plan->catalog, visit->collection,
                                 outline_value(outline, outline_at(outline, node->parent)).bytes);
    if (is_out_of_reach(&visit->plan->rules->all, value.dbref)) /* its target keeps its form */
        return true;

    struct shaped_id room;
    if (may_change(&value)) {
        enum step step = find_target_form(visit, &value, failure);
        if (step == STEP_FAILED)
            return false;
        enum id_shape to = visit->plan->options->to;
        if (step == STEP_END && (to != SHAPE_OBJECTID || node->type != BSON_TYPE_OID))
            value.after = id_shape_value(&room, value.id, to);
    }
    if (value.after.bytes.data != value.before.bytes.data &&
        !value_identical(value.after, value.before)) {
        splice_value(&visit->mender->splice, number, value.after);
        visit->mender->fate = FATE_CHANGED;
    }
    if (!report(visit->mender, &value, failure))
        return false;
    value.place =
        number == outline->id_node ? find_declared(visit, path_has_value_exactly, node) : NO_PLACE;
    return value.place == NO_PLACE || report(visit->mender, &value, failure);
}

/* A declared reference that is a whole subdocument points at a compound _id, which must stay. */
static bool is_compound_reference(const struct visit *visit, const struct node *node)
{
    if (node->type != BSON_TYPE_DOCUMENT || node->form)
        return false;
    uint32_t place = find_declared(visit, path_has_value_exactly, node);
    return place != NO_PLACE && place_is_reference(mend_place_at(visit->plan, place));
}

static bool find_fate(const struct visit *visit, size_t entry, struct place place,
                      struct failure *failure)
{
    struct mender *mender = visit->mender;
    if (!visit->plan->rules->collections[visit->collection].has_losers || !visit->outline->id.type)
        return true;
    mender->key.length = 0;
    twins_append_key(&mender->key, entry, twins_position(visit->plan, entry, place),
                     visit->outline->id);
    if (!buffer_check(&mender->key, failure))
        return false;
    struct span fate;
    enum step step = table_find(visit->plan->rules->losers, buffer_span(&mender->key),
                                &mender->block, &fate, failure);
    if (step == STEP_OK)
        mender->fate = (enum mend_fate) * fate.data;
    return step != STEP_FAILED;
}

static bool mend_nodes(const struct visit *visit, struct failure *failure)
{
    const struct outline *outline = visit->outline;
    struct buffer *branches = &visit->mender->branches;
    branches->length = 0;
    struct position *positions =
        buffer_extend(branches, outline_count(outline) * sizeof *positions);
    if (!visit->mender->cache)
        visit->mender->cache = calloc(1, sizeof *visit->mender->cache);
    if (!positions || !visit->mender->cache)
        return failure_memory(failure);
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        positions[i] =
            step_down(visit, node, node->has_id_key ? BRANCH_ANY_ID : outline_name(outline, node));
        if (is_compound_reference(visit, node))
            positions[i].stay = STAY_KEPT;
        if (node->has_id_key && !mend_key(visit, i, failure))
            return false;
        if (node->form && !mend_value(visit, i, positions[i], failure))
            return false;
    }
    return true;
}

bool mender_apply(struct mender *mender, const struct mend_plan *plan, size_t collection,
                  const struct document *document, const struct outline *outline,
                  struct failure *failure)
{
    const struct visit visit = {mender, plan, outline,
                                catalog_at(plan->catalog, collection)->namesake};
    mender->fate = FATE_SAME;
    mender->result = document->bson;
    mender->has_new_keys = false;
    if (!find_fate(&visit, collection, document->place, failure))
        return false;
    if (mender->fate != FATE_SAME)
        return true;
    return mender_apply_as_kept(mender, plan, collection, outline, failure);
}

bool mender_apply_as_kept(struct mender *mender, const struct mend_plan *plan, size_t collection,
                          const struct outline *outline, struct failure *failure)
{
    const struct visit visit = {mender, plan, outline,
                                catalog_at(plan->catalog, collection)->namesake};
    mender->fate = FATE_SAME;
    mender->result = outline->document;
    mender->out.length = 0;
    splice_start(&mender->splice, outline, &mender->out);
    if (!mend_nodes(&visit, failure))
        return false;
    if (mender->fate == FATE_CHANGED)
        mender->result = splice_finish(&mender->splice);
    return buffer_check(&mender->out, failure);
}

void mender_free(struct mender *mender)
{
    free(mender->cache);
    buffer_free(&mender->out);
    buffer_free(&mender->branches);
    buffer_free(&mender->key);
    buffer_free(&mender->block);
    id_key_free(&mender->id_key);
}
