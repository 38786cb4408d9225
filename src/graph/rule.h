/* What a team says that a path refers to. docs/rules.md describes each part. */
#ifndef GRAPH_RULE_H
#define GRAPH_RULE_H

#include "base/buffer.h"

#define MAX_PREFIX_LENGTH 65535
#define MAX_ALLOWED_VALUES 1000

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
    struct place place;  /* its line in a file; `file` is NULL if it is from none */
    size_t key_column;
    size_t same_column;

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
