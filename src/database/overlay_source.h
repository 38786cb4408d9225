/* Reads a base source through the edits of an overlay. */
#ifndef DATABASE_OVERLAY_SOURCE_H
#define DATABASE_OVERLAY_SOURCE_H

#include "database/overlay_edits.h"
#include "database/source.h"

/* Where the documents of a listed collection come from. */
struct overlay_origin {
    size_t base;  /* its number in the base's listing, or NO_NAME */
    size_t edits; /* its number among the edits, or NO_NAME if no document is changed */
};

/* It takes both over, and lists nothing yet. */
struct source *overlay_source_new(struct source *base, struct overlay_edits *edits);

bool overlay_source_add(struct source *source, struct collection collection,
                        struct overlay_origin origin, struct failure *failure);

#endif
