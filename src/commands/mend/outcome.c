/* Finds in each id's group what would match after the mend, and what would break or collide. */
#include "commands/mend/rehearsal.h"
#include "exec/record_codec.h"

/* Of one collection with one _id. A real database has two or three. */
#define MAX_TWINS 10000

struct visit {
    struct rehearser *worker;
    const struct mend_plan *plan;
    struct span key;
    const struct holder *holders;
    size_t holder_count;
};

static struct holder take_holder(struct span *record)
{
    struct holder holder = {.collection = record_take_number(record, 1 + RECORD_COLLECTION_SIZE)};
    holder.flags = (uint8_t)record_take_number(record, 1);
    holder.before = id_key_take_spelling(record);
    holder.after = id_key_take_spelling(record);
    if (holder.flags & HOLDER_MAY_BE_TWIN) {
        holder.entry = record_take_number(record, RECORD_COLLECTION_SIZE);
        holder.position = record_take_number(record, RECORD_POSITION_SIZE);
        holder.content = record_take_bytes(record, CONTENT_HASH_SIZE);
        holder.id = record_take_value(record);
    }
    return holder;
}

static struct use read_use(struct span record)
{
    struct use use;
    record = span_after(record, 1);
    use.place = (uint32_t)record_take_number(&record, sizeof use.place);
    use.dbref = (uint32_t)record_take_number(&record, sizeof use.dbref);
    use.stay = (uint8_t)record_take_number(&record, 1);
    use.flags = (uint8_t)record_take_number(&record, 1);
    use.before = id_key_take_spelling(&record);
    use.after = id_key_take_spelling(&record);
    return use;
}

static bool same(struct span a, struct span b)
{
    return *a.data == *b.data && (*a.data != SPELLING_OTHER || span_equal(a, b));
}

static size_t database_of(const struct visit *visit, size_t collection)
{
    return catalog_at(visit->plan->catalog, collection)->database;
}

static uint32_t id_place_of(const struct visit *visit, const struct holder *holder)
{
    return visit->plan->collections[holder->collection].id_place;
}

/* A loser counts as taking the new form, which its twin will have. */
static bool changes(const struct holder *holder)
{
    return holder->flags & HOLDER_IS_TARGET && !same(holder->before, holder->after);
}

/* Whether the _id stays for a reason that the user has not accepted. */
static bool is_held(const struct visit *visit, const struct holder *holder)
{
    return holder->flags & HOLDER_IS_TARGET &&
           mend_place_at(visit->plan, id_place_of(visit, holder))->stay > STAY_INTERNAL;
}

static bool object(const struct visit *visit, enum refusal_kind kind, uint32_t place,
                   struct failure *failure)
{
    struct value example = MISSING_VALUE;
    if (id_key_is_of_id(visit->key))
        example = (struct value){BSON_TYPE_OID, span_after(visit->key, 1)};
    return rehearser_object(visit->worker, kind, place, example, failure);
}

/* ---- Holders among themselves */

static bool check_shared_id(const struct visit *visit, const struct holder *held,
                            struct failure *failure)
{
    for (size_t i = 0; i < visit->holder_count; i++) {
        if (changes(&visit->holders[i]) && same(visit->holders[i].before, held->before))
            return object(visit, REFUSAL_HELD, id_place_of(visit, held), failure);
    }
    return true;
}

static bool check_set_aside(const struct visit *visit, const struct holder *loser,
                            struct failure *failure)
{
    for (const struct holder *other = visit->holders; other < visit->holders + visit->holder_count;
         other++) {
        if (other != loser && other->flags & HOLDER_IS_ASIDE &&
            other->collection == loser->collection && same(other->before, loser->before))
            return object(visit, REFUSAL_ASIDE_TAKEN, id_place_of(visit, loser), failure);
    }
    return true;
}

static int compare_twins(const void *left, const void *right)
{
    const struct holder *a = left;
    const struct holder *b = right;
    if (a->collection != b->collection)
        return a->collection < b->collection ? -1 : 1;
    int order = (a->flags & HOLDER_MAY_BE_TWIN) - (b->flags & HOLDER_MAY_BE_TWIN);
    return order ? order : span_compare(a->after, b->after);
}

static bool check_holders(const struct visit *visit, struct holder *holders,
                          struct failure *failure)
{
    size_t count = visit->holder_count;
    qsort(holders, count, sizeof *holders, compare_twins);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_twins(&holders[start], &holders[end]) == 0)
            end++;
        if (end - start > 1 && holders[start].flags & HOLDER_MAY_BE_TWIN &&
            !twins_settle(visit->worker, holders + start, end - start, failure))
            return false;
    }
    for (const struct holder *holder = holders; holder < holders + count; holder++) {
        if (is_held(visit, holder) && !check_shared_id(visit, holder, failure))
            return false;
        if (holder->flags & HOLDER_IS_ASIDE && holder->flags & HOLDER_IS_LOSER &&
            !check_set_aside(visit, holder, failure))
            return false;
    }
    return true;
}

/* ---- A use among the holders */

