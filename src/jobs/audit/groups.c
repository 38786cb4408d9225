/* Duplicates and twins. The holders of one key come by row, and within a row by spelling, with the
 * plain one first. Holders with one spelling are duplicates. If a row has more than one spelling,
 * all its holders but the plain ones are twins. */
#include "document/builder.h"
#include "jobs/audit/run.h"
#include "jobs/record.h"

#define MAX_PLACES 10 /* of one example */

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

static void count_duplicate(const struct visit *visit, struct finding *finding)
{
    struct audit_worker *worker = visit->worker;
    struct holder first = first_holder(visit, &worker->copies);
    size_t limit = audit_duplicate_limit(visit->run, first.row);
    finding->count++;
    rank_duplicate(visit, &first);
    if (!examples_wants(&finding->examples, limit, buffer_span(&worker->rank)))
        return;
    for (struct span records = buffer_span(&worker->copies.records); records.length > 0;) {
        struct holder holder = take_holder(visit, &records);
        audit_add_place(visit->run, worker, &holder);
    }
    offer(visit, finding, limit, &first);
}

static void count_twins(const struct visit *visit, struct finding *finding,
                        const struct copies *twins, const struct copies *others)
{
    struct audit_worker *worker = visit->worker;
    struct holder other = first_holder(visit, others);
    finding->count += twins->count;
    struct span records = buffer_span(&twins->records);
    for (int index = 0; index < FEW_EXAMPLES && records.length > 0; index++) {
        struct holder twin = take_holder(visit, &records);
        worker->rank.length = 0;
        buffer_add_span(&worker->rank, visit->key);
        buffer_add_span(&worker->rank, twin.spelling);
        buffer_add_byte(&worker->rank, index);
        if (!examples_wants(&finding->examples, FEW_EXAMPLES, buffer_span(&worker->rank)))
            return;
        audit_add_place(visit->run, worker, &twin);
        if (!audit_row_is_live(visit->run, twin.row))
            audit_add_place(visit->run, worker, &other);
        offer(visit, finding, FEW_EXAMPLES, &twin);
    }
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
    if (copies->count > 1)
        count_duplicate(visit, &findings->found[DUPLICATES]);
    if (copies->differ)
        count_duplicate(visit, &findings->found[CONFLICTING_DUPLICATES]);
    if (first->count == 0)
        return true;

    count_twins(visit, &findings->found[STRING_TWINS], copies, first);
    if (!visit->has_twins && *first_holder(visit, first).spelling.data != SPELLING_PLAIN)
        count_twins(visit, &findings->found[STRING_TWINS], first, copies);
    visit->has_twins = true;
    return true;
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
    if (copies->count++ < MAX_PLACES || is_first_to_differ) {
        record_add_number(&copies->records, record.length, LENGTH_SIZE);
        buffer_add_span(&copies->records, record);
    }
    return buffer_check(&copies->records, failure);
}

/* The other records are there for references, and so are the _ids of a time series. */
static bool must_be_unique(const struct audit_run *run, struct span record)
{
    if (*record.data != GROUP_LEADER)
        return false;
    size_t collection = record_take_number(&record, 1 + RECORD_COLLECTION_SIZE);
    return run->rows[collection] != NO_ROW &&
           catalog_at(run->job->catalog, collection)->collection->kind != COLLECTION_TIME_SERIES;
}

bool audit_take_group(void *context, size_t worker, struct group *group, struct failure *failure)
{
    const struct audit_run *run = context;
    struct refs_search *search = run->search;
    if (group->is_single)
        return !search || refs_search_take_group(search, worker, group, failure);

    struct visit visit = {run, &run->workers[worker], group->key, false};
    struct span record;
    enum step step;
    while ((step = group_next(group, &record, failure)) == STEP_OK) {
        if (must_be_unique(run, record) && !add_holder(&visit, record, failure))
            return false;
        if (search && !refs_search_take_record(search, worker, group->key, record, failure))
            return false;
    }
    if (step == STEP_FAILED || !end_spelling(&visit, true, failure))
        return false;
    return !search || refs_search_end_group(search, worker, group->key, failure);
}
