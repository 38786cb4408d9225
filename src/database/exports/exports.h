/* The back end for what mongoexport, Compass, the shells and scripts write: JSON, print-outs, CSV.
 */
#ifndef DATABASE_EXPORTS_EXPORTS_H
#define DATABASE_EXPORTS_EXPORTS_H

#include "database/source.h"
#include "io/input.h"

/* Takes over the input, also on failure. It is unpacked, is known not to be BSON, an archive or of
 * a foreign kind, and none of it has been consumed. */
struct source *exports_open_file(struct input *input, const char *path,
                                 const struct source_options *options, struct failure *failure);

/* The folder is known to hold no dump. */
struct source *exports_open_folder(const char *path, const struct source_options *options,
                                   struct failure *failure);

struct source *exports_open_text(const char *name, struct span text, struct failure *failure);

#endif
