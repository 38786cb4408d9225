/* The scan makes records for a sweep, and the sweep picks the documents to list. A hash table then
 * leads from a fingerprint to its first key, which starts two lists: the keys that have that
 * fingerprint, and the values. Each of those knows the first key, so a search needs no table. */
#include "graph/edges.h"

#include "database/live.h"
#include "exec/record_codec.h"

#define PREFETCH_DISTANCE 16
#define NO_KEY_PATH (JOIN_TAG_LIMIT - 1)

struct edge_worker {
    WORKER_STATE struct link_reader reader;
    struct buffer text;

    /* A block for the sweep. A document's record holds its hash and its mark. With stored values,
     * the payload has one for each document and for each value. */
    ARRAY(struct join_record) records;
    struct buffer payload;

    /* What is listed of one block, numbered from 0. */
    ARRAY(struct edge_document) documents;
    ARRAY(struct edge_key) keys;
    ARRAY(struct edge_value) values;
    struct buffer stored;
};

void edges_start(struct edges *edges, size_t memory)
{
    pthread_mutex_init(&edges->lock, NULL);
    edges->workers = worker_states(edges->job, sizeof *edges->workers);
    edges->paths = links_find_paths(edges->links, edges->wanted_rules);
    for (size_t i = 0; i < edges->job->workspace.threads; i++)
        edges->workers[i].reader.paths = edges->paths;
    sweep_start(&edges->sweep, edges->job, &edges->filter, memory);
    big_array_start(&edges->documents, memory / 16 * 3);
    big_array_start(&edges->keys, memory / 16 * 4);
    big_array_start(&edges->values, memory / 16 * 7);
    big_array_start(&edges->stored, memory / 16);
    big_array_start(&edges->slots, memory / 16);
}

/* ---- The scan */

/* A document is found by its _id. One that has no key gets this in its place. */
static struct join_key key_of_hash(uint64_t hash, uint32_t mark)
{
    return (struct join_key){{(uint32_t)hash, (uint32_t)(hash >> 32), mark}};
}

static struct edge_value value_of_link(const struct edges *edges, const struct link *link)
{
    size_t rule = (size_t)(link->rule - edges->links->rules.list.items);
    return (struct edge_value){
        link->print.key,          (uint32_t)link->named,        NO_EDGE,
        .rule = rule & 0xfffffff, .kind = link->print.kind & 7, .is_like_key = link->is_like_key};
}

static bool add_keys(struct edges *edges, struct edge_worker *worker, struct task *task,
                     struct first_mark first, struct failure *failure)
{
    if (!link_reader_read(&worker->reader, edges->links, task, failure))
        return false;
    uint64_t hash = atomic_hash(task->outline.document);
    array_push(&worker->records,
               (struct join_record){key_of_hash(hash, first.mark), SWEEP_DOCUMENT});
    if (edges->stores_values)
        record_add_value(&worker->payload, task->outline.id);
    size_t first_key = worker->records.count;
    FOR_EACH (key, &worker->reader.keys)
        array_push(&worker->records, (struct join_record){key->print.key, SWEEP_KEY | key->path});
    if (worker->reader.keys.count == 0)
        array_push(&worker->records,
                   (struct join_record){key_of_hash(hash, 0), SWEEP_KEY | NO_KEY_PATH});
    if (first.is_start)
        bloom_add(&edges->filter, &worker->records.items[first_key],
                  worker->records.count - first_key);
    return true;
}

static bool take_document(void *context, struct task *task, struct failure *failure)
{
    struct edges *edges = context;
    struct edge_worker *worker = &edges->workers[task->worker];
    struct first_mark first = {0};
    if (!edges->mark(edges->context, task, &first, failure) ||
        !add_keys(edges, worker, task, first, failure))
        return false;
    FOR_EACH (link, &worker->reader.values) {
        if (!link->rule || !edges->wanted_rules[link->rule - edges->links->rules.list.items])
            continue;
        array_push(&worker->records, (struct join_record){link->print.key, link->tag});
        if (edges->stores_values)
            record_add_value(&worker->payload,
                             link_key_value(link, task->outline.document, &worker->text));
    }
    return true;
}

