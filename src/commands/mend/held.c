/* All that spells one id meets in a group, with its spelling before and after the mend. */
#include "commands/mend/held.h"

#include "exec/grouping.h"
#include "exec/record_codec.h"

/* An _id, or another value. The records of _ids come first in their group. */
struct held_id {
    const struct change_path *path;
    size_t dbref;
    enum mend_skip skip;
    bool is_key;
    struct span before;
    struct span after;
};

struct held_search {
    struct change_plan *plan;
    const struct mend_forms *forms;
    bool has_several_databases;
    struct grouping *grouping;
};

struct held_scratch {
    const struct held_search *search;
    const struct task *task;
    struct mend_scratch values;
    struct id_key id_key;
    struct buffer record;
};

/* ---- Records */

static void append_spelling(struct held_scratch *scratch, struct value value)
{
    mend_set_key(&scratch->id_key, value, scratch->search->plan->options->shape);
    record_add_spelling(&scratch->record, scratch->id_key.spelling);
}

static bool add_record(struct held_scratch *scratch, const struct mend_value *value,
                       struct failure *failure)
{
    const struct change_plan *plan = scratch->search->plan;
    const struct value_change *change = &value->change;
    struct buffer *record = &scratch->record;
    record->length = 0;
    buffer_add_byte(record, GROUP_BUILD_SIDE + (plan->paths.items[change->path].row != NULL));
    record_add_number(record, change->path, sizeof change->path);
    record_add_number(record, value->dbref, sizeof(uint32_t));
    buffer_add_byte(record, (int)value->skip);
    buffer_add_byte(record, change->is_key);
    append_spelling(scratch, change->before);
    if (change->is_key && value->changes && id_shape_is_foreign(plan->options->shape))
        record_add_spelling(record, SPELLING_FOREIGN);
    else
        append_spelling(scratch, change->after);
    return grouping_add(scratch->search->grouping, scratch->task->worker,
                        value_of_id(&value->id).bytes, buffer_span(record), failure);
}

static struct held_id take_record(const struct change_plan *plan, struct span *record)
{
    *record = span_after(*record, 1);
    struct held_id id = {.path = &plan->paths.items[record_take_number(record, sizeof(uint32_t))]};
    id.dbref = record_take_number(record, sizeof(uint32_t));
    id.skip = (enum mend_skip)record_take_number(record, 1);
    id.is_key = record_take_number(record, 1);
    id.before = id_key_take_spelling(record);
    id.after = id_key_take_spelling(record);
    return id;
}

static bool take_value(void *context, const struct mend_value *value, struct failure *failure)
{
    struct held_scratch *scratch = context;
    if (value->change.path == NO_PATH)
        return true;
    const struct change_path *path = &scratch->search->plan->paths.items[value->change.path];
    bool may_be_abroad =
        scratch->search->has_several_databases && !mend_skip_is_accepted(value->skip) &&
        (change_is_reference(path) || (path->row && path->row->basis != BASIS_DECLARED));
    bool is_of_concern = !path->row || mend_skip_is_imposed(value->skip) || may_be_abroad;
    return !is_of_concern || add_record(scratch, value, failure);
}

static bool take_document(void *context, struct task *task, struct failure *failure)
{
    const struct held_search *search = context;
    struct held_scratch *scratch = task->state;
    scratch->search = search;
    scratch->task = task;
    scratch->values.wants_every_id = true;
    const struct change_collection *collection =
        change_collection_of(search->plan, task->collection);
    if (collection->is_internal)
        return true;
    /* The walk passes over an _id that an earlier mend has given a foreign shape. */
    struct value id = task->outline.id;
    struct mend_value mended = {{collection->first_path, .before = id, .after = id},
                                .dbref = DBREF_NONE};
    if (id_shape_read_foreign(&mended.id, id, search->plan->options->shape) &&
        !add_record(scratch, &mended, failure))
        return false;
    return mend_visit_values(search->forms, &scratch->values, task, take_value, scratch, failure);
}

static void free_scratch(void *context, void *state)
{
    (void)context;
    struct held_scratch *scratch = state;
    mend_scratch_free(&scratch->values);
    id_key_free(&scratch->id_key);
    buffer_free(&scratch->record);
}

/* ---- Groups */

typedef ARRAY(struct held_id) held_id_array;

static bool changes(const struct held_id *id)
{
    return !span_equal(id->before, id->after);
}

static bool agree_before(const struct held_id *value, const struct held_id *target)
{
    return value->is_key || span_equal(value->before, target->before);
}

