/* What the files of a mongodump folder are called. */
#ifndef DATABASE_DUMPS_FILE_NAME_H
#define DATABASE_DUMPS_FILE_NAME_H

#include "base/buffer.h"

#include <limits.h>

/* A dump has two levels. The rest allows for folders around it, and stops a loop of links. */
#define MAX_FOLDER_DEPTH 4
/* mongodump cuts a longer name, and ends it with a hash. */
#define MAX_STEM_LENGTH 238

struct file_name {
    char text[NAME_MAX + 1];
};

/* mongodump writes awkward characters of a name as %XX. `plus` is what a + stands for. */
struct file_name file_name_unescape(struct span stem, char plus);

/* The name of a collection's file. `ending` is no longer than ".metadata.json.gz". */
struct file_name file_name_escape(const char *name, const char *ending);

/* What mongodump, file managers and Git leave behind holds no documents. */
bool file_name_is_listed(const char *file);

/* Fails if the path would be too long. */
bool file_name_join(char path[PATH_MAX], const char *folder, const char *name,
                    struct failure *failure);

#endif
