/* A hash table leads from a fingerprint to two lists: the keys that have it, and the values. */
#include "graph/edges.h"

#include "database/live.h"
#include "exec/record_codec.h"

#define PREFETCH_DISTANCE 8

/* Both are numbers plus one, so that an empty slot is all zeros. */
struct edge_slot {
    uint32_t first_key;
    uint32_t first_value;
};

/* The records of one batch, numbered from 0. */
struct edge_worker {
    struct link_reader reader;
    ARRAY(struct edge_document) documents;
    ARRAY(struct edge_key) keys;
    ARRAY(struct edge_value) values;
    struct buffer stored;
    struct buffer text;
};

void edges_start(struct edges *edges, size_t memory)
{
    pthread_mutex_init(&edges->lock, NULL);
    big_array_start(&edges->documents, memory / 16 * 3);
    big_array_start(&edges->keys, memory / 16 * 3);
    big_array_start(&edges->values, memory / 16 * 6);
    big_array_start(&edges->stored, memory / 16);
    big_array_start(&edges->slots, memory / 16 * 3);
}

/* ---- Listing */

static size_t key_count(const struct edges *edges)
{
    return edges->keys.length / sizeof(struct edge_key);
}

static size_t value_count(const struct edges *edges)
{
    return edges->values.length / sizeof(struct edge_value);
}

/* A document is found by its _id. One that has no key gets this in its place. */
static struct join_key key_of_hash(uint64_t hash)
{
    return (struct join_key){{(uint32_t)hash, (uint32_t)(hash >> 32), 0}};
}

static uint32_t store(const struct edges *edges, struct edge_worker *worker, struct value value)
{
    uint32_t offset = (uint32_t)worker->stored.length;
    if (edges->stores_values)
        record_add_value(&worker->stored, value);
    return offset;
}

struct edge_value edges_value_of(const struct edges *edges, const struct link *link)
{
    size_t rule = (size_t)(link->rule - edges->links->rules.list.items);
    return (struct edge_value){
        link->print.key,          (uint32_t)link->named,        NO_EDGE,
        .rule = rule & 0xfffffff, .kind = link->print.kind & 7, .is_like_key = link->is_like_key};
}

static void add_keys(const struct edges *edges, struct edge_worker *worker, const struct task *task,
                     uint32_t mark)
{
    uint32_t number = (uint32_t)worker->documents.count;
    uint64_t hash = atomic_hash(task->outline.document);
    size_t collection = catalog_at(edges->links->schema.catalog, task->collection)->namesake;
    array_push(&worker->documents,
               (struct edge_document){hash, (uint32_t)collection, (uint32_t)worker->keys.count,
                                      (uint32_t)worker->values.count,
                                      store(edges, worker, task->outline.id), mark});
    link_reader_read(&worker->reader, edges->links, task);
    FOR_EACH (key, &worker->reader.keys)
        array_push(&worker->keys, (struct edge_key){key->print.key, key->path, .document = number});
    if (worker->reader.keys.count == 0)
        array_push(&worker->keys,
                   (struct edge_key){key_of_hash(hash), NO_PATH, .document = number});
}

static bool take_document(void *context, struct task *task, struct failure *failure)
{
    (void)failure;
    const struct edges *edges = context;
    struct edge_worker *worker = task->state;
    add_keys(edges, worker, task, edges->mark_of ? edges->mark_of(edges->context, task) : 0);
    FOR_EACH (link, &worker->reader.values) {
        if (!link->rule)
            continue;
        struct edge_value value = edges_value_of(edges, link);
        if (edges->wanted_rules && !edges->wanted_rules[value.rule])
            continue;
        value.document = (uint32_t)worker->documents.count - 1;
        if (edges->stores_values)
            value.stored =
                store(edges, worker, link_key_value(link, task->outline.document, &worker->text));
        array_push(&worker->values, value);
    }
    return true;
}

