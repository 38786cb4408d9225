/* Tells a mongodump folder from a folder of exports. */
#include "database/dumps/dumps.h"
#include "database/dumps/file_name.h"
#include "database/dumps/metadata.h"
#include "database/recognise.h"

struct folder_signs {
    const struct file_tree *files;
    bool of_dump;
    bool has_top_file;
    bool is_too_deep;
};

/* Compass gives the same ending to the export of a collection that is called metadata. */
static bool is_metadata(const struct file_tree *files, const char *path)
{
    struct metadata metadata;
    struct failure ignored; /* the listing meets it again */
    if (!metadata_read(&metadata, files, path, &ignored))
        return true;
    struct span fields = buffer_span(&metadata.bson);
    bool is_export = !metadata.name && document_get(fields, SPAN("options")).type == TYPE_MISSING &&
                     document_get(fields, SPAN("indexes")).type == TYPE_MISSING;
    metadata_free(&metadata);
    return !is_export;
}

static void probe_folder(struct folder_signs *signs, const char *folder, int depth);

static void probe_entry(struct folder_signs *signs, const char *folder, const char *name, int depth)
{
    char path[PATH_MAX];
    struct failure ignored;
    if (!file_name_join(path, folder, name, &ignored)) {
        signs->is_too_deep = true;
    } else if (signs->files->inspect(signs->files, path).kind == FILE_FOLDER) {
        if (*name != '.')
            probe_folder(signs, path, depth + 1);
    } else {
        signs->has_top_file |= depth == 1;
        signs->of_dump =
            recognise_is_named(name, ".bson") ||
            (recognise_is_named(name, METADATA_SUFFIX) && is_metadata(signs->files, path));
    }
}

static void probe_folder(struct folder_signs *signs, const char *folder, int depth)
{
    if (depth > MAX_FOLDER_DEPTH) {
        signs->is_too_deep = true;
        return;
    }
    /* What cannot be looked into may be a dump, whose listing then gives the cause. */
    string_array names = {0};
    struct failure ignored;
    signs->of_dump = !signs->files->list(signs->files, folder, &names, &ignored);
    for (size_t i = 0; i < names.count && !signs->of_dump; i++) {
        if (file_name_is_listed(names.items[i]))
            probe_entry(signs, folder, names.items[i], depth);
    }
    string_array_free(&names);
}

bool dumps_is_folder(const struct file_tree *files, const char *path)
{
    struct folder_signs signs = {.files = files};
    probe_folder(&signs, path, 1);
    return signs.of_dump || (signs.is_too_deep && !signs.has_top_file);
}
