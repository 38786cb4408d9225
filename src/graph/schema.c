#include "graph/schema.h"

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
        own->is_live = own->takes_part && source_is_live(entry->source) && !entry->source->moment &&
                       entry->collection->kind == COLLECTION_PLAIN;
        schema->collections[entry->namesake].has_live_part |= own->is_live;
        schema->collections[entry->namesake].has_other_part |= own->takes_part && !own->is_live;
        own->id_path = path_tree_give(&schema->paths, entry->namesake, SPAN("_id"));
    }
    free(is_read);
}

static void give_rule_paths(struct schema *schema)
{
    FOR_EACH (rule, &schema->rules->list) {
        uint32_t path = path_tree_give(&schema->paths, rule->collection, span_of(rule->path));
        /* An edit may give the keys of a map any form. */
        if (!schema->infers || id_shape_is_foreign(schema->mended_shape))
            path_tree_widen(&schema->paths, path);
        array_push(&schema->rule_paths, path);
        array_pad(&schema->path_rules, (size_t)path + 1);
        schema->path_rules.items[path] = (uint32_t)schema->rule_paths.count;
        schema->collections[rule->collection].has_rules = true;
    }
}

void schema_start(struct schema *schema)
{
    path_tree_start(&schema->paths, catalog_count(schema->catalog));
    schema->tags = TAGS_INIT;
    schema->collections = xcalloc(catalog_count(schema->catalog), sizeof *schema->collections);
    schema->has_fitted = xcalloc(schema->rules->list.count, sizeof *schema->has_fitted);
    choose_collections(schema);
    give_rule_paths(schema);
}

void schema_free(struct schema *schema)
{
    path_tree_free(&schema->paths);
    tags_free(&schema->tags);
    free(schema->collections);
    array_free(&schema->rule_paths);
    array_free(&schema->path_rules);
    free((void *)schema->has_fitted);
}
