/* A team's rules, read and written. docs/rules.md has their syntax. */
#ifndef GRAPH_RULES_H
#define GRAPH_RULES_H

#include "database/catalog.h"
#include "graph/rule.h"

#define MAX_RULES_OF_PATH 1023

/* Start it as all zeros. */
struct rules {
    ARRAY(struct rule) list;
    /* Both are scoped by collection. The first has each rule's path, prefix and `when`. */
    struct names identities;
    struct names paths;
    size_array counts; /* of each path's rules */
    string_array idle; /* the rules whose collection is absent, as they were written */
};

/* Whether references are sought in the collection, and to it. */
bool refs_takes_part(const struct collection *collection);

/* Reads one rule, and adds it. It replaces an earlier one that has its path, `when` and `prefix`. A
 * collection that is absent counts as empty. A failure has the column of the fault. */
bool rules_add(struct rules *rules, const struct catalog *catalog, struct span text,
               struct failure *failure);

/* The same for a line of a file, whose name must outlive the rules. */
bool rules_add_line(struct rules *rules, const struct catalog *catalog, struct span text,
                    struct place place, struct failure *failure);

/* The same, but the rule's collections must exist, and some document must have its path. */
bool rules_require(struct rules *rules, const struct catalog *catalog, struct span text,
                   struct failure *failure);

/* Appends the text that rules_add would read as this rule. */
void rule_append(struct buffer *out, const struct catalog *catalog, const struct rule *rule);

void rules_free(struct rules *rules);

void key_array_free(key_array *keys);

#endif