/* It lasts until the worker adds a record. */
static struct join_block take_block(struct edge_worker *worker)
{
    struct join_block block = {worker->records.items, worker->records.count,
                               buffer_span(&worker->payload), NULL};
    worker->records.count = worker->payload.length = 0;
    return block;
}

static bool end_batch(void *context, struct task *task, struct failure *failure)
{
    struct edges *edges = context;
    return sweep_add(&edges->sweep, catalog_at(edges->job->catalog, task->collection)->namesake,
                     take_block(&edges->workers[task->worker]), failure);
}

bool edges_scan(struct edges *edges, const bool *wanted, struct failure *failure)
{
    struct scan_spec scan = {
        .wanted = wanted,
        .skips_unwanted_sources = true,
        .skims = true,
        .on_document = take_document,
        .on_batch = end_batch,
        .context = edges,
    };
    if (!scan_documents(edges->job, &scan, failure))
        return false;
    const struct tags *tags = &edges->links->schema.tags;
    for (uint32_t tag = 0; tag < tags->list.count; tag++) {
        struct link link = tags->list.items[tag].role == TAG_VALUE ? link_of_tag(edges->links, tag)
                                                                   : (struct link){0};
        array_push(&edges->tags, link.rule ? value_of_link(edges, &link) : (struct edge_value){0});
    }
    return true;
}

struct edge_search {
    const struct edges *edges;
    const bool *leads_down;
    bool goes_up;
};

static void flag_next(const void *context, size_t collection, bool *flags)
{
    const struct edge_search *search = context;
    const struct links *links = search->edges->links;
    for (size_t i = 0; i < links->rules.list.count; i++) {
        const struct rule *rule = &links->rules.list.items[i];
        bool leads_up =
            search->goes_up && search->edges->wanted_rules[i] && rule->collection == collection;
        FOR_EACH (target, &rule->targets) {
            flags[rule->collection] |= search->leads_down[i] && *target == collection;
            flags[*target] |= leads_up;
        }
    }
    const struct graph_collection *collections = links->graph->collections;
    for (size_t i = 0;
         collections[collection].shares_ids && i < catalog_count(links->schema.catalog); i++)
        flags[i] |= collections[i].shares_ids && i != collection;
}

