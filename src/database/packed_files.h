/* Files as if they had been unpacked. Their bytes lie in one temporary file, so nothing is ever
 * written to a path that a packed file chooses. */
#ifndef DATABASE_PACKED_FILES_H
#define DATABASE_PACKED_FILES_H

#include "database/file_tree.h"

/* Whether the name ends as that of zstd, xz, bzip2 or lz4 does. */
bool packed_files_is_compressed(const char *path);

/* The disk, where a file of documents may be compressed, as users.bson.zst is. */
const struct file_tree *packed_files_on_disk(void);

/* The same, but with what the input holds in place of its `location`. `*path` is the file or folder
 * to read, and lasts as long as the tree. NULL is a failure. */
const struct file_tree *packed_files_from(struct input *input, const char *location,
                                          const char **path, struct failure *failure);

#endif