/* It needs the lock. */
static bool append_records(struct edges *edges, struct edge_worker *worker, struct failure *failure)
{
    if (key_count(edges) + worker->keys.count >= NO_EDGE ||
        value_count(edges) + worker->values.count >= NO_EDGE ||
        edges->stored.length + worker->stored.length >= UINT32_MAX)
        return failure_limit(failure,
                             "the keys or references to follow pass the limit of 4 billion, "
                             "or that of 4 GB for a change in place");
    FOR_EACH (document, &worker->documents) {
        document->first_key += (uint32_t)key_count(edges);
        document->first_value += (uint32_t)value_count(edges);
        document->stored_id += (uint32_t)edges->stored.length;
    }
    FOR_EACH (key, &worker->keys)
        key->document += edges->document_count;
    FOR_EACH (value, &worker->values) {
        value->document += edges->document_count;
        value->stored += (uint32_t)edges->stored.length;
    }
    edges->document_count += (uint32_t)worker->documents.count;
    return big_array_add(&edges->documents, worker->documents.items,
                         worker->documents.count * sizeof(struct edge_document), failure) &&
           big_array_add(&edges->keys, worker->keys.items,
                         worker->keys.count * sizeof(struct edge_key), failure) &&
           big_array_add(&edges->values, worker->values.items,
                         worker->values.count * sizeof(struct edge_value), failure) &&
           big_array_add(&edges->stored, worker->stored.data, worker->stored.length, failure);
}

static bool end_batch(void *context, struct task *task, struct failure *failure)
{
    struct edges *edges = context;
    struct edge_worker *worker = task->state;
    pthread_mutex_lock(&edges->lock);
    bool is_added = append_records(edges, worker, failure);
    pthread_mutex_unlock(&edges->lock);
    worker->documents.count = worker->keys.count = worker->values.count = worker->stored.length = 0;
    return is_added;
}

static void free_worker(void *context, void *state)
{
    (void)context;
    struct edge_worker *worker = state;
    link_reader_free(&worker->reader);
    array_free(&worker->documents);
    array_free(&worker->keys);
    array_free(&worker->values);
    buffer_free(&worker->stored);
    buffer_free(&worker->text);
}

bool edges_scan(struct edges *edges, const struct job *job, const bool *wanted,
                struct failure *failure)
{
    struct scan_spec scan = {
        .wanted = wanted,
        .skips_unwanted_sources = true,
        .on_document = take_document,
        .on_batch = end_batch,
        .state_size = sizeof(struct edge_worker),
        .finish = free_worker,
        .context = edges,
    };
    return scan_documents(job, &scan, failure);
}

bool edges_add_document(struct edges *edges, size_t collection, struct span document, uint32_t mark,
                        struct failure *failure)
{
    if (!edges->adder)
        edges->adder = xcalloc(1, sizeof *edges->adder);
    struct edge_worker *worker = edges->adder;
    struct task task = {.collection = collection, .state = worker};
    worker->text.length = 0;
    buffer_add_span(&worker->text, document);
    buffer_add_zeros(&worker->text, OUTLINE_PADDING);
    bool is_sound =
        outline_draw(&task.outline, (struct span){worker->text.data, document.length}, failure);
    if (is_sound)
        add_keys(edges, worker, &task, mark);
    outline_free(&task.outline);
    return is_sound && end_batch(edges, &task, failure);
}

/* ---- The table */

static struct edge_slot *first_slot(const struct edges *edges, const struct join_key *key)
{
    return (struct edge_slot *)edges->slots.items + (join_hash(key) >> 32 & edges->slot_mask);
}

/* The key's slot, or the empty one that it would take. */
static struct edge_slot *find_slot(const struct edges *edges, const struct join_key *key)
{
    struct edge_slot *slots = edges->slots.items;
    struct edge_slot *slot = first_slot(edges, key);
    while (slot->first_key &&
           memcmp(&edges_key(edges, slot->first_key - 1)->key, key, sizeof *key) != 0)
        slot = slots + ((size_t)(slot + 1 - slots) & edges->slot_mask);
    return slot;
}

/* The first key that a search would compare. */
static const struct edge_key *first_candidate(const struct edges *edges, const struct join_key *key)
{
    uint32_t first = first_slot(edges, key)->first_key;
    return (const struct edge_key *)edges->keys.items + (first ? first - 1 : 0);
}

static void link_records(struct edges *edges)
{
    struct edge_key *keys = edges->keys.items;
    for (uint32_t i = 0, count = (uint32_t)key_count(edges); i < count; i++) {
        if (count - i > 2 * PREFETCH_DISTANCE) {
            __builtin_prefetch(first_slot(edges, &keys[i + 2 * PREFETCH_DISTANCE].key));
            __builtin_prefetch(first_candidate(edges, &keys[i + PREFETCH_DISTANCE].key));
        }
        struct edge_slot *slot = find_slot(edges, &keys[i].key);
        keys[i].next = slot->first_key - 1;
        slot->first_key = i + 1;
    }
    struct edge_value *values = edges->values.items;
    for (uint32_t i = 0, count = (uint32_t)value_count(edges); i < count; i++) {
        if (count - i > 2 * PREFETCH_DISTANCE) {
            __builtin_prefetch(first_slot(edges, &values[i + 2 * PREFETCH_DISTANCE].key));
            __builtin_prefetch(first_candidate(edges, &values[i + PREFETCH_DISTANCE].key));
        }
        struct edge_slot *slot = find_slot(edges, &values[i].key);
        values[i].next = slot->first_value - 1;
        slot->first_value = slot->first_key ? i + 1 : 0;
    }
}