bool edges_spread(struct edges *edges, const bool *leads_down, bool goes_up,
                  struct failure *failure)
{
    bool *of_tag = xcalloc(edges->tags.count, sizeof *of_tag);
    bool *of_collection = xcalloc(catalog_count(edges->job->catalog), sizeof *of_collection);
    const struct rules *rules = &edges->links->rules;
    for (size_t i = 0; rules->list.count > 0 && i < edges->tags.count; i++)
        of_tag[i] = leads_down[edges->tags.items[i].rule];
    for (size_t i = 0; i < rules->list.count; i++)
        of_collection[rules->list.items[i].collection] |= leads_down[i];
    struct edge_search search = {edges, leads_down, goes_up};
    bool is_done = sweep_spread(
        &edges->sweep,
        (struct sweep_directions){of_tag, of_collection, goes_up, flag_next, &search}, failure);
    free(of_tag);
    free(of_collection);
    return is_done;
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

static void list_record(const struct edges *edges, struct edge_worker *worker, size_t collection,
                        const struct join_record *record)
{
    const uint32_t *words = record->key.words;
    uint32_t document = (uint32_t)worker->documents.count - 1;
    uint32_t stored = (uint32_t)worker->stored.length;
    if (record->label & SWEEP_DOCUMENT) {
        array_push(&worker->documents,
                   (struct edge_document){(uint64_t)words[1] << 32 | words[0], (uint32_t)collection,
                                          (uint32_t)worker->keys.count,
                                          (uint32_t)worker->values.count, stored, words[2]});
    } else if (record->label & SWEEP_KEY) {
        array_push(&worker->keys,
                   (struct edge_key){record->key, join_tag(record), .document = document});
    } else {
        struct edge_value value = edges->tags.items[record->label];
        value.key = record->key;
        value.document = document;
        value.stored = stored;
        array_push(&worker->values, value);
    }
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

static bool list_block(void *context, size_t number, size_t collection,
                       const struct join_block *block, const uint32_array *reached,
                       struct failure *failure)
{
    struct edges *edges = context;
    struct edge_worker *worker = &edges->workers[number];
    struct span payload = block->payload;
    size_t taken = 0; /* the records whose values are off the payload */
    FOR_EACH (start, reached) {
        for (size_t i = *start, end = sweep_document_end(block, *start); i < end; i++) {
            list_record(edges, worker, collection, &block->records[i]);
            for (; edges->stores_values && taken <= i; taken++) {
                if (block->records[taken].label & SWEEP_KEY)
                    continue;
                struct value value = record_take_value(&payload);
                if (taken == i)
                    record_add_value(&worker->stored, value);
            }
        }
    }
    pthread_mutex_lock(&edges->lock);
    bool is_added = append_records(edges, worker, failure);
    pthread_mutex_unlock(&edges->lock);
    worker->documents.count = worker->keys.count = worker->values.count = worker->stored.length = 0;
    return is_added;
}

bool edges_add_document(struct edges *edges, size_t collection, struct span document, uint32_t mark,
                        struct failure *failure)
{
    struct edge_worker *worker = edges->workers;
    struct task task = {.collection = collection};
    worker->text.length = 0;
    buffer_add_span(&worker->text, document);
    buffer_add_zeros(&worker->text, OUTLINE_PADDING);
    bool is_read =
        outline_draw(&task.outline, (struct span){worker->text.data, document.length}, failure) &&
        add_keys(edges, worker, &task, (struct first_mark){mark, true}, failure);
    outline_free(&task.outline);
    struct join_block block = take_block(worker);
    return is_read &&
           list_block(edges, 0, collection, &block, &(uint32_array){&(uint32_t){0}, 1, 1}, failure);
}

/* ---- The table */

/* A slot holds the number of a first key plus one, so that an empty slot is all zeros. */
static uint32_t *first_slot(const struct edges *edges, const struct join_key *key)
{
    return (uint32_t *)edges->slots.items + (join_hash(key) >> 32 & edges->slot_mask);
}

/* The key's slot, or the empty one that it would take. */
static uint32_t *find_slot(const struct edges *edges, const struct join_key *key)
{
    uint32_t *slots = edges->slots.items;
    uint32_t *slot = first_slot(edges, key);
    while (*slot && memcmp(&edges_key(edges, *slot - 1)->key, key, sizeof *key) != 0)
        slot = slots + ((size_t)(slot + 1 - slots) & edges->slot_mask);
    return slot;
}

/* A slot is fetched well before its turn, and the key in it somewhat later. */
ALWAYS_INLINE void fetch_ahead(const struct edges *edges, const struct join_key *near,
                               const struct join_key *far)
{
    uint32_t first = *first_slot(edges, near);
    __builtin_prefetch(edges_key(edges, first ? first - 1 : 0));
    __builtin_prefetch(first_slot(edges, far));
}

static void link_keys(struct edges *edges)
{
    struct edge_key *keys = edges->keys.items;
    for (uint32_t i = 0, count = (uint32_t)key_count(edges); i < count; i++) {
        if (count - i > 2 * PREFETCH_DISTANCE)
            fetch_ahead(edges, &keys[i + PREFETCH_DISTANCE].key,
                        &keys[i + 2 * PREFETCH_DISTANCE].key);
        uint32_t *slot = find_slot(edges, &keys[i].key);
        *slot = *slot ? *slot : i + 1;
        keys[i].first = *slot - 1;
        keys[i].first_value = keys[i].next = NO_EDGE;
        if (keys[i].first != i) {
            keys[i].next = keys[keys[i].first].next;
            keys[keys[i].first].next = i;
        }
    }
}

static void link_values(struct edges *edges)
{
    struct edge_key *keys = edges->keys.items;
    struct edge_value *values = edges->values.items;
    for (uint32_t i = 0, count = (uint32_t)value_count(edges); i < count; i++) {
        if (count - i > 2 * PREFETCH_DISTANCE)
            fetch_ahead(edges, &values[i + PREFETCH_DISTANCE].key,
                        &values[i + 2 * PREFETCH_DISTANCE].key);
        uint32_t first = values[i].first_key = *find_slot(edges, &values[i].key) - 1;
        if (first != NO_EDGE) {
            values[i].next = keys[first].first_value;
            keys[first].first_value = i;
        }
    }
}

static void free_workers(struct edges *edges)
{
    for (size_t i = 0; edges->workers && i < edges->job->workspace.threads; i++) {
        struct edge_worker *worker = &edges->workers[i];
        link_reader_free(&worker->reader);
        buffer_free(&worker->text);
        array_free(&worker->records);
        buffer_free(&worker->payload);
        array_free(&worker->documents);
        array_free(&worker->keys);
        array_free(&worker->values);
        buffer_free(&worker->stored);
    }
    free(edges->workers);
    free(edges->paths);
    edges->workers = NULL;
    edges->paths = NULL;
    sweep_free(&edges->sweep);
    array_free(&edges->tags);
}

void edges_free(struct edges *edges)
{
    free_workers(edges);
    bloom_free(&edges->filter);
    big_array_free(&edges->documents);
    big_array_free(&edges->keys);
    big_array_free(&edges->values);
    big_array_free(&edges->stored);
    big_array_free(&edges->slots);
}

bool edges_seal(struct edges *edges, struct failure *failure)
{
    bloom_shrink(&edges->filter);
    if (!sweep_visit(&edges->sweep, list_block, edges, failure))
        return false;
    free_workers(edges);
    struct edge_document end = {.first_key = (uint32_t)key_count(edges),
                                .first_value = (uint32_t)value_count(edges)};
    size_t slot_count = 1;
    while (slot_count <= 2 * key_count(edges))
        slot_count *= 2;
    edges->slot_mask = slot_count - 1;
    if (!big_array_add(&edges->documents, &end, sizeof end, failure) ||
        !big_array_add(&edges->slots, NULL, slot_count * sizeof(uint32_t), failure))
        return false;
    link_keys(edges);
    link_values(edges);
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
    return edges_cover(edges, key) ? *find_slot(edges, key) - 1 : NO_EDGE;
}

struct edge_value edges_value_of(const struct edges *edges, const struct link *link)
{
    struct edge_value value = value_of_link(edges, link);
    value.first_key = edges_find_key(edges, &value.key);
    return value;
}

uint32_t edges_find_document(const struct edges *edges, const struct link_reader *reader,
                             const struct task *task)
{
    size_t collection = catalog_at(edges->links->schema.catalog, task->collection)->namesake;
    struct join_key first =
        key_of_hash(reader->keys.count > 0 ? 0 : atomic_hash(task->outline.document), 0);
    FOR_EACH (key, &reader->keys) {
        if (key == reader->keys.items ||
            key->path == edges->links->schema.collections[collection].id_path)
            first = key->print.key;
    }
    uint32_t key = edges_find_key(edges, &first);
    uint64_t hash = key == NO_EDGE ? 0 : atomic_hash(task->outline.document);
    uint32_t latest = NO_EDGE;
    for (; key != NO_EDGE; key = edges_key(edges, key)->next) {
        uint32_t number = edges_key(edges, key)->document;
        const struct edge_document *document = edges_document(edges, number);
        if (document->hash == hash && document->collection == collection &&
            (latest == NO_EDGE || number > latest))
            latest = number;
    }
    return latest;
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
        cursor->key = cursor->value->first_key;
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
            next = edges_key(edges, key->first)->first_value;
        }
        cursor->value = edges_value(edges, next);
        if (refers_to(edges, cursor->value,
                      edges_key(edges, document->first_key + cursor->keys_taken - 1)))
            return cursor->value;
    }
}
