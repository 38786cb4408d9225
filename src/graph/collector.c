#include "graph/collector.h"

#include "document/builder.h"

/* Below this a join would spend its time on tiny partitions. It is within what every job may use
 * beside its budget. */
#define LEAST_JOIN_MEMORY ((size_t)16 << 20)

#define TAG_SIDES (TAG_BEFORE | TAG_AFTER)

/* What a worker has learnt of a path. */
struct path_facts {
    bool is_known;
    bool is_own_id;
    bool is_dbref_id;
    bool takes_any_kind;               /* a rule gives it a target */
    uint32_t id_labels[TAG_SIDES + 1]; /* of a plain ObjectId, plus one */
};

struct collector_worker {
    WORKER_STATE struct outline outline;
    struct path_labeller labeller;
    struct tag_cache tag_cache;
    ARRAY(struct path_facts) paths;
    struct buffer scratch;
    struct buffer padded;
    struct buffer name;

    /* For the batch in hand. */
    size_t collection;
    ARRAY(struct join_record) keys;
    ARRAY(struct join_record) probes;
    struct buffer payload;
};

static void choose_collections(struct collector *collector)
{
    const struct catalog *catalog = collector->job->catalog;
    bool *is_read = xcalloc(names_count(&catalog->databases), sizeof *is_read);
    for (size_t i = 0; i < catalog_count(catalog); i++)
        is_read[catalog_at(catalog, i)->database] |= catalog_at(catalog, i)->is_selected;
    FOR_EACH (rule, &collector->rules->list) {
        FOR_EACH (target, &rule->targets)
            is_read[catalog_at(catalog, *target)->database] = true;
    }
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct catalog_entry *entry = catalog_at(catalog, i);
        struct collected *collected = &collector->collections[i];
        collected->is_in_scope = is_read[entry->database] && !entry->is_excluded;
        collected->takes_part = collected->is_in_scope && refs_takes_part(entry->collection);
        collected->is_live = collected->takes_part && source_is_live(entry->source) &&
                             entry->collection->kind == COLLECTION_PLAIN;
        collector->collections[entry->namesake].has_live_part |= collected->is_live;
        collector->collections[entry->namesake].has_other_part |=
            collected->takes_part && !collected->is_live;
        collected->id_path = path_tree_give(&collector->paths, entry->namesake, SPAN("_id"));
    }
    free(is_read);
}

static void give_rule_paths(struct collector *collector)
{
    FOR_EACH (rule, &collector->rules->list) {
        uint32_t path = path_tree_give(&collector->paths, rule->collection, span_of(rule->path));
        /* An edit may give the keys of a map any form. */
        if (!collector->infers || id_shape_is_foreign(collector->mended_shape))
            path_tree_widen(&collector->paths, path);
        array_push(&collector->rule_paths, path);
        array_pad(&collector->path_rules, (size_t)path + 1);
        collector->path_rules.items[path] = (uint32_t)collector->rule_paths.count;
        collector->collections[rule->collection].has_rules = true;
    }
}

void collector_start(struct collector *collector, size_t memory)
{
    const struct job *job = collector->job;
    collector->join = join_new((struct workspace){
        job->workspace.threads, memory > LEAST_JOIN_MEMORY ? memory : LEAST_JOIN_MEMORY});
    path_tree_start(&collector->paths, catalog_count(job->catalog));
    collector->paths.is_fixed = !collector->infers;
    collector->paths.favours_ids = true;
    collector->tags = TAGS_INIT;
    collector->collections = xcalloc(catalog_count(job->catalog), sizeof *collector->collections);
    collector->has_fitted = xcalloc(collector->rules->list.count, sizeof *collector->has_fitted);
    collector->workers = worker_states(job, sizeof *collector->workers);
    choose_collections(collector);
    give_rule_paths(collector);
}

void collector_free(struct collector *collector)
{
    for (size_t i = 0; i < collector->job->workspace.threads; i++) {
        struct collector_worker *worker = &collector->workers[i];
        outline_free(&worker->outline);
        path_labeller_free(&worker->labeller);
        array_free(&worker->paths);
        buffer_free(&worker->scratch);
        buffer_free(&worker->padded);
        buffer_free(&worker->name);
        array_free(&worker->keys);
        array_free(&worker->probes);
        buffer_free(&worker->payload);
    }
    free(collector->workers);
    join_free(collector->join);
    path_tree_free(&collector->paths);
    tags_free(&collector->tags);
    free(collector->collections);
    array_free(&collector->rule_paths);
    array_free(&collector->path_rules);
    free((void *)collector->has_fitted);
}

