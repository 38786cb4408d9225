/* Tells a file's format from its first bytes. */
#ifndef DATABASE_RECOGNISE_H
#define DATABASE_RECOGNISE_H

#include "database/file_tree.h"

#define ARCHIVE_MAGIC "\x6d\xe2\x99\x81"

enum file_format {
    FORMAT_TEXT, /* JSON, a print-out or CSV; also an empty file */
    FORMAT_BSON, /* which may be damaged */
    FORMAT_ARCHIVE,
    FORMAT_PACKED /* only from recognise_open_any */
};

/* Opens the path, or stdin for "-", and unpacks it if it is gzipped. It fails, with the cause, if
 * the file is of a kind that we know and cannot read. Nothing of the input is consumed, and its
 * window is empty only if it has ended. After a failure there is nothing to close. */
bool recognise_open(const struct file_tree *files, const char *path, struct input *input,
                    enum file_format *format, struct failure *failure);

/* The same, but it does not fail for what packed_files.h can unpack. */
bool recognise_open_any(const struct file_tree *files, const char *path, struct input *input,
                        enum file_format *format, struct failure *failure);

/* Whether the path ends in the extension, or in that and the ending of a compression. */
bool recognise_is_named(const char *path, const char *extension);

#endif
