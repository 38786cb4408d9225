#include "graph/schema.h"

#include "database/collection_options.h"

static void mark_key(struct schema *schema, uint32_t path, enum key_reason reason)
{
    array_pad(&schema->given_keys, (size_t)path + 1);
    schema->given_keys.items[path] |= (uint8_t)reason;
}

static void give_unique_paths(struct schema *schema, const struct catalog_entry *entry)
{
    for (struct cursor index = collection_indexes(entry->collection);
         collection_next_index(&index);) {
        struct value key = document_get(index.value.bytes, SPAN("key"));
        bool is_unique = collection_flag_is_on(document_get(index.value.bytes, SPAN("unique")));
        struct cursor field;
        cursor_start(&field, key.bytes);
        if (is_unique && key.type == BSON_TYPE_DOCUMENT && document_count(key.bytes) == 1 &&
            cursor_next(&field))
            mark_key(schema, path_tree_give(&schema->paths, entry->namesake, field.name),
                     KEY_IS_INDEXED);
    }
}

static void choose_collections(struct schema *schema)
{
    const struct catalog *catalog = schema->catalog;
    bool *is_read = xcalloc(names_count(&catalog->databases), sizeof *is_read);
    for (size_t i = 0; i < catalog_count(catalog); i++)
        is_read[catalog_at(catalog, i)->database] |= catalog_at(catalog, i)->is_selected;
    FOR_EACH (rule, &schema->rules->list) {
        FOR_EACH (target, &rule->targets)
            is_read[catalog_at(catalog, *target)->database] = true;
    }
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct catalog_entry *entry = catalog_at(catalog, i);
        struct schema_collection *own = &schema->collections[i];
        own->is_in_scope = is_read[entry->database] && !entry->is_excluded;
        own->takes_part = own->is_in_scope && refs_takes_part(entry->collection);
        own->has_known_ids = own->takes_part && !collection_is_read_by_meta(entry->collection);
        own->is_live = own->takes_part && source_is_live(entry->source) && !entry->source->moment &&
                       entry->collection->kind == COLLECTION_PLAIN;
        schema->collections[entry->namesake].has_live_part |= own->is_live;
        schema->collections[entry->namesake].has_other_part |= own->takes_part && !own->is_live;
        own->id_path = path_tree_give(&schema->paths, entry->namesake, SPAN("_id"));
        mark_key(schema, own->id_path, KEY_IS_ID);
        if (own->takes_part && schema->infers)
            give_unique_paths(schema, entry);
        if (entry->collection->kind != COLLECTION_VIEW && *entry->collection->name.name &&
            entry->namesake == i)
            naming_add(&schema->naming, catalog, i);
    }
    free(is_read);
}

static int compare_path_rules(const void *left, const void *right)
{
    const struct path_rule *a = left;
    const struct path_rule *b = right;
    int order = COMPARE(a->path, b->path);
    order = order ? order : COMPARE(b->narrowness, a->narrowness);
    return order ? order : COMPARE(a->rule, b->rule);
}

static uint32_t narrowness_of(const struct rule *rule)
{
    uint32_t by_prefix = rule->prefix ? (uint32_t)strlen(rule->prefix) : 0;
    return by_prefix + (rule->when.length > 0 ? MAX_PREFIX_LENGTH + 1 : 0);
}

static uint32_t give_path(struct schema *schema, size_t collection, const char *text)
{
    uint32_t path = path_tree_give(&schema->paths, collection, span_of(text));
    path_tree_widen(&schema->paths, path);
    return path;
}

