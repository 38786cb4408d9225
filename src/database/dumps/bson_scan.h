/* Scans a .bson file: documents, one after another. */
#ifndef DATABASE_DUMPS_BSON_SCAN_H
#define DATABASE_DUMPS_BSON_SCAN_H

#include "database/source.h"

/* The `scan` method of a struct dump whose collections each have a file. */
struct scan *bson_scan_open(struct source *source, const struct part *part,
                            struct failure *failure);

#endif