/* ---- Records */

ALWAYS_INLINE struct fingerprint print_of(struct collector_worker *worker, struct value value)
{
    return value.type == BSON_TYPE_OID ? fingerprint_of_id(value.bytes.data, SPELLED_NATIVELY)
                                       : fingerprint_of(value, &worker->scratch);
}

ALWAYS_INLINE struct join_record record_of(struct collector *collector,
                                           struct collector_worker *worker,
                                           const struct fingerprint *print, struct tag tag)
{
    tag.spelling = print->spelling;
    tag.kind = (uint8_t)print->kind;
    return (struct join_record){print->key, tags_number(&collector->tags, &worker->tag_cache, tag)};
}

ALWAYS_INLINE void add_probe(struct collector_worker *worker, struct join_record record,
                             const struct fingerprint *print, struct value value)
{
    if (!fingerprint_tells_value(print, value.type)) {
        record.label |= HAS_PAYLOAD;
        record_add_value(&worker->payload, value);
    }
    array_push(&worker->probes, record);
}

ALWAYS_INLINE void add_key(struct collector *collector, struct collector_worker *worker,
                           const struct fingerprint *print, uint8_t side)
{
    struct tag tag = {collector->collections[worker->collection].id_path, DBREF_NONE,
                      .role = TAG_KEY, .flags = side};
    struct join_record record = record_of(collector, worker, print, tag);
    array_push(&worker->keys, record);
}

/* Adds the document's passenger, and its key. */
ALWAYS_INLINE void start_document(struct collector *collector, struct collector_worker *worker,
                                  struct value id)
{
    struct fingerprint print =
        id.type ? print_of(worker, id) : (struct fingerprint){.kind = KIND_OTHER};
    struct join_record record = record_of(
        collector, worker, &print, (struct tag){.role = TAG_DOCUMENT, .type = (uint8_t)id.type});
    record.label |= JOIN_PASSENGER;
    add_probe(worker, record, &print, id);
    if (id.type)
        add_key(collector, worker, &print, TAG_BEFORE);

    objectid_t mended;
    if (id_shape_is_foreign(collector->mended_shape) && print.kind != KIND_OBJECTID &&
        id_shape_read_foreign(&mended, id, collector->mended_shape)) {
        print = fingerprint_of_id(&mended, SPELLED_AS_MENDED);
        add_key(collector, worker, &print, TAG_BEFORE);
    }
}

/* ---- Values */

static void learn_path(struct collector *collector, struct collector_worker *worker, uint32_t path,
                       struct span name, bool is_nested)
{
    uint32_t number = path < collector->path_rules.count ? collector->path_rules.items[path] : 0;
    const struct rule *rule = number > 0 ? &collector->rules->list.items[number - 1] : NULL;
    if (rule)
        collector->has_fitted[number - 1] = true;
    array_pad(&worker->paths, (size_t)path + 1);
    worker->paths.items[path] = (struct path_facts){
        .is_known = true,
        .is_own_id = !rule && is_nested && (span_is(name, "_id") || span_is(name, "id")),
        .is_dbref_id = (!rule || rule->follows_dbrefs) && is_nested && span_is(name, "$id"),
        .takes_any_kind = rule && rule_has_target(rule),
    };
}

ALWAYS_INLINE bool knows_path(const struct collector_worker *worker, uint32_t path)
{
    return path < worker->paths.count && worker->paths.items[path].is_known;
}

static bool means_none(struct value value)
{
    return value.type == BSON_TYPE_NULL || value.type == BSON_TYPE_UNDEFINED ||
           (value.type == BSON_TYPE_UTF8 && value_text(value).length == 0);
}

ALWAYS_INLINE bool is_zero(const struct join_key *key)
{
    return (key->words[0] | key->words[1] | key->words[2]) == 0;
}

