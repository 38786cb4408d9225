/* Where dumps and exports find their files. They list and open them only through this, so the files
 * need not lie on a disk. Paths are written as on a disk, and name the files in messages. */
#ifndef DATABASE_FILE_TREE_H
#define DATABASE_FILE_TREE_H

#include "base/array.h"
#include "io/input.h"

enum file_kind {
    FILE_ABSENT,
    FILE_BROKEN, /* its name is there, as that of a link to nothing is */
    FILE_REGULAR,
    FILE_FOLDER,
    FILE_SPECIAL /* such as a pipe */
};

struct file_info {
    enum file_kind kind;
    int error;     /* the errno for one that is absent or broken, and otherwise 0 */
    uint64_t size; /* of a regular file */
};

/* An implementation's own struct starts with this one. Any thread may call all but `close`. */
struct file_tree {
    /* It follows links. */
    struct file_info (*inspect)(const struct file_tree *tree, const char *path);
    /* Appends the names within a folder in the order of their bytes, without . and .. */
    bool (*list)(const struct file_tree *tree, const char *folder, string_array *names,
                 struct failure *failure);
    /* The folder's own name, also if the path is "." or a link, for the caller to free; or NULL. */
    char *(*folder_name)(const struct file_tree *tree, const char *folder, struct failure *failure);
    /* As input_open does with KEEP_GZIP. */
    bool (*open)(const struct file_tree *tree, const char *path, struct input *input,
                 struct failure *failure);
    /* A descriptor that pread can read the file from, for the caller to close; or else -1. */
    int (*open_for_ranges)(const struct file_tree *tree, const char *path);
    void (*close)(const struct file_tree *tree);
};

extern const struct file_tree disk_files;

/* The disk, but with a pipe's content in a temporary file, which can be opened any number of times
 * by `*name`. The path "-" is stdin. NULL is a failure. */
const struct file_tree *files_with_copy_of(const char *pipe, const char **name,
                                           struct failure *failure);

void files_sort_names(string_array *names);

/* As input_open does with UNPACK_GZIP. */
bool files_open_unpacked(const struct file_tree *tree, const char *path, struct input *input,
                         struct failure *failure);

#endif
