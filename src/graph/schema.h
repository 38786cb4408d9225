/* What the threads that read a database learn and share: which collections take part, their paths,
 * and the tags of their records. */
#ifndef GRAPH_SCHEMA_H
#define GRAPH_SCHEMA_H

#include "document/path_tree.h"
#include "graph/rules.h"
#include "graph/tags.h"

#include <stdatomic.h>

struct schema_collection {
    bool is_in_scope; /* its database is read, and it is not excluded */
    bool takes_part;
    bool has_rules;
    bool is_live;        /* it may change while it is read, and can be queried by _id */
    bool has_live_part;  /* some entry of its name can */
    bool has_other_part; /* some entry of its name cannot */
    uint32_t id_path;
    _Atomic uint64_t documents;
};

/* Set the members down to the gap, and leave the rest as zeros. */
struct schema {
    const struct catalog *catalog;
    const struct rules *rules;
    bool infers; /* ids are collected at every path, and not only at those of the rules */
    /* If this is foreign, an _id in this shape is also a key for its id, in the wrong type. */
    enum id_shape mended_shape;

    struct path_tree paths;
    struct tags tags;
    struct schema_collection *collections; /* for each entry of the catalog */
    uint32_array rule_paths;               /* for each rule */
    uint32_array path_rules;    /* for given paths: the number of its rule plus one, or 0 */
    atomic_bool *has_fitted;    /* for each rule */
    _Atomic uint64_t unchecked; /* DBRefs whose target is not read */
};

/* Targets are sought in every collection of a database that has a selected one, or a rule's target.
 */
void schema_start(struct schema *schema);
void schema_free(struct schema *schema);

/* The path's rule, or NULL. */
static inline const struct rule *schema_rule(const struct schema *schema, uint32_t path)
{
    uint32_t number = path < schema->path_rules.count ? schema->path_rules.items[path] : 0;
    return number > 0 ? &schema->rules->list.items[number - 1] : NULL;
}

static inline atomic_bool *schema_has_fitted(const struct schema *schema, const struct rule *rule)
{
    return &schema->has_fitted[rule - schema->rules->list.items];
}

#endif
