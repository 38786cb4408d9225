/* Reads a .bson file: documents, one after another. */
#ifndef DATABASE_DUMPS_BSON_READER_H
#define DATABASE_DUMPS_BSON_READER_H

#include "database/source.h"

/* The `reader` method of a struct dump whose collections each have a file. */
struct reader *bson_reader_open(struct source *source, const struct part *part,
                                struct failure *failure);

#endif
