/* The back end for what mongodump writes: a .bson file, a folder of those, or an archive. */
#ifndef DATABASE_DUMPS_DUMPS_H
#define DATABASE_DUMPS_DUMPS_H

#include "database/source.h"
#include "io/input.h"

/* Both take over an input from recognise_open, also on failure. */
struct source *dumps_open_bson(struct input *input, const char *path,
                               const struct source_options *options, struct failure *failure);
struct source *dumps_open_archive(struct input *input, const char *path,
                                  const struct source_options *options, struct failure *failure);

/* Whether the folder, or one within it, holds a .bson file or mongodump's metadata. */
bool dumps_is_folder(const char *path);
struct source *dumps_open_folder(const struct source_options *options, struct failure *failure);

#endif
