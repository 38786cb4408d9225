/* mongodump --out: DATABASE/NAME.bson beside NAME.metadata.json, each perhaps gzipped. */
#include "database/dumps/metadata.h"
#include "database/reader.h"
#include "io/foreign.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

/* A dump has two levels. The rest allows for folders around it, and stops a loop of links. */
#define MAX_FOLDER_DEPTH 4
/* mongodump cuts a longer name, and ends it with a hash. */
#define MAX_STEM_LENGTH 238

#define NO_BSON "the .bson file that goes with it is missing"

struct listing {
    struct buffer *files;
    struct catalog *catalog;
    struct failure *failure;
    bool has_bson;
    struct source_skip foreign; /* the latest file of a format that we know and cannot read */
};

/* A file of the folder that is being listed. */
struct entry {
    const char *folder;
    const char *database;
    const char *path;
    struct span stem;
};

static bool skip_file(struct listing *listing, const char *path, const char *reason)
{
    return catalog_skip(listing->catalog, (struct source_skip){{"", ""}, path, reason},
                        listing->failure);
}

static bool has_bson(const struct entry *entry, const char *prefix)
{
    static const char *const endings[] = {".bson", ".bson.gz"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        char path[PATH_MAX];
        struct stat status;
        snprintf(path, sizeof path, "%s/%s%.*s%s", entry->folder, prefix, (int)entry->stem.length,
                 entry->stem.data, endings[i]);
        if (lstat(path, &status) == 0)
            return true;
    }
    return false;
}

/* mongodump writes awkward characters of a name as %XX. */
static const char *unescape(struct catalog *catalog, struct span stem, char plus)
{
    char name[NAME_MAX];
    size_t length = 0;
    for (size_t i = 0; i < stem.length && length < NAME_MAX; i++) {
        const char *at = stem.data + i;
        if (*at == '%' && i + 2 < stem.length && ascii_is_hex(at[1]) && ascii_is_hex(at[2])) {
            name[length++] = (char)(ascii_hex_value(at[1]) << 4 | ascii_hex_value(at[2]));
            i += 2;
        } else {
            name[length++] = (char)(*at == '+' ? plus : *at);
        }
    }
    return catalog_keep(catalog, (struct span){name, length});
}

/* A plain file name is the collection's, as for mongorestore, even if the file was renamed. An
 * escaped one may have been cut, so the metadata knows better. The tools that record no name there
 * leave a + as it is, and later ones write it for a space. */
static struct collection_name name_of(struct listing *listing, const struct entry *entry,
                                      const struct metadata *metadata)
{
    bool is_escaped = span_has(entry->stem, '%') || span_has(entry->stem, '+');
    if (is_escaped && metadata->name)
        return (struct collection_name){entry->database, metadata->name};
    bool is_old = metadata->bson.length > 0 && !metadata->name;
    return (struct collection_name){entry->database,
                                    unescape(listing->catalog, entry->stem, is_old ? '+' : ' ')};
}

/* Metadata with no data beside it is a view, or else a sign that a file is lost. */
static bool list_metadata(struct listing *listing, const struct entry *entry)
{
    if (has_bson(entry, "") || has_bson(entry, BUCKETS_PREFIX))
        return true;
    struct metadata metadata;
    struct failure cause;
    bool is_read = metadata_read(&metadata, entry->path, &cause);
    struct source_skip skip = {name_of(listing, entry, &metadata), entry->path, NO_BSON};

    /* NAME.bson.zst comes just before NAME.metadata.json, and is the better explanation. */
    struct span rest = span_of(listing->foreign.file);
    size_t shared = (size_t)(span_end(entry->stem) - entry->path);
    if (strncmp(rest.data, entry->path, shared) == 0 &&
        span_starts_with(span_after(rest, shared), ".bson.")) {
        skip.file = listing->foreign.file;
        skip.reason = listing->foreign.reason;
    } else if (!is_read) {
        failure_within(&cause, "it has no .bson file, and cannot be read");
        skip.reason = cause.message;
    }

    /* The buckets of a long name are cut and hashed apart from it, and are skipped where they lie.
     */
    bool has_cut_buckets =
        metadata.is_time_series && strlen(BUCKETS_PREFIX) + entry->stem.length > MAX_STEM_LENGTH;
    bool ok = metadata.is_view || has_cut_buckets ||
              catalog_lose(listing->catalog, skip, listing->failure);
    metadata_free(&metadata);
    return ok;
}

static bool add_collection(struct listing *listing, struct entry entry,
                           const struct metadata *metadata)
{
    bool is_buckets = span_drop_prefix(&entry.stem, BUCKETS_PREFIX) || metadata->is_time_series;
    struct source_skip skip = {name_of(listing, &entry, metadata), entry.path, NULL};
    struct stat status;
    if (stat(entry.path, &status) != 0)
        skip.reason = strerror(errno);
    else if (S_ISREG(status.st_mode) && status.st_size == 0 &&
             span_ends_with(span_of(entry.path), ".gz"))
        skip.reason = NO_GZIP;
    if (skip.reason)
        return catalog_lose(listing->catalog, skip, listing->failure);
    if (is_buckets) {
        skip.reason = SKIP_BUCKETS;
        return catalog_skip(listing->catalog, skip, listing->failure);
    }

    struct catalog_entry collection = {skip.collection, entry.path, metadata->has_collation};
    struct dump_file file = {catalog_add(listing->catalog, collection, listing->failure),
                             (uint64_t)status.st_size};
    if (file.collection == NO_NAME)
        return false;
    buffer_add(listing->files, &file, sizeof file);
    return buffer_check(listing->files, listing->failure);
}

