/* A source as it is after some changes, such as those of an oplog or a change stream.
 *
 *     overlay = overlay_new(base, ...);       the base is listed already
 *     overlay_put, overlay_update, ...        each change, oldest first, on one thread
 *     source = overlay_finish(overlay, ...);  from now on it is read as any source is
 *
 * The base may have been copied while the changes were made, so each of its documents may be from
 * any moment between the first change and the last. The result is that of the last. The changes lie
 * in a temporary file, so they take some 12 MB however many there are.
 *
 * All BSON must have been checked, and is copied. After a failure, only overlay_free may follow. */
#ifndef DATABASE_OVERLAY_H
#define DATABASE_OVERLAY_H

#include "database/source.h"

#define VIEWS_COLLECTION "system.views"

struct overlay;

/* It takes the base over, also on failure. The base is not read before overlay_finish. */
struct overlay *overlay_new(struct source *base, struct failure *failure);
void overlay_free(struct overlay *overlay);

/* ---- Documents. A collection that is not there comes to exist. */

/* Inserts or replaces the document, which has an _id. */
bool overlay_put(struct overlay *overlay, struct collection_name name, struct span document,
                 struct failure *failure);
bool overlay_delete(struct overlay *overlay, struct collection_name name, struct value id,
                    struct failure *failure);

/* `update` is as in an oplog: {$v: 2, diff: ...}, or $set and $unset. If the document is not there,
 * and no later change puts or deletes it, this or the reading of its collection fails. */
bool overlay_update(struct overlay *overlay, struct collection_name name, struct value id,
                    struct span update, struct failure *failure);

/* ---- Collections and views */

/* The collection as it is by now, or NULL. It lasts until the next change. */
const struct collection *overlay_find(const struct overlay *overlay, struct collection_name name);

/* Creates the collection. One of that name that is there keeps its documents, and takes the new
 * kind, metadata and so on. */
bool overlay_define(struct overlay *overlay, struct collection collection, struct failure *failure);

/* A `name.name` of "" drops the whole database, and VIEWS_COLLECTION all its views. To drop what is
 * not there does nothing. */
void overlay_drop(struct overlay *overlay, struct collection_name name);

/* Drops any collection that has the new name. It fails if none has the old. */
bool overlay_rename(struct overlay *overlay, struct collection_name from, struct collection_name to,
                    struct failure *failure);

/* Gives a listed source that has the base's kind, location and so on, and is no live one to query
 * or change. It takes the overlay over, also on failure. A base's oplog is left out. A document
 * that was changed comes after the others of its collection. */
struct source *overlay_finish(struct overlay *overlay, struct failure *failure);

#endif
