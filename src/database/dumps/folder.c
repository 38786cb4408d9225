/* mongodump --out: DATABASE/NAME.bson beside NAME.metadata.json, each perhaps gzipped. */
#include "database/dumps/bson_reader.h"
#include "database/dumps/dump.h"
#include "database/dumps/dumps.h"
#include "database/dumps/file_name.h"
#include "database/dumps/metadata.h"
#include "io/foreign.h"

#include <errno.h>
#include <sys/stat.h>

#define NO_BSON "the .bson file that goes with it is missing"

struct folder {
    struct dump dump;
    part_array parts; /* one for each collection that has documents or is raw */
    bool has_data;    /* a .bson file, or the sign of a lost one */
    /* The latest file of a format that we know and cannot read, and what it is. */
    const char *foreign_file;
    const char *foreign_reason;
};

/* A file of the dump. */
struct dump_file {
    const char *folder;
    const char *database;
    const char *path;
    struct span stem;
    int error; /* from stat, or 0 */
    struct stat status;
};

static bool has_bson(const struct dump_file *file, const char *prefix)
{
    static const char *const endings[] = {".bson", ".bson.gz"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        char path[PATH_MAX];
        struct stat status;
        snprintf(path, sizeof path, "%s/%s%.*s%s", file->folder, prefix, (int)file->stem.length,
                 file->stem.data, endings[i]);
        if (lstat(path, &status) == 0)
            return true;
    }
    return false;
}

/* A plain file name is the collection's, as for mongorestore, even if the file was renamed. An
 * escaped one may have been cut, so the metadata knows better. The tools that record no name there
 * leave a + as it is, and later ones write it for a space. The result may point into `room`. */
static struct collection describe(const struct dump_file *file, const struct metadata *metadata,
                                  struct file_name *room)
{
    bool is_escaped = span_has(file->stem, '%') || span_has(file->stem, '+');
    bool is_old = metadata->bson.length > 0 && !metadata->name;
    *room = file_name_unescape(file->stem, is_old ? '+' : ' ');
    const char *name = is_escaped && metadata->name ? metadata->name : room->text;
    return metadata_collection(metadata, (struct collection_name){file->database, name},
                               file->path);
}

static bool add_unread(struct folder *folder, struct collection collection,
                       enum collection_kind kind, const char *reason, struct failure *failure)
{
    folder->has_data = true;
    collection.kind = kind;
    collection.reason = reason;
    return listing_add(&folder->dump.source.listing, collection, failure);
}

/* NAME.bson.zst comes just before NAME.metadata.json. */
static bool follows_foreign_bson(const struct folder *folder, const struct dump_file *file)
{
    size_t shared = (size_t)(span_end(file->stem) - file->path);
    return folder->foreign_file && strncmp(folder->foreign_file, file->path, shared) == 0 &&
           span_starts_with(span_of(folder->foreign_file + shared), ".bson.");
}

/* Metadata with no data beside it is a view, or else a sign that a file is lost. */
static bool add_bare_metadata(struct folder *folder, const struct dump_file *file,
                              const struct metadata *metadata, const char *reason,
                              struct failure *failure)
{
    struct file_name room;
    struct collection collection = describe(file, metadata, &room);
    /* The buckets of a long name are cut and hashed apart from it, and are skipped where they lie.
     */
    if (metadata->is_time_series && strlen(BUCKETS_PREFIX) + file->stem.length > MAX_STEM_LENGTH)
        return true;
    if (metadata->is_view) {
        collection.kind = COLLECTION_VIEW;
        return listing_add(&folder->dump.source.listing, collection, failure);
    }
    if (follows_foreign_bson(folder, file)) {
        collection.file = folder->foreign_file;
        reason = folder->foreign_reason;
    }
    return add_unread(folder, collection, COLLECTION_LOST, reason, failure);
}

