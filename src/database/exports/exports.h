/* The back end for what mongoexport, Compass, the shells and scripts write: JSON,
 * print-outs, CSV. */
#ifndef DATABASE_EXPORTS_EXPORTS_H
#define DATABASE_EXPORTS_EXPORTS_H

#include "database/file_tree.h"
#include "database/source.h"

/* Lists an input of FORMAT_TEXT from recognise_open, which stays the caller's. */
struct source *exports_open_file(struct input *input, const struct source_options *options,
                                 struct failure *failure);

/* The folder is known to hold no dump. */
struct source *exports_open_folder(const struct file_tree *files, const char *path,
                                   const struct source_options *options, struct failure *failure);

struct source *exports_open_text(const char *name, struct span text, struct failure *failure);

#endif
