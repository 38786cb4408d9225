/* The one walk over a document. It checks untrusted BSON, and in the same pass draws its outline:
 * a list of the fields that hold ids, with the containers that lead to them, in document order.
 * Paths are read from the outline (path.h), and changes are spliced in along it (splice.h). */
#ifndef DOCUMENT_OUTLINE_H
#define DOCUMENT_OUTLINE_H

#include "document/id_form.h"

/* The walk reads a word at a time, so this many bytes after the document must be readable. */
#define OUTLINE_PADDING 16

#define OUTLINE_TOP UINT32_MAX

/* A field. Its offsets count from the start of the document. */
struct node {
    uint32_t field; /* its type's byte, which its name follows */
    uint32_t value;
    uint32_t parent; /* the number of the container's node, or OUTLINE_TOP */
    uint32_t after;  /* the number of the first node that is not within this one */
    uint32_t path;   /* its number in a tree of paths, once path_tree_label has set it */
    uint8_t type;
    uint8_t form;    /* an enum id_form; the nodes within an ID_OBJECT are only its spelling */
    bool is_element; /* of an array, so that its name is no part of any path */
    bool has_id_key; /* its name is 24 hex digits */
};

/* Start it as all zeros. It keeps its memory from one document to the next. */
struct outline {
    bool has_all_fields; /* set this to get a node for every field */

    struct span document;
    bool is_drawn; /* otherwise it is skimmed, and only the _id is known */
    ARRAY(struct node) nodes;
    struct value id;   /* the document's _id, or MISSING_VALUE */
    uint32_t id_node;  /* its number, or OUTLINE_TOP if it has no node */
    bool has_bad_text; /* a value or a name is not UTF-8 */
};

/* Fails unless the document is sound, and no larger or deeper than a server stores. */
bool outline_draw(struct outline *outline, struct span document, struct failure *failure);

/* Finds only the _id, if that is the first field, and otherwise draws the outline. The rest of a
 * skimmed document has not been checked. */
bool outline_skim(struct outline *outline, struct span document, struct failure *failure);

void outline_free(struct outline *outline);

static inline uint32_t outline_count(const struct outline *outline)
{
    return (uint32_t)outline->nodes.count;
}

static inline const struct node *outline_at(const struct outline *outline, uint32_t number)
{
    return &outline->nodes.items[number];
}

/* The number of the last node whose field starts at or before this offset. */
uint32_t outline_find(const struct outline *outline, uint32_t field);

/* The next node that is not within an id. */
static inline uint32_t outline_next(const struct outline *outline, uint32_t number)
{
    const struct node *node = outline_at(outline, number);
    return node->form == ID_OBJECT ? node->after : number + 1;
}

static inline struct span outline_name(const struct outline *outline, const struct node *node)
{
    return (struct span){outline->document.data + node->field + 1, node->value - node->field - 2};
}

static inline struct value outline_value(const struct outline *outline, const struct node *node)
{
    const char *bytes = outline->document.data + node->value;
    return (struct value){(bson_type_t)node->type,
                          {bytes, value_size((bson_type_t)node->type, bytes)}};
}

#endif