static void add_value(struct collector *collector, struct collector_worker *worker,
                      struct value value, struct tag tag)
{
    struct path_facts *facts = &worker->paths.items[tag.path];
    struct fingerprint print = print_of(worker, value);
    tag.role = TAG_VALUE;
    tag.type = (uint8_t)value.type;
    tag.flags |= (facts->is_own_id ? TAG_IS_OWN_ID : 0) | (is_zero(&print.key) ? TAG_IS_ZERO : 0);
    struct join_record record = record_of(collector, worker, &print, tag);
    record.label |= facts->is_own_id ? JOIN_LAZY_KEY : 0;
    add_probe(worker, record, &print, value);
    if (value.type == BSON_TYPE_OID && !facts->is_dbref_id && !is_zero(&print.key))
        facts->id_labels[tag.flags & TAG_SIDES] = record.label + 1;
}

/* False if the DBRef points at a collection that is not read. */
static bool follow_dbref(struct collector *collector, size_t collection, struct span dbref,
                         uint32_t *target)
{
    const struct catalog *catalog = collector->job->catalog;
    size_t found = catalog_follow_dbref(catalog, collection, dbref);
    *target = (uint32_t)found;
    if (found == DBREF_NONE || found == DBREF_ABSENT ||
        (found != DBREF_ELSEWHERE && collector->collections[found].takes_part))
        return true;
    if (catalog_at(catalog, collection)->is_selected)
        collector->unchecked +=
            found == DBREF_ELSEWHERE || !catalog_at(catalog, found)->is_excluded;
    return false;
}

static void take_value(struct collector *collector, struct collector_worker *worker,
                       const struct node *node, uint8_t side)
{
    const struct outline *outline = &worker->outline;
    struct value value = outline_value(outline, node);
    struct tag tag = {node->path, DBREF_NONE, .flags = side};
    if (means_none(value))
        return;
    if (!worker->paths.items[node->path].is_dbref_id || node->is_element ||
        follow_dbref(collector, worker->collection,
                     outline_value(outline, outline_at(outline, node->parent)).bytes, &tag.dbref))
        add_value(collector, worker, value, tag);
}

static void take_name(struct collector *collector, struct collector_worker *worker,
                      const struct node *node, uint8_t side)
{
    uint32_t path =
        path_tree_label_key(&worker->labeller, worker->collection, &worker->outline, node);
    if (path == NO_PATH)
        return;
    if (!knows_path(worker, path))
        learn_path(collector, worker, path, SPAN(PATH_KEY), false);
    if (!node->has_id_key && !worker->paths.items[path].takes_any_kind)
        return;
    worker->name.length = 0;
    build_string(&worker->name, outline_name(&worker->outline, node));
    add_value(collector, worker, (struct value){BSON_TYPE_UTF8, buffer_span(&worker->name)},
              (struct tag){path, DBREF_NONE, .flags = side | TAG_IS_NAME});
}

ALWAYS_INLINE bool is_in_map(const struct collector *collector,
                             const struct collector_worker *worker, const struct node *node)
{
    return collector->paths.is_map.count > 0 && !node->is_element &&
           path_tree_is_map(&collector->paths,
                            node->parent == OUTLINE_TOP
                                ? (uint32_t)worker->collection
                                : outline_at(&worker->outline, node->parent)->path);
}

/* Takes the values of the worker's outline. */
static void take_values(struct collector *collector, struct collector_worker *worker, uint8_t side)
{
    struct outline *outline = &worker->outline;
    path_tree_label(&worker->labeller, worker->collection, outline);
    for (uint32_t i = 0; i < outline_count(outline); i = outline_next(outline, i)) {
        const struct node *node = outline_at(outline, i);
        if (node->has_id_key || is_in_map(collector, worker, node))
            take_name(collector, worker, node, side);
        if (node->path == NO_PATH)
            continue;
        if (!knows_path(worker, node->path))
            learn_path(collector, worker, node->path, outline_name(outline, node),
                       node->parent != OUTLINE_TOP);

        const struct path_facts *facts = &worker->paths.items[node->path];
        if (node->type == BSON_TYPE_OID && facts->id_labels[side]) {
            struct join_record record = {.label = facts->id_labels[side] - 1};
            memcpy(&record.key, outline->document.data + node->value, sizeof record.key);
            if (!is_zero(&record.key)) {
                array_push(&worker->probes, record);
                continue;
            }
        }
        bool is_candidate = collector->infers && node->form && i != outline->id_node;
        if (is_candidate || (facts->takes_any_kind && node->type != BSON_TYPE_ARRAY))
            take_value(collector, worker, node, side);
    }
}

