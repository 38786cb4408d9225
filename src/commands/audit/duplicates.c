/* The records of one key come by row, and within a row by spelling, with the plain one first.
 * Those with one spelling are duplicates. If a row has more than one spelling, all its records but
 * the plain ones are twins. */
#include "commands/audit/duplicates.h"

#include "commands/audit/list.h"
#include "exec/record_codec.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Of XXH3-128. Copies that differ pass for equal once in 2^96. */
#define DOCUMENT_HASH_SIZE 12

#define MAX_PLACES 10 /* of one example */

/* A duplicate in the list has more, unless its _id is huge. */
#define MAX_LISTED_PLACES 1000
#define MAX_LISTED_BYTES ((size_t)256 << 10)

/* A document, as its record tells of it. */
struct id_copy {
    struct audit_place place;
    struct span spelling;
    struct span hash;
    struct value value; /* missing if the key tells it */
};

/* The documents of one row that have one _id. */
struct id_copies {
    uint64_t count;
    bool differ;
    struct buffer records; /* of the first few, each after its length */
};

struct duplicates_worker {
    WORKER_STATE const struct audit_scope *scope;
    ARRAY(struct findings *) findings; /* for each row, or NULL where it has found nothing */
    struct finding_draft draft;

    struct span key;
    bool has_twins;         /* in the row in hand */
    struct id_copies first; /* those with the row's first spelling, once another has come */
    struct id_copies copies;
};

/* ---- Records. The order of their fields brings copies together, in the order of their places. */

void duplicates_encode(struct buffer *out, const struct audit_scope *scope,
                       const struct audit_place *place, const struct id_key *key,
                       const struct outline *outline)
{
    XXH128_hash_t hash = XXH3_128bits(outline->document.data, outline->document.length);
    buffer_add_byte(out, GROUP_BUILD_SIDE);
    record_add_number(out, place->row, RECORD_COLLECTION_SIZE);
    record_add_spelling(out, key->spelling);
    if (scope->as_one)
        record_add_number(out, place->collection, RECORD_COLLECTION_SIZE);
    record_add_number(out, place->position, RECORD_POSITION_SIZE);
    buffer_add(out, &hash, DOCUMENT_HASH_SIZE);
    if (!id_key_tells_value(key->key, key->spelling))
        record_add_value(out, outline->id);
    buffer_add_span(out, place->shard_key);
}

static struct id_copy decode(const struct duplicates_worker *worker, struct span record)
{
    const struct audit_scope *scope = worker->scope;
    struct id_copy copy = {.value = MISSING_VALUE};
    record = span_after(record, 1);
    copy.place.row = (uint32_t)record_take_number(&record, RECORD_COLLECTION_SIZE);
    copy.spelling = id_key_take_spelling(&record);
    copy.place.collection = scope->as_one ? record_take_number(&record, RECORD_COLLECTION_SIZE)
                                          : audit_row_at(scope, copy.place.row)->entries.items[0];
    copy.place.position = record_take_number(&record, RECORD_POSITION_SIZE);
    copy.hash = record_take_bytes(&record, DOCUMENT_HASH_SIZE);
    if (!id_key_tells_value(worker->key, copy.spelling))
        copy.value = record_take_value(&record);
    copy.place.shard_key = record;
    return copy;
}

static struct id_copy take_copy(const struct duplicates_worker *worker, struct span *records)
{
    size_t length = record_take_number(records, LENGTH_SIZE);
    return decode(worker, record_take_bytes(records, length));
}

static struct id_copy first_of(const struct duplicates_worker *worker,
                               const struct id_copies *copies)
{
    struct span records = buffer_span(&copies->records);
    return take_copy(worker, &records);
}

static struct value id_of(struct shaped_id *room, const struct duplicates_worker *worker,
                          const struct id_copy *copy)
{
    return copy->value.type ? copy->value : id_key_value(room, worker->key, copy->spelling);
}

static const struct audit_row *row_of(const struct duplicates_worker *worker,
                                      const struct id_copy *copy)
{
    return audit_row_at(worker->scope, copy->place.row);
}

static bool is_plain(const struct id_copy *copy)
{
    return *copy->spelling.data == SPELLING_PLAIN;
}