static void give_rule_paths(struct schema *schema)
{
    for (uint32_t number = 0; number < schema->rules->list.count; number++) {
        const struct rule *rule = &schema->rules->list.items[number];
        uint32_t path = give_path(schema, rule->collection, rule->path);
        array_push(&schema->rule_paths, path);
        array_push(&schema->by_path, (struct path_rule){path, number, narrowness_of(rule)});
        schema->collections[rule->collection].has_required |=
            rule->is_required && rule_has_target(rule);
        array_push(&schema->first_keys, (uint32_t)schema->rule_keys.count);
        FOR_EACH (key, &rule->keys) {
            path = give_path(schema, key->collection, key->path);
            mark_key(schema, path, KEY_IS_DECLARED);
            schema->collections[key->collection].has_other_keys |=
                path != schema->collections[key->collection].id_path;
            array_push(&schema->rule_keys, path);
            array_push(&schema->by_key, (struct path_rule){path, number, 0});
        }
    }
    array_sort(&schema->by_path, compare_path_rules);
    array_sort(&schema->by_key, compare_path_rules);
}

void schema_start(struct schema *schema)
{
    path_tree_start(&schema->paths, catalog_count(schema->catalog));
    schema->tags = TAGS_INIT;
    pthread_mutex_init(&schema->lock, NULL);
    schema->collections = xcalloc(catalog_count(schema->catalog), sizeof *schema->collections);
    schema->has_fitted = xcalloc(schema->rules->list.count, sizeof *schema->has_fitted);
    choose_collections(schema);
    give_rule_paths(schema);
}

void schema_free(struct schema *schema)
{
    naming_free(&schema->naming);
    path_tree_free(&schema->paths);
    tags_free(&schema->tags);
    free(schema->collections);
    array_free(&schema->rule_paths);
    array_free(&schema->rule_keys);
    array_free(&schema->first_keys);
    array_free(&schema->by_path);
    array_free(&schema->by_key);
    array_free(&schema->given_keys);
    free((void *)schema->has_fitted);
    FOR_EACH (notes, &schema->notes)
        array_free(&notes->sample);
    array_free(&schema->notes);
    pthread_mutex_destroy(&schema->lock);
}

struct rule_run schema_find_rules(const path_rule_array *index, uint32_t path)
{
    size_t start = 0;
    for (size_t end = index->count; start < end;) {
        size_t middle = start + (end - start) / 2;
        if (index->items[middle].path < path)
            start = middle + 1;
        else
            end = middle;
    }
    uint32_t count = 0;
    while (start + count < index->count && index->items[start + count].path == path)
        count++;
    return (struct rule_run){count > 0 ? index->items + start : NULL, count};
}

size_t sample_place(const value_sample *values, const struct join_key *key)
{
    uint64_t hash = join_hash(key);
    size_t end = values->count;
    if (end == SAMPLE_SIZE && hash >= join_hash(&array_last(values)->key))
        return SAMPLE_SIZE;
    size_t start = 0;
    while (start < end) {
        size_t middle = start + (end - start) / 2;
        uint64_t own = join_hash(&values->items[middle].key);
        if (own == hash)
            return SAMPLE_SIZE;
        if (own < hash)
            start = middle + 1;
        else
            end = middle;
    }
    return start;
}

void sample_insert(value_sample *values, size_t place, struct join_record record)
{
    if (values->count < SAMPLE_SIZE)
        array_push(values, record);
    memmove(values->items + place + 1, values->items + place,
            (values->count - 1 - place) * sizeof record);
    values->items[place] = record;
}

void schema_add_notes(struct schema *schema, uint32_t path, struct path_notes *notes)
{
    if (notes->unrecorded == 0 && notes->sample.count == 0 &&
        !(notes->key_reasons & KEY_IS_NAMED) && !notes->was_array && !notes->was_last)
        return;
    pthread_mutex_lock(&schema->lock);
    array_pad(&schema->notes, (size_t)path + 1);
    struct path_notes *total = &schema->notes.items[path];
    total->unrecorded += notes->unrecorded;
    total->key_reasons |= notes->key_reasons;
    total->was_array |= notes->was_array;
    total->was_last |= notes->was_last;
    FOR_EACH (record, &notes->sample) {
        size_t place = sample_place(&total->sample, &record->key);
        if (place < SAMPLE_SIZE)
            sample_insert(&total->sample, place, *record);
    }
    pthread_mutex_unlock(&schema->lock);
    array_free(&notes->sample);
}
