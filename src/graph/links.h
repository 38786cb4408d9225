/* Gives an edit the keys and the reference values of one document, as the graph reads them.
 *
 *     links_start         once
 *     link_reader_read    for each document, with a reader for each thread
 *     link_reader_free, and then links_free
 */
#ifndef GRAPH_LINKS_H
#define GRAPH_LINKS_H

#include "graph/graph.h"
#include "graph/walker.h"

/* A graph's references as the rules of a schema. It must not move, and the graph and the catalog
 * must outlive it. */
struct links {
    struct rules rules; /* They point into the graph's rows. */
    const struct graph *graph;
    size_array rows; /* for each rule */
    struct schema schema;
};

void links_start(struct links *links, const struct catalog *catalog, const struct graph *graph);

/* The links may be all zeros. */
void links_free(struct links *links);

/* A value that may be referred to. Every _id is one. */
struct link_key {
    uint32_t path;  /* its number in the schema, as links_key_path gives it */
    uint32_t field; /* the offset of its type's byte, as a node of an outline has it */
    struct fingerprint print;
};

/* A value at the path of a reference. One that means "none", or that a rule allows, is left out. */
struct link {
    size_t row;
    const struct rule *rule; /* one of the links' own, or NULL if no `when` is for the value */
    size_t named; /* the collection that its document names, DBREF_ABSENT or DBREF_NONE */
    uint32_t tag; /* its number in the schema, which tells all but the key and its place */
    uint32_t field;
    bool is_name;             /* it is the key of a map, and not the field's value */
    bool is_zero;             /* the all-zero id, which means "none" unless a target has it */
    bool is_sentinel;         /* 0, -1 or a word such as NULL */
    bool is_like_key;         /* with no target it dangles, and is neither malformed nor other */
    uint32_t text_start;      /* the length of the prefix that comes before the key, or 0 */
    struct fingerprint print; /* of the key alone */
};

/* What the links with a tag of values have in common. */
struct link link_of_tag(struct links *links, uint32_t number);

/* The key that a link of the document spells. A name or a part of a text is built in `text`. */
struct value link_key_value(const struct link *link, struct span document, struct buffer *text);

/* The schema's path of one of a rule's keys. */
static inline uint32_t links_key_path(const struct links *links, const struct rule *rule,
                                      size_t key)
{
    const struct schema *schema = &links->schema;
    return schema->rule_keys.items[schema->first_keys.items[rule - links->rules.list.items] + key];
}

/* Flags the paths that lead to any key, and to the values of the rules whose flags are set. */
bool *links_find_paths(const struct links *links, const bool *rules);

/* Start it as all zeros. */
struct link_reader {
    const bool *paths; /* set this, from links_find_paths, to pass over containers at other paths */

    /* Those of the latest document, in its order. */
    ARRAY(struct link_key) keys;
    ARRAY(struct link) values;

    struct walker *walker;
    bool is_borrowed; /* the walker and its records are a check's */
    ARRAY(struct known_tag) tags;
};

/* It fails only for a document that is skimmed, and is not sound. */
bool link_reader_read(struct link_reader *reader, struct links *links, struct task *task,
                      struct failure *failure);

/* The value of the field at this offset, or with `is_name` its name. NULL if that is no link. */
const struct link *link_reader_find(const struct link_reader *reader, uint32_t field, bool is_name);

void link_reader_free(struct link_reader *reader);

#endif
