#include "graph/evidence.h"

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

struct column *evidence_column(const struct evidence *evidence, const struct key_cursor *key)
{
    struct column *column = columns_at(evidence->inference->columns, key->tag->path);
    if (key->tag->role == TAG_ADMITTED_KEY || !column || !column->is_target ||
        column->path == evidence->path ||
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
