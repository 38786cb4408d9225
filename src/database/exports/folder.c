/* Lists a folder of exports. Each member that is not hidden is read, or else is listed with why
 * not. */
#include "database/exports/exports.h"
#include "database/exports/files.h"
#include "database/recognise.h"

#include <errno.h>

#define GRIDFS_BUCKET "fs"

enum extension { EXTENSION_OTHER, EXTENSION_JSON, EXTENSION_CSV };

struct folder_member {
    const char *path;
    const char *name; /* its stem, or "" if it is no export */
    enum collection_kind kind;
    const char *reason;
    struct export_file file;
};

struct export_folder {
    const struct file_tree *files;
    const char *path;
    ARRAY(struct folder_member) members;
    struct names texts;
    const struct folder_member *foreign; /* the first file that we know and cannot read, if any */
};

/* Returns a copy that lasts as long as the folder. */
static const char *keep(struct export_folder *folder, struct span text)
{
    size_t number = names_add(&folder->texts, 0, text);
    return names_at(&folder->texts, number)->text.data;
}

static void add_member(struct export_folder *folder, const char *name)
{
    struct buffer path = {0};
    bool has_slash = span_ends_with(span_of(folder->path), "/");
    buffer_format(&path, "%s%s%s", folder->path, has_slash ? "" : "/", name);
    struct folder_member member = {
        .path = keep(folder, buffer_span(&path)), .name = "", .kind = COLLECTION_SKIPPED};
    array_push(&folder->members, member);
    buffer_free(&path);
}

static bool find_members(struct export_folder *folder, struct failure *failure)
{
    string_array names = {0};
    bool is_listed = folder->files->list(folder->files, folder->path, &names, failure);
    FOR_EACH (name, &names) {
        if (**name != '.')
            add_member(folder, *name);
    }
    string_array_free(&names);
    if (!is_listed || folder->members.count <= LISTING_LIMIT)
        return is_listed;
    failure_set(failure, FAILURE_LIMIT, "the folder has more files than the limit of %d",
                LISTING_LIMIT);
    return failure_locate(failure, ((struct place){folder->path, PLACE_FILE, 0}));
}

static enum extension extension_of(const char *path)
{
    struct span extension = span_of(span_end(input_file_stem(path)));
    input_drop_packing(&extension);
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
static bool examine_text(struct folder_member *member, struct input *input, struct failure *failure)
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

static bool examine_file(const struct file_tree *files, struct folder_member *member,
                         struct failure *failure)
{
    struct file_info info = files->inspect(files, member->path);
    if (info.error) {
        errno = info.error;
        return failure_errno(failure, member->path);
    }
    if (info.kind != FILE_REGULAR) {
        member->reason = info.kind == FILE_FOLDER ? "it is a folder within a folder of exports"
                                                  : "it is not a regular file";
        return true;
    }

    struct input input;
    enum file_format format;
    if (!recognise_open(files, member->path, &input, &format, failure))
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

/* Trouble with a member becomes its reason not to be read. */
static void examine(struct export_folder *folder, struct folder_member *member)
{
    bool is_named_as_export = extension_of(member->path) != EXTENSION_OTHER;
    struct failure trouble;
    if (!examine_file(folder->files, member, &trouble)) {
        if (!folder->foreign)
            folder->foreign = member;
        member->kind = is_named_as_export ? COLLECTION_LOST : COLLECTION_SKIPPED;
        member->reason = keep(folder, span_of(trouble.message));
    }
    if (is_named_as_export || member->kind == COLLECTION_PLAIN)
        member->name = keep(folder, input_file_stem(member->path));
}

/* The "shop" of shop.users and shop.orders. It is empty if the names share no such part. */
static struct span find_database(const struct folder_member *members, size_t count)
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

static bool fail_for_no_export(const struct export_folder *folder, struct failure *failure)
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

static bool list(struct source *source, struct export_folder *folder, struct failure *failure)
{
    if (!find_members(folder, failure))
        return false;
    bool has_export = false;
    FOR_EACH (member, &folder->members) {
        examine(folder, member);
        has_export |= *member->name != '\0';
    }
    if (!has_export)
        return fail_for_no_export(folder, failure);

    const char *database =
        keep(folder, find_database(folder->members.items, folder->members.count));
    for (size_t i = 0; i < folder->members.count; i++) {
        const struct folder_member *member = &folder->members.items[i];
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

struct source *exports_open_folder(const struct file_tree *files, const char *path,
                                   const struct source_options *options, struct failure *failure)
{
    struct source *source = exports_create(options);
    struct export_folder folder = {.files = files, .path = path};
    bool ok = list(source, &folder, failure);
    array_free(&folder.members);
    names_free(&folder.texts);
    if (ok)
        return source;
    source_close(source);
    return NULL;
}
