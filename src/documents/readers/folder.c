/* mongodump --out: DATABASE/NAME.bson beside NAME.metadata.json, each perhaps gzipped. */
#include "documents/readers/reader.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

/* A dump has two levels. The rest allows for folders around it, and stops a loop of links. */
#define MAX_FOLDER_DEPTH 4

struct listing {
    struct buffer *files;
    struct catalog *catalog;
    struct failure *failure;
};

static bool has_sibling(const char *folder, const char *prefix, struct span stem,
                        const char *suffix)
{
    static const char *const endings[] = {"", ".gz"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s%.*s%s%s", folder, prefix, (int)stem.length, stem.data,
                 suffix, endings[i]);
        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}

/* Metadata with no data beside it is a view, or else a sign that a file is lost. */
static bool check_is_view(const char *path, struct failure *failure)
{
    struct source *source = source_open(path, NULL, failure);
    struct document metadata;
    enum step step = source ? source_next(source, &metadata, failure) : STEP_FAILED;
    struct value options =
        step == STEP_OK ? document_get(metadata.bson, SPAN("options")) : MISSING_VALUE;
    bool is_view =
        options.type == BSON_TYPE_DOCUMENT && document_get(options.bytes, SPAN("viewOn")).type;
    source_close(source);
    return is_view || (step != STEP_FAILED &&
                       fail(failure, "%s: the .bson file that goes with it is missing", path));
}

/* mongodump writes awkward characters of a name as %XX, and a space as +. */
static struct span unescape(char name[NAME_MAX], struct span stem)
{
    size_t length = 0;
    for (size_t i = 0; i < stem.length && length < NAME_MAX; i++) {
        const char *at = stem.data + i;
        bool escaped =
            *at == '%' && i + 2 < stem.length && ascii_is_hex(at[1]) && ascii_is_hex(at[2]);
        char plain = *at == '+' ? ' ' : *at;
        name[length++] =
            (char)(escaped ? (int)(ascii_hex_value(at[1]) << 4 | ascii_hex_value(at[2])) : plain);
        i += escaped ? 2 : 0;
    }
    return (struct span){name, length};
}

static bool add_file(struct listing *listing, const char *folder, const char *path,
                     struct span stem, uint64_t size)
{
    char real_folder[PATH_MAX];
    if (!realpath(folder, real_folder))
        return fail(listing->failure, "%s: %s", folder, strerror(errno));
    char name[NAME_MAX];
    struct dump_file file = {.size = size};
    file.collection =
        catalog_add(listing->catalog,
                    (struct catalog_entry){{strrchr(real_folder, '/') + 1,
                                            catalog_keep(listing->catalog, unescape(name, stem))},
                                           path,
                                           false},
                    listing->failure);
    if (file.collection == NO_NAME)
        return false;

    file.path = strdup(path);
    struct dump_file *slot = file.path ? buffer_extend(listing->files, sizeof file) : NULL;
    if (!slot) {
        free(file.path);
        return fail_memory(listing->failure);
    }
    *slot = file;
    return true;
}

static bool list_folder(struct listing *listing, const char *folder, int depth);

static bool list_entry(struct listing *listing, const char *folder, const char *name, int depth)
{
    char path[PATH_MAX];
    struct stat status;
    errno = ENAMETOOLONG;
    if ((size_t)snprintf(path, sizeof path, "%s%s%s", folder,
                         span_ends_with(span_of(folder), "/") ? "" : "/", name) >= sizeof path ||
        stat(path, &status) != 0)
        return fail(listing->failure, "%s: %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return list_folder(listing, path, depth + 1);

    struct span stem = span_of(name);
    span_drop_suffix(&stem, ".gz");
    if (span_drop_suffix(&stem, ".metadata.json"))
        return has_sibling(folder, "", stem, ".bson") ||
               has_sibling(folder, "system.buckets.", stem, ".bson") ||
               check_is_view(path, listing->failure);
    if (!span_drop_suffix(&stem, ".bson"))
        return true;
    /* A collection that happens to be called oplog has metadata. */
    bool is_oplog = span_is(stem, "oplog") && !has_sibling(folder, "", stem, ".metadata.json");
    return is_oplog || add_file(listing, folder, path, stem, (uint64_t)status.st_size);
}

/* macOS leaves ._NAME files beside those that it archives. */
static int is_listed(const struct dirent *entry)
{
    struct span name = span_of(entry->d_name);
    return !span_starts_with(name, ".") ||
           (!span_starts_with(name, "._") &&
            (span_ends_with(name, ".bson") || span_ends_with(name, ".bson.gz")));
}

static bool list_folder(struct listing *listing, const char *folder, int depth)
{
    if (depth > MAX_FOLDER_DEPTH)
        return fail(listing->failure,
                    "%s: folders nest deeper than in a dump; name the dump itself", folder);
    struct dirent **entries;
    int count = scandir(folder, &entries, is_listed, alphasort);
    if (count < 0)
        return fail(listing->failure, "%s: %s", folder, strerror(errno));

    bool ok = true;
    for (int i = 0; i < count; i++) {
        ok = ok && list_entry(listing, folder, entries[i]->d_name, depth);
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

bool list_dump(struct buffer *files, struct catalog *catalog, const char *folder,
               struct failure *failure)
{
    if (!list_folder(&(struct listing){files, catalog, failure}, folder, 1))
        return false;
    return files->length > 0 ||
           fail(failure, "%s: there is no .bson file in this folder, so it is not a dump", folder);
}
