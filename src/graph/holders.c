/* Reads a group. Its holders come first, by collection, so each use can be looked up as it comes.
 */
#include "exec/record_codec.h"
#include "graph/state.h"

bool holders_add(const struct refs_search *search, struct refs_worker *worker, struct span record,
                 struct failure *failure)
{
    size_t entry = record_take_number(&record, 1 + RECORD_COLLECTION_SIZE);
    uint32_t collection = search->members[entry].collection;
    struct span spelling = id_key_take_spelling(&record);
    if (collection == NO_COLLECTION)
        return true;

    /* Duplicates come together, and there may be millions. */
    struct buffer *holders = &worker->holders;
    size_t start = holders->length;
    buffer_add(holders, &collection, sizeof collection);
    record_add_spelling(holders, spelling);
    size_t size = holders->length - start;
    if (start > 0 && start - worker->last_holder == size && !holders->failed &&
        memcmp(holders->data + worker->last_holder, holders->data + start, size) == 0)
        holders->length = start;
    else
        worker->last_holder = start;
    return buffer_check(holders, failure);
}

bool holders_find(struct refs_worker *worker, struct span spelling, struct failure *failure)
{
    worker->holding.length = 0;
    for (struct span rest = buffer_span(&worker->holders); rest.length > 0;) {
        uint32_t item;
        memcpy(&item, record_take_bytes(&rest, sizeof item).data, sizeof item);
        item = 2 * item + span_equal(id_key_take_spelling(&rest), spelling);
        buffer_add(&worker->holding, &item, sizeof item);
    }
    return buffer_check(&worker->holding, failure);
}

void holders_append_use(struct buffer *out, const struct use *use)
{
    struct shaped_id room;
    struct span rest = use->rest;
    struct value value = id_key_tells_value(use->key, use->spelling)
                             ? id_key_value(&room, use->key, use->spelling)
                             : record_take_value(&rest);
    buffer_add_span(out, rest);
    record_add_value(out, value);
}

void holders_append_rank(struct buffer *out, const struct use *use)
{
    buffer_add_span(out, use->key);
    buffer_add_span(out, use->spelling);
    buffer_add_span(out, use->rest);
}