static void free_adder(struct edges *edges)
{
    if (edges->adder)
        free_worker(NULL, edges->adder);
    free(edges->adder);
    edges->adder = NULL;
}

void edges_free(struct edges *edges)
{
    free_adder(edges);
    big_array_free(&edges->documents);
    big_array_free(&edges->keys);
    big_array_free(&edges->values);
    big_array_free(&edges->stored);
    big_array_free(&edges->slots);
}

bool edges_seal(struct edges *edges, struct failure *failure)
{
    free_adder(edges);
    struct edge_document end = {.first_key = (uint32_t)key_count(edges),
                                .first_value = (uint32_t)value_count(edges)};
    size_t slot_count = 1;
    while (slot_count <= 2 * key_count(edges))
        slot_count *= 2;
    edges->slot_mask = slot_count - 1;
    if (!big_array_add(&edges->documents, &end, sizeof end, failure) ||
        !big_array_add(&edges->slots, NULL, slot_count * sizeof(struct edge_slot), failure))
        return false;
    link_records(edges);
    return true;
}

/* ---- Following */

struct value edges_stored(const struct edges *edges, uint32_t stored)
{
    if (!edges->stores_values)
        return MISSING_VALUE;
    struct span rest = span_after((struct span){edges->stored.items, edges->stored.length}, stored);
    return record_take_value(&rest);
}

uint32_t edges_find_key(const struct edges *edges, const struct join_key *key)
{
    return find_slot(edges, key)->first_key - 1;
}

uint32_t edges_find_document(const struct edges *edges, const struct link_reader *reader,
                             const struct task *task)
{
    uint64_t hash = atomic_hash(task->outline.document);
    size_t collection = catalog_at(edges->links->schema.catalog, task->collection)->namesake;
    struct join_key first = key_of_hash(hash);
    FOR_EACH (key, &reader->keys) {
        if (key == reader->keys.items ||
            key->path == edges->links->schema.collections[collection].id_path)
            first = key->print.key;
    }
    uint32_t found = NO_EDGE;
    for (uint32_t key = edges_find_key(edges, &first); key != NO_EDGE && found == NO_EDGE;
         key = edges_key(edges, key)->next) {
        const struct edge_document *document =
            edges_document(edges, edges_key(edges, key)->document);
        if (document->hash == hash && document->collection == collection)
            found = edges_key(edges, key)->document;
    }
    return found;
}

static bool refers_to(const struct edges *edges, const struct edge_value *value,
                      const struct edge_key *key)
{
    const struct rule *rule = edges_rule(edges, value);
    for (size_t i = 0; i < rule->keys.count; i++) {
        if (links_key_path(edges->links, rule, i) == key->path)
            return value->named == DBREF_NONE || value->named == rule->keys.items[i].collection;
    }
    return false;
}

uint32_t edges_next_target(const struct edges *edges, struct target_cursor *cursor)
{
    if (!cursor->has_started)
        cursor->key = edges_find_key(edges, &cursor->value->key);
    cursor->has_started = true;
    while (cursor->key != NO_EDGE) {
        const struct edge_key *key = edges_key(edges, cursor->key);
        cursor->key = key->next;
        if (refers_to(edges, cursor->value, key))
            return key->document;
    }
    return NO_EDGE;
}

const struct edge_value *edges_next_referrer(const struct edges *edges,
                                             struct referrer_cursor *cursor)
{
    const struct edge_document *document = edges_document(edges, cursor->document);
    for (;;) {
        uint32_t next = cursor->value ? cursor->value->next : NO_EDGE;
        while (next == NO_EDGE) {
            if (document->first_key + cursor->keys_taken == document[1].first_key)
                return cursor->value = NULL;
            const struct edge_key *key =
                edges_key(edges, document->first_key + cursor->keys_taken++);
            next = find_slot(edges, &key->key)->first_value - 1;
        }
        cursor->value = edges_value(edges, next);
        if (refers_to(edges, cursor->value,
                      edges_key(edges, document->first_key + cursor->keys_taken - 1)))
            return cursor->value;
    }
}