static bool list_bson(struct listing *listing, const struct entry *entry)
{
    struct metadata metadata;
    enum step step = metadata_read_beside(&metadata, entry->path, listing->failure);
    if (step == STEP_FAILED &&
        !catalog_skip_metadata(listing->catalog, entry->path, listing->failure))
        return false;
    /* A collection that happens to be called oplog has metadata. */
    if (step == STEP_END && span_is(entry->stem, "oplog"))
        return skip_file(listing, entry->path, SKIP_OPLOG);
    listing->has_bson = true;
    bool ok = add_collection(listing, *entry, &metadata);
    metadata_free(&metadata);
    return ok;
}

static const char *describe_foreign_file(const char *path)
{
    struct input input;
    struct failure ignored; /* the file is skipped in any case */
    if (!input_open(&input, path, UNPACK_GZIP, &ignored))
        return NULL;
    (void)input_need(&input, FOREIGN_HEAD_SIZE, &ignored);
    const char *description = foreign_describe(input.window);
    input_close(&input);
    return description;
}

static bool list_stray(struct listing *listing, const char *path, bool is_regular)
{
    const char *foreign = is_regular ? describe_foreign_file(path) : NULL;
    if (foreign)
        listing->foreign =
            (struct source_skip){{"", ""}, catalog_keep(listing->catalog, span_of(path)), foreign};
    return skip_file(listing, path, foreign ? foreign : "the file is no part of a dump");
}

static bool list_folder(struct listing *listing, const char *folder, int depth);

static bool list_entry(struct listing *listing, const char *folder, const char *database,
                       const char *name, int depth)
{
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s%s%s", folder,
                          span_ends_with(span_of(folder), "/") ? "" : "/", name);
    if ((size_t)length >= sizeof path)
        return failure_input(listing->failure, "%s: %s", path, strerror(ENAMETOOLONG));
    struct stat status;
    bool exists = stat(path, &status) == 0;
    int error = errno;
    if (exists && S_ISDIR(status.st_mode))
        return *name == '.' ? skip_file(listing, path, "the folder is hidden")
                            : list_folder(listing, path, depth + 1);

    struct entry entry = {folder, database, path, span_of(path + length - strlen(name))};
    span_drop_suffix(&entry.stem, ".gz");
    if (span_drop_suffix(&entry.stem, METADATA_SUFFIX))
        return list_metadata(listing, &entry);
    if (span_drop_suffix(&entry.stem, ".bson"))
        return list_bson(listing, &entry);
    /* A broken link may have led to a whole database. */
    if (!exists && *name != '.')
        return failure_input(listing->failure, "%s: %s", path, strerror(error));
    return list_stray(listing, path, exists && S_ISREG(status.st_mode));
}

/* What mongodump, file managers and Git leave in a folder holds no documents. */
static int is_listed(const struct dirent *entry)
{
    static const char *const litter[] = {
        ".",          "..",       "prelude.json",   "prelude.json.gz",
        ".DS_Store",  "__MACOSX", "Thumbs.db",      "desktop.ini",
        ".directory", ".git",     ".gitattributes", ".gitignore",
        ".gitkeep",   ".keep"};
    struct span name = span_of(entry->d_name);
    for (size_t i = 0; i < COUNT_OF(litter); i++) {
        if (span_is(name, litter[i]))
            return false;
    }
    return !span_starts_with(name, "._") && !span_ends_with(name, ":Zone.Identifier");
}

static bool list_folder(struct listing *listing, const char *folder, int depth)
{
    if (depth > MAX_FOLDER_DEPTH)
        return failure_input(listing->failure,
                             "%s: folders nest deeper than in a dump; name the dump itself",
                             folder);
    char real_folder[PATH_MAX];
    struct dirent **entries;
    int count =
        realpath(folder, real_folder) ? scandir(folder, &entries, is_listed, alphasort) : -1;
    if (count < 0)
        return failure_input(listing->failure, "%s: %s", folder, strerror(errno));

    const char *database = strrchr(real_folder, '/') + 1;
    bool ok = true;
    for (int i = 0; i < count; i++) {
        ok = ok && list_entry(listing, folder, database, entries[i]->d_name, depth);
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

bool list_dump(struct buffer *files, struct catalog *catalog, const char *folder,
               struct failure *failure)
{
    struct listing listing = {files, catalog, failure, .foreign.file = ""};
    if (!list_folder(&listing, folder, 1))
        return false;
    if (listing.has_bson || catalog->losses.length > 0)
        return true;
    if (listing.foreign.reason)
        return failure_input(failure, "%s: there is no .bson file in this folder; %s: %s", folder,
                             listing.foreign.file, listing.foreign.reason);
    return failure_input(failure, "%s: there is no .bson file in this folder, so it is not a dump",
                         folder);
}
