/* Duplicates and twins. The holders of one key come by row, and within a row by spelling, with the
 * plain one first. Holders with one spelling are duplicates. If a row has more than one spelling,
 * all its holders but the plain ones are twins. */
#include "commands/audit/run.h"
#include "document/builder.h"
#include "exec/record_codec.h"

#define MAX_PLACES 10 /* of one example */

/* A duplicate in the list has more, unless its _id is huge. */
#define MAX_LISTED_PLACES 1000
#define MAX_LISTED_BYTES ((size_t)256 << 10)

struct visit {
    const struct audit_run *run;
    struct audit_worker *worker;
    struct span key;
    bool has_twins; /* in the row in hand */
};

static struct holder read_holder(const struct visit *visit, struct span record)
{
    struct holder holder = {.value = MISSING_VALUE};
    holder.collection = record_take_number(&record, 1 + RECORD_COLLECTION_SIZE);
    holder.row = visit->run->rows[holder.collection];
    holder.spelling = id_key_take_spelling(&record);
    if (visit->run->options->as_one)
        holder.collection = record_take_number(&record, RECORD_COLLECTION_SIZE);
    holder.position = record_take_number(&record, RECORD_POSITION_SIZE);
    holder.hash = record_take_bytes(&record, DOCUMENT_HASH_SIZE);
    if (!id_key_tells_value(visit->key, holder.spelling))
        holder.value = record_take_value(&record);
    holder.shard_key = record;
    return holder;
}

static struct holder take_holder(const struct visit *visit, struct span *records)
{
    size_t length = record_take_number(records, LENGTH_SIZE);
    return read_holder(visit, record_take_bytes(records, length));
}

static struct holder first_holder(const struct visit *visit, const struct copies *copies)
{
    struct span records = buffer_span(&copies->records);
    return take_holder(visit, &records);
}

static struct value id_of(struct shaped_id *room, const struct visit *visit,
                          const struct holder *holder)
{
    return holder->value.type ? holder->value : id_key_value(room, visit->key, holder->spelling);
}

static void offer(const struct visit *visit, struct finding *finding, size_t limit,
                  const struct holder *holder)
{
    struct shaped_id room;
    audit_offer(visit->worker, &finding->examples, limit, id_of(&room, visit, holder), SPAN(""));
}

/* A live collection's duplicates are shown in _id order, and a file's with ObjectIds first. */
static void rank_duplicate(const struct visit *visit, const struct holder *holder)
{
    struct buffer *rank = &visit->worker->rank;
    rank->length = 0;
    if (audit_row_is_live(visit->run, holder->row)) {
        struct shaped_id room;
        key_append(rank, id_of(&room, visit, holder));
        return;
    }
    buffer_add_byte(rank, !id_key_is_of_id(visit->key) || *holder->spelling.data);
    buffer_add_span(rank, visit->key);
}

static void add_places(const struct visit *visit, const struct copies *copies)
{
    for (struct span records = buffer_span(&copies->records); records.length > 0;) {
        struct holder holder = take_holder(visit, &records);
        audit_add_place(visit->run, visit->worker, &holder);
    }
}

static bool count_duplicate(const struct visit *visit, struct findings *findings,
                            enum finding_kind kind, struct failure *failure)
{
    struct audit_worker *worker = visit->worker;
    struct finding *finding = &findings->found[kind];
    struct holder first = first_holder(visit, &worker->copies);
    size_t limit = audit_duplicate_limit(visit->run, first.row);
    finding->count++;
    rank_duplicate(visit, &first);
    if (examples_wants(&finding->examples, limit, buffer_span(&worker->rank))) {
        add_places(visit, &worker->copies);
        offer(visit, finding, limit, &first);
    }
    if (!visit->run->list)
        return true;

    struct shaped_id room;
    struct listed_finding listed = {audit_row_at(visit->run, first.row),
                                    kind,
                                    id_of(&room, visit, &first),
                                    SPAN(""),
                                    worker->copies.count,
                                    SPAN("")};
    add_places(visit, &worker->copies);
    return audit_list(visit->run, worker, &listed, failure);
}

static void rank_twin(const struct visit *visit, const struct holder *twin)
{
    visit->worker->rank.length = 0;
    buffer_add_span(&visit->worker->rank, visit->key);
    buffer_add_span(&visit->worker->rank, twin->spelling);
}

static bool list_if_twin(const struct visit *visit, struct span record, struct failure *failure)
{
    struct holder holder = read_holder(visit, record);
    if (*holder.spelling.data == SPELLING_PLAIN)
        return true;
    struct shaped_id room;
    rank_twin(visit, &holder);
    audit_add_place(visit->run, visit->worker, &holder);
    return audit_list_if_twin(visit->run, visit->worker, &holder, id_of(&room, visit, &holder),
                              failure);
}

