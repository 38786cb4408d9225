/* Mends each document for a rehearsal, and makes the records that rehearsal.h describes. */
#include "commands/mend/rehearsal.h"
#include "exec/record_codec.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static enum id_shape new_shape(const struct rehearser *worker)
{
    return worker->rehearsal->plan->options->to;
}

static bool add_record(struct rehearser *worker, struct span key, struct failure *failure)
{
    return buffer_check(&worker->record, failure) &&
           grouping_add(worker->rehearsal->grouping, worker->number, key,
                        buffer_span(&worker->record), failure);
}

/* Like id_key_set, but it also knows an id in the plan's new form. */
static bool set_new_key(const struct rehearser *worker, struct id_key *key, struct value value,
                        struct failure *failure)
{
    (void)failure;
    objectid_t id;
    if (!id_shape_read_foreign(&id, value, new_shape(worker))) {
        id_key_set(key, value);
        return true;
    }
    id_key_set_id(key, &id);
    key->spelling = SPELLING_FOREIGN;
    return true;
}

/* ---- Uses */

static bool is_in_new_form(const struct rehearser *worker, const struct mend_value *value)
{
    enum id_shape to = new_shape(worker);
    if (to == SHAPE_OBJECTID)
        return value->is_key || value->after.type == BSON_TYPE_OID;
    struct shaped_id room;
    if (value->is_key)
        return span_equal(value_text(value->after), id_shape_text(&room, value->id, to));
    return value_identical(value->after, id_shape_value(&room, value->id, to));
}

/* Whether anything can follow from the value: most that are no references are of no concern. */
static bool is_of_concern(const struct rehearser *worker, const struct mend_value *value)
{
    const struct mend_place *place = mend_place_at(worker->rehearsal->plan, value->place);
    if (!place->row)
        return false;
    if (place_is_reference(place) || value->stay > STAY_INTERNAL)
        return true;
    return worker->rehearsal->has_several_databases && value->stay <= STAY_NO_REFERENCE &&
           place->row->basis != BASIS_DECLARED;
}

static bool add_use(struct rehearser *worker, const struct mend_value *value, bool changes,
                    bool is_new_form, struct failure *failure)
{
    id_key_set(&worker->before, value->before);
    struct span after = worker->before.spelling;
    if (changes && is_new_form && id_shape_is_foreign(new_shape(worker))) {
        after = SPELLING_FOREIGN;
    } else if (changes) {
        id_key_set(&worker->after, value->after);
        after = worker->after.spelling;
    }
    struct buffer *record = &worker->record;
    record->length = 0;
    buffer_add_byte(record, GROUP_BUILD_SIDE + 1);
    record_add_number(record, value->place, sizeof(uint32_t));
    record_add_number(record, (uint32_t)value->dbref, sizeof(uint32_t));
    buffer_add_byte(record, (int)value->stay);
    buffer_add_byte(record, value->is_key ? USE_OF_KEY : 0);
    record_add_spelling(record, worker->before.spelling);
    record_add_spelling(record, after);
    return add_record(worker, worker->before.key, failure);
}

static bool take_value(void *context, const struct mend_value *value, struct failure *failure)
{
    struct rehearser *worker = context;
    bool is_new_form = is_in_new_form(worker, value);
    worker->has_odd_forms |= !is_new_form;
    if (value->place == NO_PLACE)
        return true;
    bool changes = value->after.bytes.data != value->before.bytes.data &&
                   !value_identical(value->before, value->after);
    struct mend_counts *counts = &worker->places[value->place].counts;
    counts->changes += changes;
    if (changes)
        counts->types |= mend_type_bit(value->before.type) | mend_type_bit(value->after.type);
    counts->stays += !changes && !is_new_form;
    return !is_of_concern(worker, value) || add_use(worker, value, changes, is_new_form, failure);
}

/* ---- Holders */

/* The document with every id in the new form, which is the same for twins that differ only in that.
 */
