/* Copies a document with some fields renamed, replaced or removed, and all else byte for byte. The
 * nodes must come in the outline's order, a node's name before its value, and none within a
 * replaced or removed value. */
#ifndef DOCUMENT_SPLICE_H
#define DOCUMENT_SPLICE_H

#include "document/outline.h"

struct splice {
    const struct outline *outline;
    struct buffer *out;
    size_t start;    /* of the copy, in `out` */
    uint32_t copied; /* how much of the document has been dealt with */
    size_t type_at;  /* where the type of the latest node went */
    size_t depth;
    struct {
        uint32_t node;
        size_t length_at;
        bool has_gaps; /* it is an array that has lost an element */
    } open[MAX_DEPTH]; /* the containers of the latest node, whose lengths follow each change */
};

/* The copy goes onto the end of `out`. */
void splice_start(struct splice *splice, const struct outline *outline, struct buffer *out);
void splice_name(struct splice *splice, uint32_t node, struct span name);
void splice_value(struct splice *splice, uint32_t node, struct value value);

/* Removes a field or an element, whose name must not have been replaced. The later elements of an
 * array move up. */
void splice_remove(struct splice *splice, uint32_t node);

/* Returns the copy. It may be too large to store. */
struct span splice_finish(struct splice *splice);

#endif