static bool list_partner(const struct visit *visit, const struct holder *twin,
                         const struct holder *other, struct failure *failure)
{
    rank_twin(visit, twin);
    if (!audit_row_is_live(visit->run, twin->row))
        audit_add_place(visit->run, visit->worker, other);
    return audit_list_partner(visit->run, visit->worker, twin->row, failure);
}

static bool count_twins(const struct visit *visit, struct finding *finding,
                        const struct copies *twins, const struct copies *others,
                        struct failure *failure)
{
    struct audit_worker *worker = visit->worker;
    struct holder other = first_holder(visit, others);
    finding->count += twins->count;
    struct span records = buffer_span(&twins->records);
    for (int index = 0; index < FEW_EXAMPLES && records.length > 0; index++) {
        struct holder twin = take_holder(visit, &records);
        rank_twin(visit, &twin);
        buffer_add_byte(&worker->rank, index);
        if (!examples_wants(&finding->examples, FEW_EXAMPLES, buffer_span(&worker->rank)))
            break;
        audit_add_place(visit->run, worker, &twin);
        if (!audit_row_is_live(visit->run, twin.row))
            audit_add_place(visit->run, worker, &other);
        offer(visit, finding, FEW_EXAMPLES, &twin);
    }
    struct holder first = first_holder(visit, twins);
    return !visit->run->list || list_partner(visit, &first, &other, failure);
}

static bool count_copies(struct visit *visit, struct failure *failure)
{
    struct audit_worker *worker = visit->worker;
    const struct copies *copies = &worker->copies;
    const struct copies *first = &worker->first_copies;
    struct findings *findings =
        audit_findings_for(visit->run, worker, first_holder(visit, copies).row);
    if (!findings)
        return failure_memory(failure);
    if (copies->count > 1 && !count_duplicate(visit, findings, DUPLICATES, failure))
        return false;
    if (copies->differ && !count_duplicate(visit, findings, CONFLICTING_DUPLICATES, failure))
        return false;
    if (first->count == 0)
        return true;

    struct finding *twins = &findings->found[STRING_TWINS];
    if (!count_twins(visit, twins, copies, first, failure))
        return false;
    if (visit->has_twins)
        return true;
    visit->has_twins = true;
    return *first_holder(visit, first).spelling.data == SPELLING_PLAIN ||
           count_twins(visit, twins, first, copies, failure);
}

static bool end_spelling(struct visit *visit, bool ends_row, struct failure *failure)
{
    struct copies *copies = &visit->worker->copies;
    struct copies *first = &visit->worker->first_copies;
    if ((copies->count > 1 || first->count > 0) && !count_copies(visit, failure))
        return false;
    if (ends_row) {
        first->count = 0;
        visit->has_twins = false;
    } else if (first->count == 0) {
        struct copies spare = *first;
        *first = *copies;
        *copies = spare;
    }
    copies->count = copies->records.length = 0;
    copies->differ = false;
    return true;
}

static bool has_room(const struct audit_run *run, const struct copies *copies)
{
    return copies->count < MAX_PLACES || (run->list && copies->count < MAX_LISTED_PLACES &&
                                          copies->records.length < MAX_LISTED_BYTES);
}

static bool add_holder(struct visit *visit, struct span record, struct failure *failure)
{
    struct copies *copies = &visit->worker->copies;
    bool is_first_to_differ = false;
    if (copies->count > 0) {
        struct holder first = first_holder(visit, copies);
        struct holder holder = read_holder(visit, record);
        if (holder.row == first.row && span_equal(holder.spelling, first.spelling))
            is_first_to_differ = !copies->differ && !span_equal(holder.hash, first.hash);
        else if (!end_spelling(visit, holder.row != first.row, failure))
            return false;
    }
    copies->differ |= is_first_to_differ;
    if (has_room(visit->run, copies) || is_first_to_differ) {
        record_add_number(&copies->records, record.length, LENGTH_SIZE);
        buffer_add_span(&copies->records, record);
    }
    copies->count++;
    if (visit->run->list && !list_if_twin(visit, record, failure))
        return false;
    return buffer_check(&copies->records, failure);
}

/* The other records are there for references, and so are the _ids of a time series. */
static bool must_be_unique(const struct audit_run *run, struct span record)
{
    if (*record.data != GROUP_BUILD_SIDE)
        return false;
    size_t collection = record_take_number(&record, 1 + RECORD_COLLECTION_SIZE);
    return run->rows[collection] != NO_ROW &&
           catalog_at(run->job->catalog, collection)->collection->kind != COLLECTION_TIME_SERIES;
}

bool audit_take_group(void *context, size_t worker, struct group *group, struct failure *failure)
{
    const struct audit_run *run = context;
    if (group->is_single)
        return true;

    struct visit visit = {run, &run->workers[worker], group->key, false};
    struct span record;
    enum step step;
    while ((step = group_next(group, &record, failure)) == STEP_OK) {
        if (must_be_unique(run, record) && !add_holder(&visit, record, failure))
            return false;
    }
    return step == STEP_END && end_spelling(&visit, true, failure);
}
