/* Lists a folder of exports. Each entry that is not hidden is read, or else is listed with why not.
 */
#include "database/exports/exports.h"
#include "database/exports/files.h"
#include "database/recognise.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#define GRIDFS_BUCKET "fs"

enum extension { EXTENSION_OTHER, EXTENSION_JSON, EXTENSION_CSV };

struct entry {
    const char *path;
    const char *name; /* its stem, or "" if it is no export */
    enum collection_kind kind;
    const char *reason;
    struct export_file file;
};

struct folder {
    const char *path;
    struct buffer entries;
    struct names texts;
    const struct entry *foreign; /* the first file that we know and cannot read, if any */
};

/* Returns a copy that lasts as long as the folder, or NULL. */
static const char *keep(struct folder *folder, struct span text, struct failure *failure)
{
    size_t number = names_add(&folder->texts, 0, text);
    if (number != NO_NAME)
        return names_at(&folder->texts, number)->text.data;
    (void)failure_memory(failure);
    return NULL;
}

static bool add_entry(struct folder *folder, const char *name, struct failure *failure)
{
    if (BUFFER_COUNT(folder->entries, struct entry) == LISTING_LIMIT) {
        failure_set(failure, FAILURE_LIMIT, "the folder has more files than the limit of %d",
                    LISTING_LIMIT);
        return failure_locate(failure, ((struct place){folder->path, PLACE_FILE, 0}));
    }
    struct buffer path = {0};
    bool has_slash = span_ends_with(span_of(folder->path), "/");
    buffer_format(&path, "%s%s%s", folder->path, has_slash ? "" : "/", name);
    struct entry entry = {.name = "", .kind = COLLECTION_SKIPPED};
    if (buffer_check(&path, failure))
        entry.path = keep(folder, buffer_span(&path), failure);
    buffer_free(&path);
    if (!entry.path)
        return false;
    buffer_add(&folder->entries, &entry, sizeof entry);
    return buffer_check(&folder->entries, failure);
}

static bool read_entries(struct folder *folder, struct failure *failure)
{
    DIR *directory = opendir(folder->path);
    if (!directory)
        return failure_errno(failure, folder->path);
    bool ok = true;
    while (ok) {
        errno = 0;
        const struct dirent *found = readdir(directory);
        if (!found) {
            if (errno != 0)
                ok = failure_errno(failure, folder->path);
            break;
        }
        if (found->d_name[0] != '.')
            ok = add_entry(folder, found->d_name, failure);
    }
    closedir(directory);
    return ok;
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const struct entry *)a)->path, ((const struct entry *)b)->path);
}

static enum extension extension_of(const char *path)
{
    struct span extension = span_of(span_end(input_file_stem(path)));
    span_drop_suffix(&extension, ".gz");
    if (span_is_any_case(extension, ".json") || span_is_any_case(extension, ".jsonl") ||
        span_is_any_case(extension, ".ndjson"))
        return EXTENSION_JSON;
    if (span_is_any_case(extension, ".csv") || span_is_any_case(extension, ".tsv"))
        return EXTENSION_CSV;
    return EXTENSION_OTHER;
}

static bool starts_with_document(struct span text)
{
    text = span_trim(text);
    if (span_drop_prefix(&text, "["))
        text = span_trim(text);
    return span_starts_with(text, "{");
}

/* Any prose would pass for CSV, so the name has a say: only it makes a file CSV, and a file that is
 * named as an export is one, whatever has become of it. */
static bool examine_text(struct entry *entry, struct input *input, struct failure *failure)
{
    if (input->window.length == 0) {
        entry->reason = EXPORTS_EMPTY;
        return true;
    }
    const struct format *format = exports_recognise(input, failure);
    if (!format)
        return false;
    enum extension extension = extension_of(entry->path);
    if (extension == EXTENSION_OTHER && !starts_with_document(input->window)) {
        entry->reason = "it starts with no document, and is not named as JSON or CSV";
        return true;
    }
    entry->kind = COLLECTION_PLAIN;
    entry->file.format = extension == EXTENSION_CSV ? format : &format_text;
    entry->file.size = input->file_size;
    return true;
}