static void add_place(struct duplicates_worker *worker, const struct id_copy *copy)
{
    finding_draft_add_place(&worker->draft, worker->scope, &copy->place);
}

/* ---- Duplicates */

/* A live collection's duplicates are shown in _id order, and a file's with ObjectIds first. */
static void rank_duplicate(struct duplicates_worker *worker, const struct id_copy *copy,
                           struct value id)
{
    struct buffer *rank = &worker->draft.rank;
    rank->length = 0;
    if (row_of(worker, copy)->is_live) {
        key_append(rank, id);
        return;
    }
    bool is_objectid = id_key_is_of_id(worker->key) && is_plain(copy);
    buffer_add_byte(rank, !is_objectid);
    buffer_add_span(rank, worker->key);
}

static void add_all_places(struct duplicates_worker *worker)
{
    for (struct span records = buffer_span(&worker->copies.records); records.length > 0;) {
        struct id_copy copy = take_copy(worker, &records);
        add_place(worker, &copy);
    }
}

static bool count_duplicate(struct duplicates_worker *worker, struct findings *findings,
                            enum finding_kind kind, struct failure *failure)
{
    struct finding *finding = &findings->found[kind];
    struct id_copy first = first_of(worker, &worker->copies);
    struct shaped_id room;
    struct listed_finding listed = {.row = row_of(worker, &first),
                                    .kind = kind,
                                    .id = id_of(&room, worker, &first),
                                    .copies = worker->copies.count};
    size_t limit = audit_duplicate_limit(listed.row);
    finding->count++;
    rank_duplicate(worker, &first, listed.id);
    if (examples_wants(&finding->examples, limit, buffer_span(&worker->draft.rank))) {
        add_all_places(worker);
        finding_draft_as_example(&worker->draft, &finding->examples, limit, listed.id, SPAN(""));
    }
    if (!worker->scope->list)
        return true;
    add_all_places(worker);
    return audit_list(worker->scope, &worker->draft, &listed, failure);
}

/* ---- Twins */

static void rank_twin(struct duplicates_worker *worker, const struct id_copy *twin)
{
    worker->draft.rank.length = 0;
    buffer_add_span(&worker->draft.rank, worker->key);
    buffer_add_span(&worker->draft.rank, twin->spelling);
}

static bool list_if_twin(struct duplicates_worker *worker, const struct id_copy *copy,
                         struct failure *failure)
{
    if (!worker->scope->list || is_plain(copy))
        return true;
    struct shaped_id room;
    rank_twin(worker, copy);
    add_place(worker, copy);
    return audit_list_if_twin(worker->scope, &worker->draft, &copy->place,
                              id_of(&room, worker, copy), failure);
}

static bool count_twins(struct duplicates_worker *worker, struct finding *finding,
                        const struct id_copies *twins, const struct id_copies *partners,
                        struct failure *failure)
{
    struct finding_draft *draft = &worker->draft;
    struct id_copy partner = first_of(worker, partners);
    bool shows_partner = !row_of(worker, &partner)->is_live;
    finding->count += twins->count;
    struct span records = buffer_span(&twins->records);
    for (int index = 0; index < FEW_EXAMPLES && records.length > 0; index++) {
        struct id_copy twin = take_copy(worker, &records);
        struct shaped_id room;
        rank_twin(worker, &twin);
        buffer_add_byte(&draft->rank, index);
        if (!examples_wants(&finding->examples, FEW_EXAMPLES, buffer_span(&draft->rank)))
            break;
        add_place(worker, &twin);
        if (shows_partner)
            add_place(worker, &partner);
        finding_draft_as_example(draft, &finding->examples, FEW_EXAMPLES,
                                 id_of(&room, worker, &twin), SPAN(""));
    }
    if (!worker->scope->list)
        return true;
    struct id_copy twin = first_of(worker, twins);
    rank_twin(worker, &twin);
    if (shows_partner)
        add_place(worker, &partner);
    return audit_list_partner(worker->scope, draft, twin.place.row, failure);
}

/* ---- Groups */

static struct findings *findings_in(struct duplicates_worker *worker, size_t row)
{
    array_pad(&worker->findings, row + 1);
    if (!worker->findings.items[row])
        worker->findings.items[row] = xcalloc(1, sizeof(struct findings));
    return worker->findings.items[row];
}

