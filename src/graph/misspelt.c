#include "graph/misspelt.h"

#include "base/nearest.h"
#include "base/utf8.h"

/* Looks among the collection's paths for this one, and for the nearest other. A path that a rule
 * has given is there whether or not a document has it. */
static bool find_path(const struct schema *schema, size_t collection, const char *wanted,
                      enum path_writing writing, struct nearest *nearest)
{
    bool is_found = false;
    struct buffer text = {0};
    for (uint32_t path = 0; path < path_tree_count(&schema->paths); path++) {
        const struct path *known = path_tree_at(&schema->paths, path);
        if (known->collection != collection || known->parent == NO_PATH)
            continue;
        text.length = 0;
        path_tree_append(&schema->paths, path, writing, &text);
        is_found |= span_is(buffer_span(&text), wanted);
        nearest_consider(nearest, span_of(wanted), buffer_span(&text));
    }
    buffer_free(&text);
    return is_found || path_tree_is_cut_short(&schema->paths, collection);
}

static bool refuse(const struct schema *schema, size_t collection, const char *kind,
                   const char *name, struct failure *failure)
{
    struct nearest nearest = {0};
    find_path(schema, collection, name, PATH_ESCAPED, &nearest);
    failure_set(failure, FAILURE_REQUEST, "no document of %s has the %s '%s'%s",
                catalog_at(schema->catalog, collection)->collection->name.name, kind,
                utf8_excerpt(span_of(name)).text, *nearest.name ? "" : "; check its spelling");
    nearest_suggest(&nearest, failure);
    return false;
}

static bool locate(const struct rule *rule, size_t column, struct failure *failure)
{
    if (rule->place.file) {
        failure_at(failure, rule->place);
        failure->column = column;
    }
    return false;
}

static bool check_keys(const struct columns *columns, const struct rule *rule,
                       struct failure *failure)
{
    const struct schema *schema = columns->collector->schema;
    size_t first = schema->first_keys.items[rule - schema->rules->list.items];
    for (size_t i = 0; i < rule->keys.count; i++) {
        const struct target_key *key = &rule->keys.items[i];
        const struct schema_collection *target = &schema->collections[key->collection];
        uint32_t path = schema->rule_keys.items[first + i];
        if (target->documents > 0 && path != target->id_path && !columns_at(columns, path))
            return refuse(schema, key->collection, "key", key->path, failure) ||
                   locate(rule, rule->key_column, failure);
    }
    return true;
}

static bool check_same(const struct schema *schema, const struct rule *rule,
                       struct failure *failure)
{
    struct nearest unused = {0};
    bool is_found = !rule->same || rule->targets.count == 0 ||
                    find_path(schema, rule->collection, rule->same, PATH_BARE, &unused);
    FOR_EACH (target, &rule->targets)
        is_found = is_found || find_path(schema, *target, rule->same, PATH_BARE, &unused);
    return is_found || refuse(schema, rule->collection, "field", rule->same, failure) ||
           locate(rule, rule->same_column, failure);
}

bool misspelt_check(const struct columns *columns, const row_array *rows, struct failure *failure)
{
    const struct schema *schema = columns->collector->schema;
    FOR_EACH (row, rows) {
        bool has_values = row->values > 0 || row->counts[REF_MALFORMED] > 0;
        FOR_EACH (each, &row->rules) {
            const struct rule *rule = *each;
            if (row->fits_nothing && rule->must_fit)
                return refuse(schema, row->collection, "path", row->path, failure);
            bool is_checked = rule->must_fit || (rule->place.file && has_values);
            if (is_checked &&
                (!check_keys(columns, rule, failure) || !check_same(schema, rule, failure)))
                return false;
        }
    }
    return true;
}
