/* Reads a .bson file that is not gzipped on several threads at once. */
#ifndef DATABASE_DUMPS_RANGE_READER_H
#define DATABASE_DUMPS_RANGE_READER_H

#include "database/source.h"

/* Takes over the descriptor. `file` is for places, and must outlive the batches. */
struct reader *range_reader_open(int descriptor, const char *file, size_t collection);

#endif
