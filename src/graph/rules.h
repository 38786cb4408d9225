/* Rules, by which a team says what a path refers to. docs/references.md has their syntax. */
#ifndef GRAPH_RULES_H
#define GRAPH_RULES_H

#include "database/catalog.h"

/* Collections go by their numbers in the catalog, and those of one name by the first. */
struct rule {
    size_t collection;
    char *path; /* with the escapes of document/path.h */
    size_array targets;
    string_array absent; /* the targets that no source has, as they were written */
    bool is_unjudged;    /* a target is excluded, and so the rule has none */
    bool must_fit;       /* some document must have the path */
    bool follows_dbrefs; /* each DBRef is judged by its own $ref */
};

/* Start it as all zeros. */
struct rules {
    ARRAY(struct rule) list;
    struct names paths; /* numbered as the list is, and scoped by collection */
    string_array idle;  /* the rules whose collection is absent, as they were written */
};

/* Whether references are sought in the collection, and to it. */
bool refs_takes_part(const struct collection *collection);

/* Reads one rule, COLLECTION.PATH=TARGET[,TARGET] or COLLECTION.PATH=none, and adds it. It replaces
 * an earlier one for that path. A collection that is absent counts as empty. */
bool rules_add(struct rules *rules, const struct catalog *catalog, struct span text,
               struct failure *failure);

/* The same, but the rule's collections must exist, and some document must have its path. */
bool rules_require(struct rules *rules, const struct catalog *catalog, struct span text,
                   struct failure *failure);

/* Appends the text that rules_add would read as this rule. */
void rule_append(struct buffer *out, const struct catalog *catalog, const struct rule *rule);

void rules_free(struct rules *rules);

static inline bool rule_has_target(const struct rule *rule)
{
    return rule->targets.count > 0 || rule->absent.count > 0;
}

#endif