static bool list_metadata(struct folder *folder, const struct dump_file *file,
                          struct failure *failure)
{
    if (has_bson(file, "") || has_bson(file, BUCKETS_PREFIX))
        return true;
    struct metadata metadata;
    if (metadata_read(&metadata, file->path, failure)) {
        bool ok = add_bare_metadata(folder, file, &metadata, NO_BSON, failure);
        metadata_free(&metadata);
        return ok;
    }
    if (failure_is_environmental(failure) && file->error != ENOENT)
        return false;
    struct failure loss;
    failure_set(&loss, FAILURE_INPUT, "it has no .bson file, and cannot be read: %s",
                failure_text(failure).text);
    return add_bare_metadata(folder, file, &metadata, loss.message, failure);
}

/* The part is that of the next entry of the listing. */
static bool add_part(struct folder *folder, uint64_t size)
{
    struct part part = {.collection = listing_count(&folder->dump.source.listing),
                        .size = size,
                        .is_shareable = size > 0 && dump_is_shareable(size)};
    array_push(&folder->parts, part);
    return true;
}

static bool add_collection(struct folder *folder, struct dump_file file,
                           const struct metadata *metadata, struct failure *failure)
{
    bool is_buckets = span_drop_prefix(&file.stem, BUCKETS_PREFIX) || metadata->is_time_series;
    struct file_name room;
    struct collection collection = describe(&file, metadata, &room);
    if (file.error)
        return add_unread(folder, collection, COLLECTION_LOST, strerror(file.error), failure);
    bool is_regular = S_ISREG(file.status.st_mode);
    uint64_t size = is_regular ? (uint64_t)file.status.st_size : 0;
    if (is_regular && size == 0 && span_ends_with(span_of(file.path), ".gz"))
        return add_unread(folder, collection, COLLECTION_LOST, NO_GZIP, failure);
    if (is_buckets)
        dump_mark_buckets(&collection);

    struct source *source = &folder->dump.source;
    folder->has_data = true;
    source->is_pipe |= !is_regular && !is_buckets;
    return add_part(folder, size) && listing_add(&source->listing, collection, failure);
}

static bool list_bson(struct folder *folder, const struct dump_file *file, struct failure *failure)
{
    struct metadata metadata;
    enum step step = metadata_read_beside(&metadata, file->path, failure);
    if (step == STEP_FAILED && !dump_skip_metadata(&folder->dump, file->path, failure))
        return false;
    /* A collection that happens to be called oplog has metadata. */
    if (step == STEP_END && span_is(file->stem, "oplog"))
        return add_part(folder, (uint64_t)file->status.st_size) &&
               dump_skip_oplog(&folder->dump, file->path, failure);
    bool ok = add_collection(folder, *file, &metadata, failure);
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
    const char *description = foreign_recognise(input.window).description;
    input_close(&input);
    return description;
}

static bool list_stray(struct folder *folder, const struct dump_file *file, struct failure *failure)
{
    bool is_regular = !file->error && S_ISREG(file->status.st_mode);
    const char *foreign = is_regular ? describe_foreign_file(file->path) : NULL;
    if (!dump_skip(&folder->dump, file->path, foreign ? foreign : "the file is no part of a dump",
                   failure))
        return false;
    if (foreign) {
        const struct listing *listing = &folder->dump.source.listing;
        folder->foreign_file = listing_at(listing, listing_count(listing) - 1)->file;
        folder->foreign_reason = foreign;
    }
    return true;
}

static bool list_folder(struct folder *folder, const char *path, int depth,
                        struct failure *failure);