static bool agree_after(const struct held_id *value, const struct held_id *target)
{
    if (value->is_key)
        return span_equal(value->after, SPELLING_FOREIGN) ==
               span_equal(target->after, SPELLING_FOREIGN);
    return span_equal(value->after, target->after);
}

/* The graph's check judges such a value. */
static bool is_matching_reference(const struct held_id *value, const held_id_array *targets)
{
    if (!change_is_reference(value->path))
        return false;
    const struct ref_row *row = value->path->row;
    bool names_its_target = row->basis == BASIS_CONVENTION && value->dbref != DBREF_NONE;
    FOR_EACH (target, targets) {
        size_t collection = target->path->collection;
        bool is_target =
            names_its_target ? value->dbref == collection : ref_row_has_target(row, collection);
        if (is_target && (agree_before(value, target) || agree_after(value, target)))
            return true;
    }
    return false;
}

/* Of a value and an _id that part, the path that is to blame, or NULL if that is no fault. */
static const struct change_path *blame_for_parting(const struct change_plan *plan,
                                                   const struct held_id *value,
                                                   const struct held_id *target)
{
    bool is_abroad = catalog_at(plan->catalog, target->path->collection)->database !=
                     catalog_at(plan->catalog, value->path->collection)->database;
    if (changes(value))
        return is_abroad && mend_skip_is_imposed(target->skip) ? target->path : NULL;
    return mend_skip_is_imposed(value->skip) || is_abroad ? value->path : NULL;
}

static void refuse(struct change_plan *plan, const struct change_path *path, struct span key)
{
    struct refusal refusal = {REFUSAL_HELD, path->collection, path, path->text, .count = 1};
    change_refuse_referrer(plan, refusal, (struct value){BSON_TYPE_OID, key});
}

static void check_value(struct change_plan *plan, const struct held_id *value,
                        const held_id_array *targets, struct span key)
{
    if (is_matching_reference(value, targets))
        return;
    FOR_EACH (target, targets) {
        bool parts = agree_before(value, target) && !agree_after(value, target);
        const struct change_path *path = parts ? blame_for_parting(plan, value, target) : NULL;
        if (path) {
            refuse(plan, path, key);
            return;
        }
    }
}

/* Collections may share _ids, as a user and its preferences do. */
static void check_shared_ids(struct change_plan *plan, const held_id_array *targets,
                             struct span key)
{
    FOR_EACH (held, targets) {
        for (size_t i = 0; mend_skip_is_imposed(held->skip) && i < targets->count; i++) {
            if (changes(&targets->items[i]) && span_equal(targets->items[i].before, held->before)) {
                refuse(plan, held->path, key);
                break;
            }
        }
    }
}

static bool take_group(void *context, size_t worker, struct group *group, struct failure *failure)
{
    (void)worker;
    struct change_plan *plan = context;
    if (group->is_single)
        return true;
    struct buffer bytes = {0};
    held_id_array targets = {0};
    struct span record;
    enum step step;
    while ((step = group_next(group, &record, failure)) == STEP_OK &&
           *record.data == GROUP_BUILD_SIDE)
        buffer_add_span(&bytes, record);
    for (struct span rest = buffer_span(&bytes); rest.length > 0;)
        array_push(&targets, take_record(plan, &rest));
    check_shared_ids(plan, &targets, group->key);
    for (; step == STEP_OK && targets.count > 0; step = group_next(group, &record, failure)) {
        struct held_id value = take_record(plan, &record);
        check_value(plan, &value, &targets, group->key);
    }
    buffer_free(&bytes);
    array_free(&targets);
    return step != STEP_FAILED;
}

bool held_check(struct change_plan *plan, const struct mend_forms *forms, struct failure *failure)
{
    struct held_search search = {plan, .forms = forms};
    bool has_imposed = false;
    size_t last_database = NO_NAME;
    FOR_EACH (path, &plan->paths) {
        size_t database = catalog_at(plan->catalog, path->collection)->database;
        if (plan->collections[path->collection].is_internal)
            continue;
        has_imposed |= mend_skip_is_imposed(mend_skip_of(forms->paths, path));
        search.has_several_databases |= last_database != NO_NAME && database != last_database;
        last_database = database;
    }
    if (!has_imposed && !search.has_several_databases)
        return true;

    search.grouping = grouping_new(plan->job.workspace);
    struct scan_spec scan = {
        .paths = &plan->tree,
        .on_document = take_document,
        .state_size = sizeof(struct held_scratch),
        .finish = free_scratch,
        .context = &search,
    };
    bool is_done = scan_documents(&plan->job, &scan, failure) &&
                   grouping_visit(search.grouping, take_group, plan, failure);
    grouping_free(search.grouping);
    return is_done;
}