static bool count_copies(struct duplicates_worker *worker, struct failure *failure)
{
    const struct id_copies *copies = &worker->copies;
    const struct id_copies *first = &worker->first;
    struct findings *findings = findings_in(worker, first_of(worker, copies).place.row);
    if (copies->count > 1 && !count_duplicate(worker, findings, DUPLICATES, failure))
        return false;
    if (copies->differ && !count_duplicate(worker, findings, CONFLICTING_DUPLICATES, failure))
        return false;
    if (first->count == 0)
        return true;

    struct finding *twins = &findings->found[STRING_TWINS];
    if (!count_twins(worker, twins, copies, first, failure))
        return false;
    struct id_copy earliest = first_of(worker, first);
    bool are_first_twins_too = !worker->has_twins && !is_plain(&earliest);
    worker->has_twins = true;
    return !are_first_twins_too || count_twins(worker, twins, first, copies, failure);
}

static bool end_spelling(struct duplicates_worker *worker, bool ends_row, struct failure *failure)
{
    struct id_copies *copies = &worker->copies;
    struct id_copies *first = &worker->first;
    if ((copies->count > 1 || first->count > 0) && !count_copies(worker, failure))
        return false;
    if (ends_row) {
        first->count = 0;
        worker->has_twins = false;
    } else if (first->count == 0) {
        struct id_copies spare = *first;
        *first = *copies;
        *copies = spare;
    }
    copies->count = copies->records.length = 0;
    copies->differ = false;
    return true;
}

static bool has_room(const struct audit_scope *scope, const struct id_copies *copies)
{
    return copies->count < MAX_PLACES || (scope->list && copies->count < MAX_LISTED_PLACES &&
                                          copies->records.length < MAX_LISTED_BYTES);
}

static bool take_record(struct duplicates_worker *worker, struct span record,
                        struct failure *failure)
{
    struct id_copies *copies = &worker->copies;
    struct id_copy copy = decode(worker, record);
    bool is_first_to_differ = false;
    if (copies->count > 0) {
        struct id_copy first = first_of(worker, copies);
        bool is_same_row = copy.place.row == first.place.row;
        if (is_same_row && span_equal(copy.spelling, first.spelling))
            is_first_to_differ = !copies->differ && !span_equal(copy.hash, first.hash);
        else if (!end_spelling(worker, !is_same_row, failure))
            return false;
    }
    copies->differ |= is_first_to_differ;
    if (has_room(worker->scope, copies) || is_first_to_differ) {
        record_add_number(&copies->records, record.length, LENGTH_SIZE);
        buffer_add_span(&copies->records, record);
    }
    copies->count++;
    return list_if_twin(worker, &copy, failure);
}

static bool take_group(void *workers, size_t number, struct group *group, struct failure *failure)
{
    if (group->is_single)
        return true;
    struct duplicates_worker *worker = (struct duplicates_worker *)workers + number;
    worker->key = group->key;
    struct span record;
    enum step step;
    while ((step = group_next(group, &record, failure)) == STEP_OK) {
        if (!take_record(worker, record, failure))
            return false;
    }
    return step == STEP_END && end_spelling(worker, true, failure);
}

static void finish_worker(struct duplicates_worker *worker)
{
    for (size_t number = 0; number < worker->findings.count; number++) {
        struct audit_row *row = audit_row_at(worker->scope, number);
        struct findings *own = worker->findings.items[number];
        if (own)
            findings_merge(&row->findings, own, audit_duplicate_limit(row));
        free(own);
    }
    array_free(&worker->findings);
    finding_draft_free(&worker->draft);
    buffer_free(&worker->first.records);
    buffer_free(&worker->copies.records);
}

bool duplicates_find(const struct audit_scope *scope, struct grouping *grouping,
                     struct failure *failure)
{
    size_t threads = scope->job->workspace.threads;
    struct duplicates_worker *workers = worker_states(scope->job, sizeof *workers);
    for (size_t i = 0; i < threads; i++)
        workers[i].scope = scope;
    bool ok = grouping_visit(grouping, take_group, workers, failure);
    for (size_t i = 0; i < threads; i++)
        finish_worker(&workers[i]);
    free(workers);
    return ok;
}
