#include "commands/export/plan.h"

#include "document/text/printer.h"

bool export_takes(const struct catalog *catalog, size_t entry)
{
    const struct collection *collection = catalog_at(catalog, entry)->collection;
    if (!catalog_at(catalog, entry)->is_selected || !collection_has_documents(collection))
        return false;
    return catalog->has_selection || refs_takes_part(collection);
}

void export_refuse(struct export_plan *plan, size_t collection, enum export_obstacle obstacle,
                   struct span rank, const char *example)
{
    struct export_refusal *refusal = &plan->tables.items[collection].refusals[obstacle];
    pthread_mutex_lock(&plan->refusal_lock);
    plan->is_refused = true;
    refusal->count++;
    examples_add(&refusal->example, 1, rank, span_of(example));
    pthread_mutex_unlock(&plan->refusal_lock);
}

void export_refuse_id(struct export_plan *plan, size_t collection, enum export_obstacle obstacle,
                      struct value id)
{
    struct value_excerpt excerpt = value_excerpt(id);
    export_refuse(plan, collection, obstacle, span_of(excerpt.text), excerpt.text);
}