static bool points_at(const struct mend_place *place, const struct use *use,
                      const struct holder *holder)
{
    if (!place_is_reference(place) || !(holder->flags & HOLDER_IS_TARGET))
        return false;
    if (place->row->basis == BASIS_CONVENTION && use->dbref != (uint32_t)DBREF_NONE)
        return use->dbref == holder->collection;
    for (size_t i = 0; i < place->row->targets.count; i++) {
        if (place->row->targets.items[i] == holder->collection)
            return true;
    }
    return false;
}

static bool agree_before(const struct use *use, const struct holder *holder)
{
    return use->flags & USE_OF_KEY || same(use->before, holder->before);
}

static bool agree_after(const struct use *use, const struct holder *holder)
{
    if (use->flags & USE_OF_KEY)
        return same(use->after, SPELLING_FOREIGN) == same(holder->after, SPELLING_FOREIGN);
    return same(use->after, holder->after);
}

/* For a value and an _id that agree now and would not, though the one is no reference to the other.
 */
static bool check_parting(const struct visit *visit, const struct use *use,
                          const struct holder *holder, bool *has_objected, struct failure *failure)
{
    const struct mend_place *place = mend_place_at(visit->plan, use->place);
    bool is_abroad =
        database_of(visit, holder->collection) != database_of(visit, place->collection);
    bool use_stays = same(use->before, use->after);
    uint32_t held_at = NO_PLACE;
    if (use_stays && use->stay != STAY_KEPT && (use->stay > STAY_INTERNAL || is_abroad))
        held_at = use->place;
    else if (!use_stays && is_abroad && is_held(visit, holder))
        held_at = id_place_of(visit, holder);
    *has_objected = held_at != NO_PLACE;
    return held_at == NO_PLACE || object(visit, REFUSAL_HELD, held_at, failure);
}

static bool take_use(const struct visit *visit, const struct use *use, struct failure *failure)
{
    const struct mend_place *place = mend_place_at(visit->plan, use->place);
    const struct holder *end = visit->holders + visit->holder_count;
    bool matched = false;
    bool matches = false;
    for (const struct holder *holder = visit->holders; holder < end; holder++) {
        if (!points_at(place, use, holder))
            continue;
        matched |= agree_before(use, holder);
        matches |= !(holder->flags & HOLDER_IS_LOSER) && agree_after(use, holder);
    }
    struct place_outcome *outcome = &visit->worker->places[use->place];
    outcome->counts.matched_after += matches;
    if (matches)
        return true;
    if (matched)
        return use->stay == STAY_KEPT || object(visit, REFUSAL_BREAKS, use->place, failure);

    bool has_objected = false;
    for (const struct holder *holder = visit->holders; holder < end && !has_objected; holder++) {
        if (holder->flags & HOLDER_IS_TARGET && agree_before(use, holder) &&
            !agree_after(use, holder) && !check_parting(visit, use, holder, &has_objected, failure))
            return false;
    }
    return true;
}

/* ---- A group */

/* Gives the first use, if there is one. */
static enum step read_holders(struct visit *visit, struct group *group, struct span *record,
                              struct failure *failure)
{
    struct rehearser *worker = visit->worker;
    worker->holder_bytes.length = worker->holders.length = 0;
    size_t last_collection = NO_NAME;
    size_t count = 0;
    enum step step;
    while ((step = group_next(group, record, failure)) == STEP_OK &&
           *record->data == GROUP_BUILD_SIDE) {
        size_t collection = record_take_number(&(struct span){record->data, record->length},
                                               1 + RECORD_COLLECTION_SIZE);
        count = collection == last_collection ? count + 1 : 1;
        last_collection = collection;
        if (count > MAX_TWINS) {
            failure_set(failure, FAILURE_LIMIT,
                        "more documents have one _id than the limit of 10,000");
            return STEP_FAILED;
        }
        buffer_add_span(&worker->holder_bytes, *record);
    }
    for (struct span rest = buffer_span(&worker->holder_bytes);
         rest.length > 0 && !worker->holder_bytes.failed;) {
        struct holder holder = take_holder(&rest);
        buffer_add(&worker->holders, &holder, sizeof holder);
    }
    if (!buffer_check(&worker->holder_bytes, failure) || !buffer_check(&worker->holders, failure))
        return STEP_FAILED;
    visit->holders = BUFFER_ITEMS(worker->holders, struct holder);
    visit->holder_count = BUFFER_COUNT(worker->holders, struct holder);
    return step;
}

bool outcome_take_group(void *context, size_t worker_number, struct group *group,
                        struct failure *failure)
{
    struct rehearsal *rehearsal = context;
    struct rehearser *worker = &rehearsal->workers[worker_number];
    if (group->is_single)
        return true;
    if (!rehearser_start(worker, failure))
        return false;
    struct visit visit = {.worker = worker, .plan = rehearsal->plan, .key = group->key};
    struct span record;
    enum step step = read_holders(&visit, group, &record, failure);
    if (step == STEP_FAILED)
        return false;
    if (visit.holder_count == 0)
        return true;
    if (visit.holder_count > 1 &&
        !check_holders(&visit, BUFFER_ITEMS(worker->holders, struct holder), failure))
        return false;
    for (; step == STEP_OK; step = group_next(group, &record, failure)) {
        struct use use = read_use(record);
        if (!take_use(&visit, &use, failure))
            return false;
    }
    return step == STEP_END;
}
