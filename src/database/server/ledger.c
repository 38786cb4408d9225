#include "database/server/ledger.h"

#include "document/key.h"
#include "document/path.h"

static struct span key_of(struct ledger *ledger, struct span document)
{
    ledger->key.length = 0;
    key_append(&ledger->key, ledger_id_of(document));
    ledger->failed |= ledger->key.failed;
    return buffer_span(&ledger->key);
}

/* NULL if it is not watched. */
static struct ledger_id *find_id(struct ledger *ledger, size_t collection, struct span document)
{
    size_t number = names_find(&ledger->keys, collection, key_of(ledger, document));
    return number == NO_NAME || ledger->failed ? NULL : ledger_id_at(ledger, number);
}

static void watch_id(struct ledger *ledger, size_t collection, struct span document)
{
    if (document.length == 0)
        return;
    size_t number = names_add(&ledger->keys, collection, key_of(ledger, document));
    struct ledger_id id = {collection, ledger_id_of(document), LEDGER_NONE};
    if (number == ledger_id_count(ledger))
        buffer_add(&ledger->ids, &id, sizeof id);
    ledger->failed |= number == NO_NAME || ledger->ids.failed;
}

void ledger_watch(struct ledger *ledger, size_t collection, const struct swap *swap)
{
    watch_id(ledger, collection, swap->before);
    watch_id(ledger, collection, swap->after);
}

/* Returns its number, or LEDGER_NONE if its _id is not watched. */
static size_t add_document(struct ledger *ledger, size_t collection, struct span bytes,
                           bool was_there)
{
    struct ledger_id *id = find_id(ledger, collection, bytes);
    if (!id)
        return LEDGER_NONE;
    struct ledger_document document = {bytes, id->first, was_there, true};
    buffer_add(&ledger->documents, &document, sizeof document);
    ledger->failed |= ledger->documents.failed;
    if (ledger->failed)
        return LEDGER_NONE;
    id->first = BUFFER_COUNT(ledger->documents, struct ledger_document) - 1;
    return id->first;
}

/* A collation also finds _ids that were not asked for. Those are left out. */
void ledger_enter(struct ledger *ledger, size_t collection, struct span document)
{
    add_document(ledger, collection, document, true);
}

static size_t skip_absent(const struct ledger *ledger, size_t number)
{
    while (number != LEDGER_NONE && !ledger_document_at(ledger, number)->is_there)
        number = ledger_document_at(ledger, number)->next;
    return number;
}

/* These two go through the documents that now have the _id of `like`. */
static size_t first_holder(struct ledger *ledger, size_t collection, struct span like)
{
    const struct ledger_id *id = find_id(ledger, collection, like);
    return id ? skip_absent(ledger, id->first) : LEDGER_NONE;
}

static size_t next_holder(const struct ledger *ledger, size_t number)
{
    return skip_absent(ledger, ledger_document_at(ledger, number)->next);
}

static size_t find_same(struct ledger *ledger, size_t collection, struct span document)
{
    size_t number = first_holder(ledger, collection, document);
    while (number != LEDGER_NONE &&
           !span_equal(ledger_document_at(ledger, number)->bytes, document))
        number = next_holder(ledger, number);
    return number;
}

bool ledger_holds(struct ledger *ledger, size_t collection, struct span document)
{
    return find_same(ledger, collection, document) != LEDGER_NONE;
}

bool ledger_shares_shard(struct span shard_key, struct span first, struct span second)
{
    if (shard_key.length == 0)
        return true;
    struct cursor field;
    for (cursor_start(&field, shard_key); cursor_next(&field);) {
        if (!value_identical(path_get(first, field.name), path_get(second, field.name)))
            return false;
    }
    return true;
}

/* The document that is where `like` would be, or LEDGER_NONE. */
static size_t find_rival(struct ledger *ledger, struct ledger_place place, struct span like)
{
    size_t number = first_holder(ledger, place.collection, like);
    while (number != LEDGER_NONE &&
           !ledger_shares_shard(place.shard_key, ledger_document_at(ledger, number)->bytes, like))
        number = next_holder(ledger, number);
    return number;
}

