/* The changed documents of an overlay, by collection and _id, in a temporary SQLite database. Of
 * each it knows the last form, or that it is gone, or the updates that wait for its first form. */
#ifndef DATABASE_OVERLAY_EDITS_H
#define DATABASE_OVERLAY_EDITS_H

#include "database/batch.h"

struct overlay_edits;

struct overlay_edits *edits_new(struct failure *failure);
void edits_free(struct overlay_edits *edits);

/* These come first, on one thread. A collection is any number. */
bool edits_put(struct overlay_edits *edits, size_t collection, struct span document,
               struct failure *failure);
bool edits_delete(struct overlay_edits *edits, size_t collection, struct value id,
                  struct failure *failure);
bool edits_update(struct overlay_edits *edits, size_t collection, struct value id,
                  struct span update, struct failure *failure);

/* Any thread may call the next two. */

/* Takes the changed documents out of a batch, and applies the updates that wait for them. After a
 * failure the batch holds the documents before it. */
bool edits_take_from(struct overlay_edits *edits, size_t collection, struct batch *batch,
                     struct failure *failure);

/* Once all batches have been through that: fills one with changed documents, or gives STEP_END.
 * `position` starts at 0. It fails if an update is still waiting. */
enum step edits_fill(struct overlay_edits *edits, size_t collection, int64_t *position,
                     struct batch *batch, struct failure *failure);

#endif
