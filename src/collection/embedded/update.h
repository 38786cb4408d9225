/* $set, $unset and replacement, as MongoDB does them. */
#ifndef COLLECTION_EMBEDDED_UPDATE_H
#define COLLECTION_EMBEDDED_UPDATE_H

#include "documents/value.h"
#include "support/buffer.h"

/* Start it as all zeros, and free `edits`. It points into its document. */
struct update {
    struct buffer edits;
};

/* Refuses what is wrong with the update whatever it is applied to. */
bool update_compile(struct update *update, struct span document, struct failure *failure);

/* These append the new form of `stored`, which has its _id first, or refuse. */
bool update_apply(struct buffer *out, const struct update *update, struct span stored,
                  struct failure *failure);
bool replacement_apply(struct buffer *out, struct span replacement, struct span stored,
                       struct failure *failure);

#endif