static bool examine_file(struct entry *entry, struct failure *failure)
{
    struct stat status;
    if (stat(entry->path, &status) != 0)
        return failure_errno(failure, entry->path);
    if (!S_ISREG(status.st_mode)) {
        entry->reason = S_ISDIR(status.st_mode) ? "it is a folder within a folder of exports"
                                                : "it is not a regular file";
        return true;
    }

    struct input input;
    enum file_format format;
    if (!recognise_open(&input, entry->path, &format, failure))
        return false;
    bool ok = true;
    if (format == FORMAT_TEXT)
        ok = examine_text(entry, &input, failure);
    else if (format == FORMAT_ARCHIVE)
        entry->reason = "it is an archive, which is a source of its own";
    else
        entry->reason = "it holds binary data, and no text";
    input_close(&input);
    if (format != FORMAT_TEXT && extension_of(entry->path) != EXTENSION_OTHER)
        entry->kind = COLLECTION_LOST;
    return ok;
}

/* Only a lack of memory is a failure. Other trouble is the entry's own. */
static bool examine(struct folder *folder, struct entry *entry, struct failure *failure)
{
    bool is_named_as_export = extension_of(entry->path) != EXTENSION_OTHER;
    if (!examine_file(entry, failure)) {
        if (failure->kind == FAILURE_MEMORY)
            return false;
        if (!folder->foreign)
            folder->foreign = entry;
        entry->kind = is_named_as_export ? COLLECTION_LOST : COLLECTION_SKIPPED;
        entry->reason = keep(folder, span_of(failure->message), failure);
        if (!entry->reason)
            return false;
    }
    if (is_named_as_export || entry->kind == COLLECTION_PLAIN)
        entry->name = keep(folder, input_file_stem(entry->path), failure);
    return entry->name != NULL;
}

/* The "shop" of shop.users and shop.orders. It is empty if the names share no such part. */
static struct span find_database(const struct entry *entries, size_t count)
{
    struct span shared = SPAN("");
    for (size_t i = 0; i < count; i++) {
        const char *name = entries[i].name;
        if (!*name)
            continue;
        const char *dot = strchr(name, '.');
        if (!dot || !dot[1] || (shared.length > 0 && !span_equal(shared, span_between(name, dot))))
            return SPAN("");
        shared = span_between(name, dot);
    }
    return span_is(shared, GRIDFS_BUCKET) ? SPAN("") : shared;
}

static bool fail_for_no_export(const struct folder *folder, struct failure *failure)
{
    if (folder->foreign)
        failure_set(failure, FAILURE_INPUT, "there is no .bson file in this folder; %s: %s",
                    folder->foreign->path, folder->foreign->reason);
    else
        failure_set(failure, FAILURE_INPUT,
                    "there is no .bson file in this folder, so it is not a dump, and no export of "
                    "JSON or CSV either");
    return failure_locate(failure, ((struct place){folder->path, PLACE_FILE, 0}));
}

static bool list(struct source *source, struct folder *folder, struct failure *failure)
{
    if (!read_entries(folder, failure))
        return false;
    struct entry *entries = BUFFER_ITEMS(folder->entries, struct entry);
    size_t count = BUFFER_COUNT(folder->entries, struct entry);
    if (count > 1)
        qsort(entries, count, sizeof *entries, compare_entries);
    bool has_export = false;
    for (size_t i = 0; i < count; i++) {
        if (!examine(folder, &entries[i], failure))
            return false;
        has_export |= *entries[i].name != '\0';
    }
    if (!has_export)
        return fail_for_no_export(folder, failure);

    const char *database = keep(folder, find_database(entries, count), failure);
    if (!database)
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct entry *entry = &entries[i];
        struct collection collection = {.name = {"", entry->name},
                                        .kind = entry->kind,
                                        .file = entry->path,
                                        .reason = entry->reason};
        if (*entry->name && *database)
            collection.name = (struct collection_name){database, strchr(entry->name, '.') + 1};
        if (!exports_add(source, collection, entry->file, failure))
            return false;
        if (*entry->name)
            source->database = listing_at(&source->listing, i)->name.database;
    }
    return true;
}

struct source *exports_open_folder(const char *path, const struct source_options *options,
                                   struct failure *failure)
{
    struct source *source = exports_create(path, options, failure);
    if (!source)
        return NULL;
    struct folder folder = {.path = path};
    bool ok = list(source, &folder, failure);
    buffer_free(&folder.entries);
    names_free(&folder.texts);
    if (ok)
        return source;
    source_close(source);
    return NULL;
}
