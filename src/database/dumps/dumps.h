/* The back end for what mongodump writes: a .bson file, a folder of those, or an archive. */
#ifndef DATABASE_DUMPS_DUMPS_H
#define DATABASE_DUMPS_DUMPS_H

#include "database/file_tree.h"
#include "database/source.h"

/* Both list an input from recognise_open, which stays the caller's. */
struct source *dumps_open_bson(const struct file_tree *files, const struct input *input,
                               const struct source_options *options, struct failure *failure);
struct source *dumps_open_archive(struct input *input, const struct source_options *options,
                                  struct failure *failure);

/* Whether the folder, or one within it, holds a .bson file or mongodump's metadata. */
bool dumps_is_folder(const struct file_tree *files, const char *path);

/* It is listed later, from the source's location and files. */
struct source *dumps_open_folder(const struct source_options *options);

#endif