/* A new _id must be free on every shard. But a document that only comes back, or stays, may have a
 * twin on another shard, as it had before. */
static bool is_blocked(struct ledger *ledger, const struct swap *swap, struct ledger_place place)
{
    if (swap->before.length == 0)
        return find_rival(ledger, place, swap->after) != LEDGER_NONE;
    if (value_identical(ledger_id_of(swap->before), ledger_id_of(swap->after)))
        return false;
    return first_holder(ledger, place.collection, swap->after) != LEDGER_NONE;
}

/* The documents that came or went, so that half an exchange can be taken back. */
struct trail {
    size_t documents[2 * EXCHANGE_MAX_SWAPS];
    size_t count;
};

static enum swap_outcome play_swap(struct ledger *ledger, const struct swap *swap,
                                   struct ledger_place place, struct trail *trail)
{
    if (swap->before.length > 0) {
        size_t old = find_same(ledger, place.collection, swap->before);
        if (old == LEDGER_NONE)
            return SWAP_STALE;
        ledger_document_at(ledger, old)->is_there = false;
        trail->documents[trail->count++] = old;
    }
    if (swap->after.length == 0)
        return SWAP_DONE;
    if (is_blocked(ledger, swap, place))
        return SWAP_BLOCKED;
    size_t added = add_document(ledger, place.collection, swap->after, false);
    if (added == LEDGER_NONE)
        return SWAP_PENDING;
    trail->documents[trail->count++] = added;
    return SWAP_DONE;
}

static bool is_written_by(const struct exchange *exchange, const struct ledger_place *places,
                          size_t collection, struct span document)
{
    for (size_t i = 0; i < exchange->swap_count; i++) {
        if (places[i].collection == collection && span_equal(exchange->swaps[i].after, document))
            return true;
    }
    return false;
}

static bool is_as_after(struct ledger *ledger, const struct exchange *exchange,
                        const struct ledger_place *places)
{
    for (size_t i = 0; i < exchange->swap_count; i++) {
        const struct swap *swap = &exchange->swaps[i];
        size_t collection = places[i].collection;
        if (swap->after.length > 0 && !ledger_holds(ledger, collection, swap->after))
            return false;
        if (swap->before.length == 0)
            continue;
        const struct ledger_document *rival =
            ledger_document_at(ledger, find_rival(ledger, places[i], swap->before));
        if (rival && !is_written_by(exchange, places, collection, rival->bytes))
            return false;
    }
    return true;
}

enum swap_outcome ledger_play(struct ledger *ledger, const struct exchange *exchange,
                              const struct ledger_place *places)
{
    if (is_as_after(ledger, exchange, places))
        return SWAP_WAS_DONE;
    struct trail trail = {0};
    enum swap_outcome outcome = SWAP_DONE;
    for (size_t i = 0; outcome == SWAP_DONE && i < exchange->swap_count; i++)
        outcome = play_swap(ledger, &exchange->swaps[i], places[i], &trail);
    for (size_t i = 0; outcome != SWAP_DONE && i < trail.count; i++) {
        struct ledger_document *document = ledger_document_at(ledger, trail.documents[i]);
        document->is_there = !document->is_there;
    }
    return outcome;
}

bool ledger_agrees(struct ledger *ledger, size_t collection, struct span documents)
{
    size_t unseen = 0;
    for (size_t i = 0; i < ledger_id_count(ledger); i++) {
        const struct ledger_id *id = ledger_id_at(ledger, i);
        if (id->collection != collection)
            continue;
        for (size_t n = skip_absent(ledger, id->first); n != LEDGER_NONE;
             n = next_holder(ledger, n))
            unseen++;
    }
    while (documents.length > 0) {
        struct span document = document_take(&documents);
        if (!find_id(ledger, collection, document))
            continue;
        if (unseen == 0 || !ledger_holds(ledger, collection, document))
            return false;
        unseen--;
    }
    return unseen == 0;
}

void ledger_free(struct ledger *ledger)
{
    names_free(&ledger->keys);
    buffer_free(&ledger->ids);
    buffer_free(&ledger->documents);
    buffer_free(&ledger->key);
}
