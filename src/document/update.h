/* $set, $unset and replacement, as MongoDB does them. */
#ifndef DOCUMENT_UPDATE_H
#define DOCUMENT_UPDATE_H

#include "base/buffer.h"
#include "document/value.h"

/* Start it as all zeros. It points into its document. */
struct update {
    ARRAY(struct update_edit) edits;
};

/* Refuses what is wrong with the update whatever it is applied to. */
bool update_compile(struct update *update, struct span document, struct failure *failure);
void update_free(struct update *update);

/* These append the new form of `stored`, which has its _id first, or refuse. */
bool update_apply(struct buffer *out, const struct update *update, struct span stored,
                  struct failure *failure);
bool update_replace(struct buffer *out, struct span replacement, struct span stored,
                    struct failure *failure);

#endif
