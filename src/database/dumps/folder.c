/* mongodump --out: DATABASE/NAME.bson beside NAME.metadata.json, each perhaps gzipped. */
#include "database/dumps/bson_reader.h"
#include "database/dumps/dump.h"
#include "database/dumps/dumps.h"
#include "database/dumps/file_name.h"
#include "database/dumps/metadata.h"
#include "io/foreign.h"

#include <errno.h>

#define NO_BSON "the .bson file that goes with it is missing"

struct dump_folder {
    struct dump dump;
    bool is_one_database; /* it has a collection directly within it */
    bool has_data;        /* a .bson file, or the sign of a lost one */
    /* The latest file of a format that we know and cannot read, and what it is. */
    const char *foreign_file;
    const char *foreign_reason;
};

/* A file of the dump. */
struct dump_file {
    const struct file_tree *files;
    const char *folder;
    const char *database;
    const char *path;
    struct span stem;
    struct file_info info;
};

static bool has_bson(const struct dump_file *file, const char *prefix)
{
    for (const char *const *packing = input_packings; *packing; packing++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s%.*s.bson%s", file->folder, prefix,
                 (int)file->stem.length, file->stem.data, *packing);
        if (file->files->inspect(file->files, path).kind != FILE_ABSENT)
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

static bool add_unread(struct dump_folder *folder, struct collection collection,
                       enum collection_kind kind, const char *reason, struct failure *failure)
{
    folder->has_data = true;
    collection.kind = kind;
    collection.reason = reason;
    return listing_add(&folder->dump.source.listing, collection, failure);
}

/* NAME.bson.7z comes just before NAME.metadata.json. */
static bool follows_foreign_bson(const struct dump_folder *folder, const struct dump_file *file)
{
    size_t shared = (size_t)(span_end(file->stem) - file->path);
    return folder->foreign_file && strncmp(folder->foreign_file, file->path, shared) == 0 &&
           span_starts_with(span_of(folder->foreign_file + shared), ".bson.");
}

/* Metadata with no data beside it is a view, or else a sign that a file is lost. */
static bool add_bare_metadata(struct dump_folder *folder, const struct dump_file *file,
                              const struct metadata *metadata, const char *reason,
                              struct failure *failure)
{
    struct file_name room;
    struct collection collection = describe(file, metadata, &room);
    /* The buckets of a long name are cut and hashed apart from it, and are skipped where
     * they lie. */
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

static bool list_metadata(struct dump_folder *folder, const struct dump_file *file,
                          struct failure *failure)
{
    if (has_bson(file, "") || has_bson(file, BUCKETS_PREFIX))
        return true;
    struct metadata metadata;
    if (metadata_read(&metadata, file->files, file->path, failure)) {
        bool ok = add_bare_metadata(folder, file, &metadata, NO_BSON, failure);
        metadata_free(&metadata);
        return ok;
    }
    if (failure_is_environmental(failure) && file->info.error != ENOENT)
        return false;
    struct failure loss;
    failure_set(&loss, FAILURE_INPUT, "it has no .bson file, and cannot be read: %s",
                failure_text(failure).text);
    return add_bare_metadata(folder, file, &metadata, loss.message, failure);
}

static bool add_collection(struct dump_folder *folder, struct dump_file file,
                           const struct metadata *metadata, struct failure *failure)
{
    bool is_buckets = span_drop_prefix(&file.stem, BUCKETS_PREFIX) || metadata->is_time_series;
    struct file_name room;
    struct collection collection = describe(&file, metadata, &room);
    if (file.info.error)
        return add_unread(folder, collection, COLLECTION_LOST, strerror(file.info.error), failure);
    bool is_regular = file.info.kind == FILE_REGULAR;
    uint64_t size = file.info.size;
    if (is_regular && size == 0 && span_ends_with(span_of(file.path), ".gz"))
        return add_unread(folder, collection, COLLECTION_LOST, NO_GZIP, failure);
    if (is_buckets)
        dump_mark_buckets(&collection);

    struct source *source = &folder->dump.source;
    folder->has_data = true;
    source->is_pipe |= !is_regular && !is_buckets;
    source_add_part(source, size, size > 0 && dump_is_shareable(size));
    return listing_add(&source->listing, collection, failure);
}

static bool list_bson(struct dump_folder *folder, const struct dump_file *file,
                      struct failure *failure)
{
    struct metadata metadata;
    enum step step = metadata_read_beside(&metadata, file->files, file->path, failure);
    if (step == STEP_FAILED && !dump_skip_metadata(&folder->dump, file->path, failure))
        return false;
    /* A collection that happens to be called oplog has metadata. */
    if (step == STEP_END && span_is(file->stem, "oplog")) {
        folder->has_data = true;
        source_add_part(&folder->dump.source, file->info.size, false);
        return dump_add_oplog(&folder->dump, file->path, failure);
    }
    folder->is_one_database |= strcmp(file->folder, folder->dump.source.location) == 0;
    bool ok = add_collection(folder, *file, &metadata, failure);
    metadata_free(&metadata);
    return ok;
}

static const char *describe_foreign_file(const struct dump_file *file)
{
    struct input input;
    struct failure ignored; /* the file is skipped in any case */
    if (!files_open_unpacked(file->files, file->path, &input, &ignored))
        return NULL;
    (void)input_need(&input, FOREIGN_HEAD_SIZE, &ignored);
    const char *description = foreign_recognise(input.window).description;
    input_close(&input);
    return description;
}

static bool list_stray(struct dump_folder *folder, const struct dump_file *file,
                       struct failure *failure)
{
    const char *foreign = file->info.kind == FILE_REGULAR ? describe_foreign_file(file) : NULL;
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

static bool list_folder(struct dump_folder *folder, const char *path, int depth,
                        struct failure *failure);

static bool list_entry(struct dump_folder *folder, const char *parent, const char *database,
                       const char *name, int depth, struct failure *failure)
{
    char path[PATH_MAX];
    if (!file_name_join(path, parent, name, failure))
        return false;
    const struct file_tree *files = folder->dump.source.files;
    struct dump_file file = {.files = files,
                             .info = files->inspect(files, path),
                             .folder = parent,
                             .database = database,
                             .path = path,
                             .stem = span_of(path + strlen(path) - strlen(name))};
    if (file.info.kind == FILE_FOLDER)
        return *name == '.' ? dump_skip(&folder->dump, path, "the folder is hidden", failure)
                            : list_folder(folder, path, depth + 1, failure);

    input_drop_packing(&file.stem);
    if (span_drop_suffix(&file.stem, METADATA_SUFFIX))
        return list_metadata(folder, &file, failure);
    if (span_drop_suffix(&file.stem, ".bson"))
        return list_bson(folder, &file, failure);
    /* A broken link may have led to a whole database. */
    if (file.info.error && *name != '.') {
        errno = file.info.error;
        return failure_errno(failure, path);
    }
    return list_stray(folder, &file, failure);
}

/* It is no part of the data, so one that cannot be read counts as none. */
static void read_prelude(struct source *source, const char *folder, const char *prefix)
{
    for (const char *const *packing = input_packings; *packing && !*source->server_version;
         packing++) {
        char path[PATH_MAX];
        int length = snprintf(path, sizeof path, "%s/%sprelude.json%s", folder, prefix, *packing);
        struct metadata prelude;
        struct failure ignored;
        if (length >= PATH_MAX ||
            source->files->inspect(source->files, path).kind != FILE_REGULAR ||
            !metadata_read(&prelude, source->files, path, &ignored))
            continue;
        source_set_server_version(source,
                                  document_get(buffer_span(&prelude.bson), SPAN("ServerVersion")));
        metadata_free(&prelude);
    }
}

static bool list_folder(struct dump_folder *folder, const char *path, int depth,
                        struct failure *failure)
{
    if (depth > MAX_FOLDER_DEPTH) {
        failure_set(failure, FAILURE_LIMIT,
                    "folders nest deeper than in a dump; name the dump itself");
        return failure_locate(failure, ((struct place){path, PLACE_FILE, 0}));
    }
    struct source *source = &folder->dump.source;
    char *database = source->files->folder_name(source->files, path, failure);
    if (!database)
        return false;
    read_prelude(source, path, "");
    string_array names = {0};
    bool ok = source->files->list(source->files, path, &names, failure);
    for (size_t i = 0; ok && i < names.count; i++) {
        if (file_name_is_listed(names.items[i]))
            ok = list_entry(folder, path, database, names.items[i], depth, failure);
    }
    string_array_free(&names);
    free(database);
    return ok;
}

static bool list(struct source *source, struct failure *failure)
{
    struct dump_folder *folder = (struct dump_folder *)source;
    if (!list_folder(folder, source->location, 1, failure))
        return false;
    /* For one database's folder, mongorestore too looks in the dump around it. */
    read_prelude(source, source->location, "../");
    if (folder->is_one_database)
        return dump_skip_outer_oplog(&folder->dump, source->files, span_of(source->location),
                                     failure);
    if (folder->has_data)
        return true;
    if (folder->foreign_file)
        failure_set(failure, FAILURE_INPUT, "there is no .bson file in this folder; %s: %s",
                    folder->foreign_file, folder->foreign_reason);
    else
        failure_set(failure, FAILURE_INPUT,
                    "there is no .bson file in this folder, so it is not a dump");
    return failure_locate(failure, ((struct place){source->location, PLACE_FILE, 0}));
}

struct source *dumps_open_folder(const struct source_options *options)
{
    static const struct source_methods methods = {.list = list, .read = bson_reader_open};
    return dump_create(sizeof(struct dump_folder), &methods, options);
}