static struct span make_uniform(struct rehearser *worker)
{
    if (!worker->has_odd_forms)
        return worker->mender.result;
    const struct outline *outline = &worker->outline;
    struct splice *splice = &worker->mender.splice;
    enum id_shape to = new_shape(worker);
    worker->uniform.length = 0;
    splice_start(splice, outline, &worker->uniform);
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        objectid_t id;
        struct shaped_id room;
        if (node->has_id_key && to != SHAPE_OBJECTID &&
            id_form_is_key(&id, outline_name(outline, node)))
            splice_name(splice, i, id_shape_text(&room, id, to));
        if (node->form && (node->form != ID_OBJECTID || to != SHAPE_OBJECTID) &&
            id_form_of(&id, outline_value(outline, node)))
            splice_value(splice, i, id_shape_value(&room, id, to));
    }
    return splice_finish(splice);
}

static bool add_holder(struct rehearser *worker, const struct holder *holder, struct span key,
                       struct failure *failure)
{
    struct buffer *record = &worker->record;
    record->length = 0;
    record_add_number(record, holder->collection, 1 + RECORD_COLLECTION_SIZE);
    buffer_add_byte(record, holder->flags);
    record_add_spelling(record, holder->before);
    record_add_spelling(record, holder->after);
    if (holder->flags & HOLDER_MAY_BE_TWIN) {
        struct span uniform = make_uniform(worker);
        XXH128_hash_t hash = XXH3_128bits(uniform.data, uniform.length);
        record_add_number(record, holder->entry, RECORD_COLLECTION_SIZE);
        record_add_number(record, holder->position, RECORD_POSITION_SIZE);
        buffer_add(record, &hash, CONTENT_HASH_SIZE);
        record_add_value(record, worker->outline.id);
    }
    return buffer_check(&worker->uniform, failure) && add_record(worker, key, failure);
}

/* A twin that is set aside keeps its _id, so it must not meet one that is there already. */
static bool add_earlier_loser(struct rehearser *worker, size_t entry, struct failure *failure)
{
    const struct catalog *catalog = worker->rehearsal->plan->catalog;
    struct span name = span_of(catalog_at(catalog, entry)->collection->name.name);
    if (!span_drop_suffix(&name, MEND_SET_ASIDE))
        return true;
    size_t collection = catalog_find(catalog, catalog_at(catalog, entry)->database, name);
    if (collection == NO_NAME)
        return true;
    if (!set_new_key(worker, &worker->before, worker->outline.id, failure))
        return false;
    struct span spelling = worker->before.spelling;
    struct holder holder = {collection, HOLDER_IS_ASIDE, .before = spelling, .after = spelling};
    return add_holder(worker, &holder, worker->before.key, failure);
}

static bool add_holders(struct rehearser *worker, size_t entry, const struct document *document,
                        struct failure *failure)
{
    const struct mend_plan *plan = worker->rehearsal->plan;
    const struct catalog_entry *own = catalog_at(plan->catalog, entry);
    const struct mender *mender = &worker->mender;
    struct value old_id = worker->outline.id;
    struct value new_id =
        mender->fate == FATE_CHANGED ? document_get(mender->result, SPAN("_id")) : old_id;
    if (!set_new_key(worker, &worker->before, old_id, failure) ||
        !set_new_key(worker, &worker->after, new_id, failure))
        return false;
    struct holder holder = {
        .collection = own->namesake,
        .flags = HOLDER_IS_TARGET,
        .before = worker->before.spelling,
        .after = worker->after.spelling,
        .entry = entry,
        .position = twins_position(plan, entry, document->place),
    };
    if (mender->fate >= FATE_MERGED) {
        enum id_shape to = new_shape(worker);
        holder.after = id_shape_is_foreign(to) ? SPELLING_FOREIGN
                       : to == SHAPE_HEX       ? SPAN("\1")
                                               : SPAN("\0");
        holder.flags |= HOLDER_IS_LOSER | (mender->fate == FATE_SET_ASIDE ? HOLDER_IS_ASIDE : 0);
        return add_holder(worker, &holder, worker->before.key, failure);
    }

