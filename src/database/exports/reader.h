/* Reads one export, on any number of threads. */
#ifndef DATABASE_EXPORTS_READER_H
#define DATABASE_EXPORTS_READER_H

#include "database/exports/format.h"
#include "database/source.h"

/* Takes over the input. `file` is for places, and must outlive the batches. */
struct reader *exports_reader(struct input *input, const struct format *format, size_t collection,
                              const char *file, struct source_options options);

#endif
