/* The files of a source of exports, however they were found. */
#ifndef DATABASE_EXPORTS_FILES_H
#define DATABASE_EXPORTS_FILES_H

#include "database/exports/format.h"
#include "database/source.h"

struct export_file {
    const struct format *format; /* NULL if the file is not read */
    uint64_t size;
    bool was_read; /* so its notes have been given */
};

/* A source with no files yet. */
struct source *exports_create(const struct source_options *options);

/* Lists the file as this collection. */
bool exports_add(struct source *source, struct collection collection, struct export_file file,
                 struct failure *failure);

/* Consumes a byte order mark, and tells the format from what follows. NULL is a failure. */
const struct format *exports_recognise(struct input *input, struct failure *failure);

#define EXPORTS_EMPTY "the file is empty"

#endif
