#include "commands/diff/shard_keys.h"

#define HIDDEN_REASON "its shard key, since this user may not read config.collections"

static bool holds_layouts(const struct catalog_entry *entry)
{
    struct collection_name name = entry->collection->name;
    return !entry->is_excluded && entry->source->kind == SOURCE_DUMP &&
           collection_has_documents(entry->collection) && strcmp(name.database, "config") == 0 &&
           strcmp(name.name, "collections") == 0;
}

void shard_keys_start(struct shard_keys *keys, const struct catalog *catalog,
                      const struct diff_options *options, struct diff *diff)
{
    bool are_known[DIFF_SIDES] = {false};
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct catalog_entry *entry = catalog_at(catalog, i);
        are_known[diff_side_of(catalog, i)] |=
            entry->source->kind == SOURCE_SERVER || holds_layouts(entry);
    }
    *keys = (struct shard_keys){
        .catalog = catalog,
        .diff = diff,
        .are_compared = !options->ignores_metadata && are_known[DIFF_A] && are_known[DIFF_B],
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
}

void shard_keys_free(struct shard_keys *keys)
{
    pthread_mutex_destroy(&keys->lock);
    names_free(&keys->namespaces);
    array_free(&keys->keys);
}

bool shard_keys_need(const struct shard_keys *keys, size_t entry)
{
    return keys->are_compared && holds_layouts(catalog_at(keys->catalog, entry));
}

static bool has_flag(struct span layout, const char *name)
{
    struct value flag = document_get(layout, span_of(name));
    return flag.type == BSON_TYPE_BOOL && *flag.bytes.data;
}

void shard_keys_add_layout(struct shard_keys *keys, size_t side, struct span layout)
{
    struct value namespace = document_get(layout, SPAN("_id"));
    struct value key = document_get(layout, SPAN("key"));
    /* A collection that was only moved to another shard has a key for form's sake. */
    if (has_flag(layout, "unsplittable") || has_flag(layout, "dropped") ||
        namespace.type != BSON_TYPE_UTF8 || key.type != BSON_TYPE_DOCUMENT)
        return;
    pthread_mutex_lock(&keys->lock);
    struct names *copies = &keys->diff->shard_keys;
    size_t copy = names_add(copies, 0, key.bytes);
    if (names_add(&keys->namespaces, side, value_text(namespace)) == keys->keys.count)
        array_push(&keys->keys, names_at(copies, copy)->text);
    pthread_mutex_unlock(&keys->lock);
}

/* MISSING_VALUE if the collection is not sharded. */
static struct value key_of(const struct shard_keys *keys, const struct diff_row *row, size_t side)
{
    const struct collection *collection = row->collections[side];
    if (collection->shard_key.length > 0)
        return document_value(collection->shard_key);
    struct buffer namespace = {0};
    buffer_format(&namespace, "%s.%s", collection->name.database, collection->name.name);
    size_t number = names_find(&keys->namespaces, side, buffer_span(&namespace));
    buffer_free(&namespace);
    return number == NO_NAME ? MISSING_VALUE : document_value(keys->keys.items[number]);
}

void shard_keys_compare(const struct shard_keys *keys)
{
    struct diff *diff = keys->diff;
    struct comparer comparer = {0};
    FOR_EACH (row, &diff->rows) {
        if (!keys->are_compared || diff_row_is_one_sided(row))
            continue;
        struct value a = key_of(keys, row, DIFF_A);
        struct value b = key_of(keys, row, DIFF_B);
        if (row->collections[DIFF_A]->hides_shard_key ||
            row->collections[DIFF_B]->hides_shard_key) {
            array_push(&diff->skips, (struct skip){row->name, "", HIDDEN_REASON});
            diff->is_complete = false;
        } else if (!compare_is_same(&comparer, a, b, COMPARE_IGNORE_NUMBER_TYPE)) {
            array_push(&diff->settings,
                       (struct diff_setting){row->name, DIFF_SHARD_KEY, SPAN(""), {a, b}});
        }
    }
    compare_free(&comparer);
}