    uint32_t id_place = plan->collections[own->namesake].id_place;
    if (!value_identical(old_id, new_id)) {
        worker->collections[own->namesake].new_ids++;
        if (!id_key_is_of_id(worker->before.key) &&
            plan->rules->collections[own->namesake].is_declared_target &&
            !rehearser_object(worker, REFUSAL_COMPOUND_TARGET, id_place, old_id, failure))
            return false;
    }
    bool may_be_twin = mend_place_at(plan, id_place)->stay == STAY_NEVER;
    if (may_be_twin && span_equal(worker->before.key, worker->after.key)) {
        holder.flags |= HOLDER_MAY_BE_TWIN;
        return add_holder(worker, &holder, worker->before.key, failure);
    }
    if (id_key_is_of_id(worker->before.key) &&
        !add_holder(worker, &holder, worker->before.key, failure))
        return false;
    holder.flags = HOLDER_MAY_BE_TWIN;
    return !may_be_twin || add_holder(worker, &holder, worker->after.key, failure);
}

/* ---- A document */

static size_t count_repeated_names(struct names *seen, struct value container, bool *has_failed)
{
    size_t count = 0;
    struct cursor field;
    for (cursor_start(&field, container.bytes); cursor_next(&field);) {
        size_t known = names_count(seen);
        if (container.type == BSON_TYPE_DOCUMENT) {
            size_t number = names_add(seen, (size_t)(uintptr_t)container.bytes.data, field.name);
            *has_failed |= number == NO_NAME;
            count += number < known;
        }
        if (value_is_container(field.value))
            count += count_repeated_names(seen, field.value, has_failed);
    }
    return count;
}

static bool check_result(struct rehearser *worker, uint32_t id_place, struct failure *failure)
{
    struct span before = worker->outline.document;
    struct span after = worker->mender.result;
    if (after.length > MAX_DOCUMENT_SIZE)
        return rehearser_object(worker, REFUSAL_TOO_LARGE, id_place, worker->outline.id, failure);
    if (!worker->mender.has_new_keys)
        return true;
    struct names seen = {0};
    bool has_failed = false;
    size_t repeated = count_repeated_names(&seen, document_value(after), &has_failed);
    bool collides =
        repeated > 0 && repeated > count_repeated_names(&seen, document_value(before), &has_failed);
    names_free(&seen);
    if (has_failed)
        return failure_memory(failure);
    return !collides ||
           rehearser_object(worker, REFUSAL_KEYS_COLLIDE, id_place, worker->outline.id, failure);
}

static bool take_document(struct rehearser *worker, size_t entry, const struct document *document,
                          struct failure *failure)
{
    const struct mend_plan *plan = worker->rehearsal->plan;
    size_t collection = catalog_at(plan->catalog, entry)->namesake;
    struct mend_collection *counts = &worker->collections[collection];
    counts->documents++;
    counts->bytes_before += document->bson.length;
    if (plan->collections[collection].stay == STAY_INTERNAL) {
        counts->bytes_after += document->bson.length;
        return !worker->outline.id.type || add_earlier_loser(worker, entry, failure);
    }

    worker->has_odd_forms = false;
    if (!mender_apply(&worker->mender, plan, entry, document, &worker->outline, failure))
        return false;
    enum mend_fate fate = worker->mender.fate;
    counts->changed += fate == FATE_CHANGED;
    counts->merged += fate == FATE_MERGED;
    counts->set_aside += fate == FATE_SET_ASIDE;
    counts->bytes_after += fate <= FATE_CHANGED ? worker->mender.result.length : 0;
    if (fate == FATE_CHANGED &&
        !check_result(worker, plan->collections[collection].id_place, failure))
        return false;
    return !worker->outline.id.type || add_holders(worker, entry, document, failure);
}

bool records_take_batch(void *rehearsal, struct task *task, struct failure *failure)
{
    struct rehearser *worker = &((struct rehearsal *)rehearsal)->workers[task->worker];
    if (!rehearser_start(worker, failure))
        return false;
    worker->mender.on_value = take_value;
    worker->mender.context = worker;
    struct document document;
    enum step step;
    while ((step = batch_next(task->batch, &document, &worker->outline, failure)) == STEP_OK) {
        if (!take_document(worker, task->collection, &document, failure))
            return false;
    }
    return step == STEP_END;
}
