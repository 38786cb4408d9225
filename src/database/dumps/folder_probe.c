/* Tells a mongodump folder from a folder of exports. */
#include "database/dumps/dumps.h"
#include "database/dumps/file_name.h"
#include "database/dumps/metadata.h"
#include "database/recognise.h"

#include <sys/stat.h>

struct signs {
    bool of_dump;
    bool has_top_file;
    bool is_too_deep;
};

/* Compass gives the same ending to the export of a collection that is called metadata. */
static bool is_metadata(const char *path)
{
    struct metadata metadata;
    struct failure ignored; /* the listing meets it again */
    if (!metadata_read(&metadata, path, &ignored))
        return true;
    struct span fields = buffer_span(&metadata.bson);
    bool is_export = !metadata.name && document_get(fields, SPAN("options")).type == TYPE_MISSING &&
                     document_get(fields, SPAN("indexes")).type == TYPE_MISSING;
    metadata_free(&metadata);
    return !is_export;
}

static void probe_folder(struct signs *signs, const char *folder, int depth);

static void probe_entry(struct signs *signs, const char *folder, const char *name, int depth)
{
    char path[PATH_MAX];
    struct failure ignored;
    struct stat status;
    if (!file_name_join(path, folder, name, &ignored)) {
        signs->is_too_deep = true;
    } else if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        if (*name != '.')
            probe_folder(signs, path, depth + 1);
    } else {
        signs->has_top_file |= depth == 1;
        signs->of_dump = recognise_is_named(name, ".bson") ||
                         (recognise_is_named(name, METADATA_SUFFIX) && is_metadata(path));
    }
}

static void probe_folder(struct signs *signs, const char *folder, int depth)
{
    if (depth > MAX_FOLDER_DEPTH) {
        signs->is_too_deep = true;
        return;
    }
    /* What cannot be looked into may be a dump, whose listing then gives the cause. */
    DIR *directory = opendir(folder);
    signs->of_dump = !directory;
    if (!directory)
        return;
    const struct dirent *entry;
    while (!signs->of_dump && (entry = readdir(directory))) {
        if (file_name_is_listed(entry))
            probe_entry(signs, folder, entry->d_name, depth);
    }
    closedir(directory);
}

bool dumps_is_folder(const char *path)
{
    struct signs signs = {0};
    probe_folder(&signs, path, 1);
    return signs.of_dump || (signs.is_too_deep && !signs.has_top_file);
}
