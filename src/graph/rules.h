/* Rules, by which a team says what a path refers to. docs/references.md has their syntax. */
#ifndef GRAPH_RULES_H
#define GRAPH_RULES_H

#include "database/catalog.h"

#define MAX_RULES_OF_PATH 1023

enum on_delete {
    ON_DELETE_UNSET,
    ON_DELETE_DELETE,
    ON_DELETE_NULL,
    ON_DELETE_REMOVE,
    ON_DELETE_KEEP,
    ON_DELETE_REFUSE
};

/* A field whose values are referred to, such as a collection's _id. */
struct target_key {
    size_t collection;
    char *path;
};

typedef ARRAY(struct target_key) key_array;

/* Collections go by their numbers in the catalog, and those of one name by the first. Paths have
 * the escapes of document/path.h. */
struct rule {
    size_t collection;
    char *path;
    size_array targets;
    key_array keys;      /* at least one for each target */
    string_array absent; /* the targets that no source has, as they were written */
    bool is_unjudged;    /* a target is excluded, and so the rule has none */
    bool must_fit;       /* some document must have the path */
    bool follows_dbrefs; /* each value is judged by the collection that its own document names */

    /* The clauses. One that is not given is all zeros. */
    struct buffer when; /* filters, as BSON */
    struct buffer where;
    char *same;
    char *prefix;
    struct buffer allowed; /* a BSON array */
    bool is_required;
    bool is_as_text;
    enum on_delete on_delete;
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

void key_array_free(key_array *keys);

/* Whether a target must also pass `where` or `same`. */
static inline bool rule_admits_some(const struct rule *rule)
{
    return rule->where.length > 0 || rule->same;
}

static inline bool rule_has_target(const struct rule *rule)
{
    return rule->targets.count > 0 || rule->absent.count > 0;
}

#endif
