/* A server lists each collection with its shard key. A dump has the keys only if it holds the
 * cluster's config.collections, whose documents are the layouts. */
#include "commands/diff/run.h"

#define HIDDEN_REASON "its shard key, since this user may not read config.collections"

/* What one side says of shard keys. */
struct shard_keys {
    bool are_known;
    struct names namespaces;
    struct buffer keys; /* of struct value, for each of those */
    struct buffer wanted;
};

bool diff_needs_layouts(const struct diff_run *run, size_t entry)
{
    const struct catalog_entry *found = catalog_at(run->job->catalog, entry);
    struct collection_name name = found->collection->name;
    return !run->options->ignores_metadata && !found->is_excluded &&
           found->source->kind == SOURCE_DUMP && collection_has_documents(found->collection) &&
           strcmp(name.database, "config") == 0 && strcmp(name.name, "collections") == 0;
}

static bool has_flag(struct span layout, const char *name)
{
    struct value flag = document_get(layout, span_of(name));
    return flag.type == BSON_TYPE_BOOL && *flag.bytes.data;
}

bool diff_keep_layout(struct diff_run *run, size_t side, struct span layout,
                      struct failure *failure)
{
    /* A collection that was only moved to another shard has a key for form's sake. */
    if (has_flag(layout, "unsplittable") || has_flag(layout, "dropped") ||
        document_get(layout, SPAN("_id")).type != BSON_TYPE_UTF8)
        return true;
    pthread_mutex_lock(&run->layout_lock);
    buffer_add_span(&run->diff->layouts[side], layout);
    bool is_kept = buffer_check(&run->diff->layouts[side], failure);
    pthread_mutex_unlock(&run->layout_lock);
    return is_kept;
}

static bool index_layouts(struct shard_keys *side, struct span layouts, struct failure *failure)
{
    while (layouts.length > 0) {
        struct span layout = document_take(&layouts);
        struct value key = document_get(layout, SPAN("key"));
        size_t number =
            names_add(&side->namespaces, 0, value_text(document_get(layout, SPAN("_id"))));
        if (number == NO_NAME)
            return failure_memory(failure);
        if (number == BUFFER_COUNT(side->keys, struct value))
            buffer_add(&side->keys, &key, sizeof key);
    }
    return buffer_check(&side->keys, failure);
}

/* MISSING_VALUE if the collection is not sharded. */
static struct value key_of(struct shard_keys *side, const struct collection *collection)
{
    if (collection->shard_key.length > 0)
        return document_value(collection->shard_key);
    side->wanted.length = 0;
    buffer_format(&side->wanted, "%s.%s", collection->name.database, collection->name.name);
    size_t number = names_find(&side->namespaces, 0, buffer_span(&side->wanted));
    return number == NO_NAME ? MISSING_VALUE : BUFFER_ITEMS(side->keys, struct value)[number];
}

static void compare_keys(struct diff *diff, const struct diff_row *row,
                         struct shard_keys sides[DIFF_SIDES], struct comparer *comparer)
{
    const struct collection *a = row->collections[DIFF_A];
    const struct collection *b = row->collections[DIFF_B];
    if (!a || !b)
        return;
    if (a->hides_shard_key || b->hides_shard_key) {
        struct skip skip = {.name = row->name, .file = "", .reason = HIDDEN_REASON};
        array_push(&diff->skips, skip);
        diff->is_complete = false;
        return;
    }
    struct value key_a = key_of(&sides[DIFF_A], a);
    struct value key_b = key_of(&sides[DIFF_B], b);
    struct diff_setting setting = {row->name, DIFF_SHARD_KEY, SPAN(""), {key_a, key_b}};
    if (!compare_is_same(comparer, key_a, key_b, COMPARE_IGNORE_NUMBER_TYPE))
        buffer_add(&diff->settings, &setting, sizeof setting);
}

bool diff_compare_shard_keys(struct diff_run *run, struct failure *failure)
{
    const struct catalog *catalog = run->job->catalog;
    struct diff *diff = run->diff;
    struct shard_keys sides[DIFF_SIDES] = {{0}};
    for (size_t i = 0; i < catalog_count(catalog); i++)
        sides[diff_side_of(run, i)].are_known |=
            catalog_at(catalog, i)->source->kind == SOURCE_SERVER || diff_needs_layouts(run, i);
    if (run->options->ignores_metadata || !sides[DIFF_A].are_known || !sides[DIFF_B].are_known)
        return true;

    struct comparer comparer = {0};
    bool ok = index_layouts(&sides[DIFF_A], buffer_span(&diff->layouts[DIFF_A]), failure) &&
              index_layouts(&sides[DIFF_B], buffer_span(&diff->layouts[DIFF_B]), failure);
    for (size_t i = 0; ok && i < diff_count(diff); i++)
        compare_keys(diff, diff_at(diff, i), sides, &comparer);
    ok = ok && buffer_check(&diff->settings, failure);
    compare_free(&comparer);
    for (size_t side = 0; side < DIFF_SIDES; side++) {
        ok = ok && buffer_check(&sides[side].wanted, failure);
        names_free(&sides[side].namespaces);
        buffer_free(&sides[side].keys);
        buffer_free(&sides[side].wanted);
    }
    return ok;
}