static bool list_entry(struct folder *folder, const char *parent, const char *database,
                       const char *name, int depth, struct failure *failure)
{
    char path[PATH_MAX];
    if (!file_name_join(path, parent, name, failure))
        return false;
    struct dump_file file = {.folder = parent,
                             .database = database,
                             .path = path,
                             .stem = span_of(path + strlen(path) - strlen(name))};
    file.error = stat(path, &file.status) == 0 ? 0 : errno;
    if (!file.error && S_ISDIR(file.status.st_mode))
        return *name == '.' ? dump_skip(&folder->dump, path, "the folder is hidden", failure)
                            : list_folder(folder, path, depth + 1, failure);

    span_drop_suffix(&file.stem, ".gz");
    if (span_drop_suffix(&file.stem, METADATA_SUFFIX))
        return list_metadata(folder, &file, failure);
    if (span_drop_suffix(&file.stem, ".bson"))
        return list_bson(folder, &file, failure);
    /* A broken link may have led to a whole database. */
    if (file.error && *name != '.') {
        errno = file.error;
        return failure_errno(failure, path);
    }
    return list_stray(folder, &file, failure);
}

/* It is no part of the data, so one that cannot be read counts as none. */
static bool read_prelude(struct folder *folder, const char *parent, const char *prefix,
                         struct failure *failure)
{
    static const char *const endings[] = {"", ".gz"};
    struct source *source = &folder->dump.source;
    for (size_t i = 0; i < COUNT_OF(endings) && !*source->server_version; i++) {
        char path[PATH_MAX];
        struct stat status;
        struct metadata prelude;
        if (snprintf(path, sizeof path, "%s/%sprelude.json%s", parent, prefix, endings[i]) >=
                PATH_MAX ||
            stat(path, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        if (metadata_read(&prelude, path, failure))
            source_set_server_version(
                source, document_get(buffer_span(&prelude.bson), SPAN("ServerVersion")));
        else if (failure->kind == FAILURE_MEMORY)
            return false;
        metadata_free(&prelude);
    }
    return true;
}

static bool list_folder(struct folder *folder, const char *path, int depth, struct failure *failure)
{
    if (depth > MAX_FOLDER_DEPTH) {
        failure_set(failure, FAILURE_LIMIT,
                    "folders nest deeper than in a dump; name the dump itself");
        return failure_locate(failure, ((struct place){path, PLACE_FILE, 0}));
    }
    char real_path[PATH_MAX];
    struct dirent **entries;
    int count =
        realpath(path, real_path) ? scandir(path, &entries, file_name_is_listed, alphasort) : -1;
    if (count < 0)
        return failure_errno(failure, path);

    const char *database = strrchr(real_path, '/') + 1;
    bool ok = read_prelude(folder, path, "", failure);
    for (int i = 0; i < count; i++) {
        ok = ok && list_entry(folder, path, database, entries[i]->d_name, depth, failure);
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

static bool list(struct source *source, struct failure *failure)
{
    struct folder *folder = (struct folder *)source;
    if (!list_folder(folder, source->location, 1, failure))
        return false;
    /* For one database's folder, mongorestore too looks in the dump around it. */
    if (folder->has_data)
        return read_prelude(folder, source->location, "../", failure);
    if (folder->foreign_file)
        failure_set(failure, FAILURE_INPUT, "there is no .bson file in this folder; %s: %s",
                    folder->foreign_file, folder->foreign_reason);
    else
        failure_set(failure, FAILURE_INPUT,
                    "there is no .bson file in this folder, so it is not a dump");
    return failure_locate(failure, ((struct place){source->location, PLACE_FILE, 0}));
}

static bool plan(struct source *source, const bool *wanted, size_t threads, part_array *parts,
                 struct failure *failure)
{
    (void)failure;
    (void)threads;
    const struct folder *folder = (struct folder *)source;
    for (size_t i = 0; i < folder->parts.count; i++) {
        const struct part *part = &folder->parts.items[i];
        if (wanted[part->collection])
            array_push(parts, *part);
    }
    return true;
}

static void close_folder(struct source *source)
{
    array_free(&((struct folder *)source)->parts);
    dump_close(source);
}

struct source *dumps_open_folder(const struct source_options *options, struct failure *failure)
{
    static const struct source_methods methods = {
        .list = list, .plan = plan, .read = bson_reader_open, .close = close_folder};
    return dump_create(sizeof(struct folder), &methods, options, failure);
}
