/* Settles the documents of a collection that would get one _id. One of them is kept. Those that
 * differ from it only in the form of their ids are merged into it, and the others are set aside. */
#include "commands/mend/rehearsal.h"
#include "exec/record_codec.h"

void twins_append_key(struct buffer *out, size_t entry, uint64_t position, struct value id)
{
    record_add_number(out, entry, RECORD_COLLECTION_SIZE);
    record_add_number(out, position, RECORD_POSITION_SIZE);
    record_add_value(out, id);
}

uint64_t twins_position(const struct mend_plan *plan, size_t entry, struct place place)
{
    if (source_is_live(catalog_at(plan->catalog, entry)->source))
        return 0;
    return place.position << 1 | (place.unit == PLACE_LINE);
}

static bool fits(const struct holder *twin, enum twin_policy policy)
{
    bool is_plain = *twin->before.data == SPELLING_PLAIN;
    return policy == TWINS_REFUSE || is_plain == (policy == TWINS_KEEP_OBJECTID);
}

/* The one that needs no new _id is best, since it need not move. */
static bool is_better(const struct holder *a, const struct holder *b)
{
    bool a_stays = span_equal(a->before, a->after);
    if (a_stays != span_equal(b->before, b->after))
        return a_stays;
    int order = span_compare(a->before, b->before);
    if (order != 0)
        return order < 0;
    return a->entry != b->entry ? a->entry < b->entry : a->position < b->position;
}

static const struct holder *best_of(const struct holder *twins, size_t count)
{
    const struct holder *best = twins;
    for (size_t i = 1; i < count; i++)
        best = is_better(&twins[i], best) ? &twins[i] : best;
    return best;
}

/* NULL unless all that fit the policy say the same. */
static const struct holder *single_out(const struct holder *twins, size_t count,
                                       enum twin_policy policy)
{
    const struct holder *best = NULL;
    for (const struct holder *twin = twins; twin < twins + count; twin++) {
        if (!fits(twin, policy))
            continue;
        if (best && !span_equal(best->content, twin->content))
            return NULL;
        if (!best || is_better(twin, best))
            best = twin;
    }
    return best;
}

/* As copies on two shards cannot. */
static bool can_be_told_apart(const struct holder *a, const struct holder *b)
{
    return a->entry != b->entry || a->position != b->position || !span_equal(a->before, b->before);
}

static bool add_loser(struct rehearser *worker, const struct holder *twin, enum mend_fate fate,
                      struct failure *failure)
{
    worker->record.length = 0;
    twins_append_key(&worker->record, twin->entry, twin->position, twin->id);
    worker->collections[twin->collection].merged++; /* marks the collection; it is counted anew */
    worker->rehearsal->has_losers = true;
    return buffer_check(&worker->record, failure) &&
           table_add(worker->rehearsal->losers, buffer_span(&worker->record),
                     (struct span){&(char){(char)fate}, 1}, failure);
}

bool twins_settle(struct rehearser *worker, const struct holder *twins, size_t count,
                  struct failure *failure)
{
    const struct mend_plan *plan = worker->rehearsal->plan;
    uint32_t id_place = plan->collections[twins->collection].id_place;
    if (count > MEND_MAX_TWINS_IN_PLACE && plan->options->is_in_place &&
        source_is_live(catalog_at(plan->catalog, twins->entry)->source))
        return rehearser_object(worker, REFUSAL_TOO_MANY_TWINS, id_place, best_of(twins, count)->id,
                                failure);
    const struct holder *kept = single_out(twins, count, TWINS_REFUSE);
    if (!kept)
        kept = single_out(twins, count, plan->options->twins);
    for (size_t i = 0; kept && i < count; i++) {
        for (size_t j = 0; kept && j < i && twins[i].position == 0; j++)
            kept = can_be_told_apart(&twins[i], &twins[j]) ? kept : NULL;
    }
    if (!kept || !worker->rehearsal->losers)
        return rehearser_object(worker, REFUSAL_TWINS, id_place, best_of(twins, count)->id,
                                failure);
    for (const struct holder *twin = twins; twin < twins + count; twin++) {
        enum mend_fate fate =
            span_equal(twin->content, kept->content) ? FATE_MERGED : FATE_SET_ASIDE;
        if (twin != kept && !add_loser(worker, twin, fate, failure))
            return false;
    }
    return true;
}
