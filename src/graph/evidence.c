#include "graph/evidence.h"
#include "document/path.h"

static const struct catalog_entry *entry_of(const struct evidence *evidence, size_t collection)
{
    return catalog_at(evidence_schema(evidence)->catalog, collection);
}

struct name_hints evidence_hints(const struct evidence *evidence)
{
    const struct schema *schema = evidence_schema(evidence);
    return naming_hints(&schema->naming, schema->catalog, evidence->collection,
                        span_of(evidence->text));
}

static int compare_sizes(const void *left, const void *right)
{
    return COMPARE(*(const size_t *)left, *(const size_t *)right);
}

void evidence_list_likely(struct evidence *evidence)
{
    const struct inference *inference = evidence->inference;
    size_array all = {0};
    array_push(&all, evidence->collection);
    array_push(&all, evidence_hints(evidence).collection);
    FOR_EACH (count, &evidence->counts) {
        array_push(&all, evidence_tag(evidence, count)->dbref);
        const struct crowd *crowd = crowds_find(inference->crowds, count->set);
        if (crowd)
            crowd_append_likeliest(crowd, entry_of(evidence, evidence->collection)->database, &all);
        for (struct key_cursor key = keys_of(inference->collector, count->set);
             !crowd && key_cursor_next(&key);)
            array_push(&all, key.collection);
    }
    array_sort(&all, compare_sizes);
    for (size_t i = 0; i < all.count; i++) {
        if (i == 0 || all.items[i] != all.items[i - 1])
            array_push(&evidence->likely, all.items[i]);
    }
    array_free(&all);
}

struct evidence_cursor evidence_keys(const struct evidence *evidence, uint32_t set)
{
    const struct inference *inference = evidence->inference;
    return (struct evidence_cursor){
        .key = keys_of(inference->collector, set),
        .crowd = crowds_find(inference->crowds, set),
        .likely = &evidence->likely,
        .next = SIZE_MAX,
    };
}

bool evidence_next(struct evidence_cursor *cursor)
{
    if (!cursor->crowd)
        return key_cursor_next(&cursor->key);
    const crowd_key_array *keys = &cursor->crowd->by_collection;
    while (cursor->next >= keys->count ||
           keys->items[cursor->next].collection != cursor->key.collection) {
        if (cursor->listed == cursor->likely->count)
            return false;
        cursor->key.collection = cursor->likely->items[cursor->listed++];
        cursor->next = crowd_seek(cursor->crowd, cursor->key.collection);
    }
    cursor->key.tag = keys->items[cursor->next++].tag;
    return true;
}

bool evidence_is_own_id(const struct evidence *evidence)
{
    return span_ends_with(span_of(evidence->text), "._id") ||
           span_ends_with(span_of(evidence->text), ".id");
}

bool evidence_is_in_array(const struct evidence *evidence)
{
    const struct schema *schema = evidence_schema(evidence);
    return schema_notes(schema, path_tree_at(&schema->paths, evidence->path)->parent).was_array;
}

/* The entries of a map often repeat their key as their id. */
static bool is_key_of_map_with(const struct evidence *evidence, const struct column *ids)
{
    const struct path_tree *paths = &evidence_schema(evidence)->paths;
    return !ids->reasons && span_ends_with(span_of(evidence->text), PATH_KEY) &&
           path_tree_at(paths, path_tree_at(paths, ids->path)->parent)->parent ==
               path_tree_at(paths, evidence->path)->parent;
}

struct column *evidence_column(const struct evidence *evidence, const struct key_cursor *key)
{
    struct column *column = columns_at(evidence->inference->columns, key->tag->path);
    if (key->tag->role == TAG_ADMITTED_KEY || !column || !column->is_target ||
        column->path == evidence->path || is_key_of_map_with(evidence, column) ||
        entry_of(evidence, key->collection)->database !=
            entry_of(evidence, evidence->collection)->database)
        return NULL;
    /* Old versions of a page repeat the ids of its rows. */
    return column->reasons || !evidence_is_own_id(evidence) ? column : NULL;
}

bool evidence_names(const struct evidence *evidence, size_t named, size_t collection)
{
    return named == collection ||
           (named != NO_NAME &&
            naming_is_alike(span_of(entry_of(evidence, named)->collection->name.name),
                            span_of(entry_of(evidence, collection)->collection->name.name)));
}

bool evidence_names_subdocuments(const struct evidence *evidence, const struct column *column)
{
    struct buffer key = {0};
    path_tree_append(&evidence_schema(evidence)->paths, column->path, PATH_ESCAPED, &key);
    bool is_named = naming_names_subdocuments(span_of(evidence->text), buffer_span(&key));
    buffer_free(&key);
    return is_named;
}

static int compare_names(const char *one, const char *other)
{
    return strlen(one) != strlen(other) ? COMPARE(strlen(one), strlen(other)) : strcmp(one, other);
}

int evidence_compare_columns(const struct evidence *evidence, const struct column *one,
                             const struct column *other)
{
    if (one->collection != other->collection)
        return compare_names(entry_of(evidence, one->collection)->collection->name.name,
                             entry_of(evidence, other->collection)->collection->name.name);
    if ((one->reasons | other->reasons) & KEY_IS_ID)
        return COMPARE(other->reasons & KEY_IS_ID, one->reasons & KEY_IS_ID);
    struct buffer texts[2] = {{0}};
    path_tree_append(&evidence_schema(evidence)->paths, one->path, PATH_ESCAPED, &texts[0]);
    path_tree_append(&evidence_schema(evidence)->paths, other->path, PATH_ESCAPED, &texts[1]);
    int order = span_compare(buffer_span(&texts[0]), buffer_span(&texts[1]));
    buffer_free(&texts[0]);
    buffer_free(&texts[1]);
    return order;
}

bool evidence_has_key(const struct evidence *evidence, uint32_t key)
{
    FOR_EACH (path, &evidence->binding.keys) {
        if (*path == key)
            return true;
    }
    return false;
}

void evidence_add_key(struct evidence *evidence, uint32_t key)
{
    if (evidence_has_key(evidence, key))
        return;
    array_push(&evidence->binding.keys, key);
    const struct column *column = columns_at(evidence->inference->columns, key);
    if (column)
        key_look_add(&evidence->binding.look, column, false);
    evidence->binding.look.kinds |= 1U << KIND_OBJECTID;
}
