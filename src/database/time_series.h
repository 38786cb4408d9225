/* A dump holds a time series as buckets. Their measurements are compressed, but each one's `meta`
 * is plain BSON, and that is where a series keeps its references. */
#ifndef DATABASE_TIME_SERIES_H
#define DATABASE_TIME_SERIES_H

#include "database/source.h"

/* Makes each time series of a listed dump readable, as a document for each bucket that has only the
 * metaField. That serves a search for ids, but no comparison or copy. */
void time_series_read_by_meta(struct source *source);

/* Turns a batch of such a collection's buckets into those documents. If the bounds of a bucket show
 * ids among its measurements, other than _id, it sets the collection's `has_unread_ids`. */
bool time_series_take_meta(const struct collection *series, struct batch *batch,
                           struct failure *failure);

#endif