/* ---- Documents */

static struct collector_worker *worker_for(struct collector *collector, const struct task *task)
{
    struct collector_worker *worker = &collector->workers[task->worker];
    worker->collection = catalog_at(collector->job->catalog, task->collection)->namesake;
    worker->outline.has_all_fields = collector->collections[worker->collection].has_rules;
    worker->labeller.tree = &collector->paths;
    worker->labeller.wait_turn = task->labeller.wait_turn;
    worker->labeller.context = task->labeller.context;
    return worker;
}

/* A passenger with no values after it would only take room. */
ALWAYS_INLINE void end_document(struct collector_worker *worker, size_t payload_length)
{
    if (array_last(&worker->probes)->label & JOIN_PASSENGER) {
        worker->probes.count--;
        worker->payload.length = payload_length;
    }
}

bool collector_take_batch(struct collector *collector, struct task *task, struct failure *failure)
{
    if (!collector->collections[task->collection].takes_part)
        return true;
    struct collector_worker *worker = worker_for(collector, task);
    struct document document;
    enum step step;
    task->batch->taken = 0;
    while ((step = batch_next(task->batch, &document, &worker->outline, failure)) == STEP_OK) {
        size_t payload_length = worker->payload.length;
        start_document(collector, worker, worker->outline.id);
        take_values(collector, worker, TAG_BEFORE);
        end_document(worker, payload_length);
    }
    collector->collections[worker->collection].documents += batch_count(task->batch);
    return step == STEP_END && collector_flush(collector, task, failure);
}

/* A document that is too large to outline is refused by the change's own checks. */
static void take_version(struct collector *collector, struct collector_worker *worker,
                         struct span document, uint8_t side)
{
    struct failure ignored;
    if (collector->collections[worker->collection].has_rules &&
        outline_draw(&worker->outline, document, &ignored))
        take_values(collector, worker, side);
}

void collector_take_edited(struct collector *collector, const struct task *task, struct span after)
{
    if (!collector->collections[task->collection].takes_part)
        return;
    struct collector_worker *worker = worker_for(collector, task);
    struct span before = task->document.bson;
    bool is_kept = after.data == before.data && after.length > 0;
    size_t payload_length = worker->payload.length;
    start_document(collector, worker, task->outline.id);
    if (is_kept) {
        take_version(collector, worker, before, TAG_SIDES);
    } else if (after.length > 0) {
        take_version(collector, worker, before, TAG_BEFORE);
        worker->padded.length = 0;
        buffer_add_span(&worker->padded, after);
        buffer_add_zeros(&worker->padded, OUTLINE_PADDING);
        take_version(collector, worker, (struct span){worker->padded.data, after.length},
                     TAG_AFTER);
    }
    end_document(worker, payload_length);

    struct value id = is_kept            ? task->outline.id
                      : after.length > 0 ? document_get(after, SPAN("_id"))
                                         : MISSING_VALUE;
    if (id.type) {
        struct fingerprint print = print_of(worker, id);
        add_key(collector, worker, &print, TAG_AFTER);
    }
}

bool collector_flush(struct collector *collector, const struct task *task, struct failure *failure)
{
    struct collector_worker *worker = &collector->workers[task->worker];
    struct join_block block = {worker->probes.items, worker->probes.count,
                               buffer_span(&worker->payload), NULL};
    bool is_stored =
        join_add_keys(collector->join, worker->keys.items, worker->keys.count, failure) &&
        join_add_probes(collector->join, block, failure);
    worker->keys.count = worker->probes.count = worker->payload.length = 0;
    return is_stored;
}

/* ---- Reading the records back */

static struct value value_of(const struct collector *collector, const struct join_record *record,
                             struct value stored, struct shaped_id *room)
{
    if (record->label & HAS_PAYLOAD)
        return stored;
    return fingerprint_value(room, &record->key,
                             (bson_type_t)collector_tag(collector, join_tag(record))->type);
}

struct value value_cursor_value(const struct collector *collector, const struct value_cursor *at,
                                struct shaped_id *room)
{
    return value_of(collector, &at->block->records[at->next - 1], at->stored_value, room);
}

struct value value_cursor_id(const struct collector *collector, const struct value_cursor *at,
                             struct shaped_id *room)
{
    return value_of(collector, &at->block->records[at->document], at->stored_id, room);
}
