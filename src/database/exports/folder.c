/* Lists a folder of exports. Each member that is not hidden is read, or else is listed with why
 * not.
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

struct member {
    const char *path;
    const char *name; /* its stem, or "" if it is no export */
    enum collection_kind kind;
    const char *reason;
    struct export_file file;
};

struct folder {
    const char *path;
    struct buffer members;
    struct names texts;
    const struct member *foreign; /* the first file that we know and cannot read, if any */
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

static bool add_member(struct folder *folder, const char *name, struct failure *failure)
{
    if (BUFFER_COUNT(folder->members, struct member) == LISTING_LIMIT) {
        failure_set(failure, FAILURE_LIMIT, "the folder has more files than the limit of %d",
                    LISTING_LIMIT);
        return failure_locate(failure, ((struct place){folder->path, PLACE_FILE, 0}));
    }
    struct buffer path = {0};
    bool has_slash = span_ends_with(span_of(folder->path), "/");
    buffer_format(&path, "%s%s%s", folder->path, has_slash ? "" : "/", name);
    struct member member = {.name = "", .kind = COLLECTION_SKIPPED};
    if (buffer_check(&path, failure))
        member.path = keep(folder, buffer_span(&path), failure);
    buffer_free(&path);
    if (!member.path)
        return false;
    buffer_add(&folder->members, &member, sizeof member);
    return buffer_check(&folder->members, failure);
}

static bool read_members(struct folder *folder, struct failure *failure)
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
            ok = add_member(folder, found->d_name, failure);
    }
    closedir(directory);
    return ok;
}

static int compare_members(const void *a, const void *b)
{
    return strcmp(((const struct member *)a)->path, ((const struct member *)b)->path);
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
static bool examine_text(struct member *member, struct input *input, struct failure *failure)
{
    if (input->window.length == 0) {
        member->reason = EXPORTS_EMPTY;
        return true;
    }
    const struct format *format = exports_recognise(input, failure);
    if (!format)
        return false;
    enum extension extension = extension_of(member->path);
    if (extension == EXTENSION_OTHER && !starts_with_document(input->window)) {
        member->reason = "it starts with no document, and is not named as JSON or CSV";
        return true;
    }
    member->kind = COLLECTION_PLAIN;
    member->file.format = extension == EXTENSION_CSV ? format : &format_text;
    member->file.size = input->file_size;
    return true;
}

static bool examine_file(struct member *member, struct failure *failure)
{
    struct stat status;
    if (stat(member->path, &status) != 0)
        return failure_errno(failure, member->path);
    if (!S_ISREG(status.st_mode)) {
        member->reason = S_ISDIR(status.st_mode) ? "it is a folder within a folder of exports"
                                                 : "it is not a regular file";
        return true;
    }

    struct input input;
    enum file_format format;
    if (!recognise_open(&input, member->path, &format, failure))
        return false;
    bool ok = true;
    if (format == FORMAT_TEXT)
        ok = examine_text(member, &input, failure);
    else if (format == FORMAT_ARCHIVE)
        member->reason = "it is an archive, which is a source of its own";
    else
        member->reason = "it holds binary data, and no text";
    input_close(&input);
    if (format != FORMAT_TEXT && extension_of(member->path) != EXTENSION_OTHER)
        member->kind = COLLECTION_LOST;
    return ok;
}

/* Only a lack of memory is a failure. Other trouble is the member's own. */
static bool examine(struct folder *folder, struct member *member, struct failure *failure)
{
    bool is_named_as_export = extension_of(member->path) != EXTENSION_OTHER;
    if (!examine_file(member, failure)) {
        if (failure->kind == FAILURE_MEMORY)
            return false;
        if (!folder->foreign)
            folder->foreign = member;
        member->kind = is_named_as_export ? COLLECTION_LOST : COLLECTION_SKIPPED;
        member->reason = keep(folder, span_of(failure->message), failure);
        if (!member->reason)
            return false;
    }
    if (is_named_as_export || member->kind == COLLECTION_PLAIN)
        member->name = keep(folder, input_file_stem(member->path), failure);
    return member->name != NULL;
}

/* The "shop" of shop.users and shop.orders. It is empty if the names share no such part. */
static struct span find_database(const struct member *members, size_t count)
{
    struct span shared = SPAN("");
    for (size_t i = 0; i < count; i++) {
        const char *name = members[i].name;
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
    if (!read_members(folder, failure))
        return false;
    struct member *members = BUFFER_ITEMS(folder->members, struct member);
    size_t count = BUFFER_COUNT(folder->members, struct member);
    if (count > 1)
        qsort(members, count, sizeof *members, compare_members);
    bool has_export = false;
    for (size_t i = 0; i < count; i++) {
        if (!examine(folder, &members[i], failure))
            return false;
        has_export |= *members[i].name != '\0';
    }
    if (!has_export)
        return fail_for_no_export(folder, failure);

    const char *database = keep(folder, find_database(members, count), failure);
    if (!database)
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct member *member = &members[i];
        struct collection collection = {.name = {"", member->name},
                                        .kind = member->kind,
                                        .file = member->path,
                                        .reason = member->reason};
        if (*member->name && *database)
            collection.name = (struct collection_name){database, strchr(member->name, '.') + 1};
        if (!exports_add(source, collection, member->file, failure))
            return false;
        if (*member->name)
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
    buffer_free(&folder.members);
    names_free(&folder.texts);
    if (ok)
        return source;
    source_close(source);
    return NULL;
}
