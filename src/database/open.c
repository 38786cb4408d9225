/* Finds the back end for a location. */
#include "database/back_end.h"
#include "database/dumps/dumps.h"
#include "database/dumps/oplog.h"
#include "database/exports/exports.h"
#include "database/packed_files.h"

#include <errno.h>
#include <sys/stat.h>

static struct source *open_server(const char *uri, const struct source_options *options,
                                  struct failure *failure)
{
#ifdef HAVE_MONGOC
    return server_open(uri, options, failure);
#else
    (void)uri;
    (void)options;
    failure_set(
        failure, FAILURE_REQUEST,
        "this oid was built without MongoDB; install libmongoc (libmongoc-dev) and build it again");
    return NULL;
#endif
}

/* A source takes its files over. Without a source, they are closed. */
static struct source *hand_over(struct source *source, const struct file_tree *files)
{
    if (source)
        source->files = files;
    else
        files->close(files);
    return source;
}

static struct source *open_input(const struct file_tree *files, const char *path,
                                 struct input *input, enum file_format format,
                                 const struct source_options *options, struct failure *failure)
{
    struct source *source;
    if (format == FORMAT_ARCHIVE)
        source = dumps_open_archive(input, options, failure);
    else if (format == FORMAT_BSON ||
             (input->window.length == 0 && recognise_is_named(path, ".bson")))
        source = dumps_open_bson(files, input, options, failure);
    else
        source = exports_open_file(input, options, failure);

    if (source && (!input->is_regular || strcmp(path, "-") == 0)) {
        source->is_pipe = true;
        source->pipe = xmemdup(input, sizeof *input);
    } else {
        input_close(input);
    }
    return hand_over(source, files);
}

static struct source *open_folder(const struct file_tree *files, const char *path,
                                  const struct source_options *options, struct failure *failure)
{
    return hand_over(dumps_is_folder(files, path)
                         ? dumps_open_folder(options)
                         : exports_open_folder(files, path, options, failure),
                     files);
}

static struct source *open_packed(struct input *packed, const char *location,
                                  const struct source_options *options, struct failure *failure)
{
    const char *path;
    const struct file_tree *files = packed_files_from(packed, location, &path, failure);
    if (!files)
        return NULL;
    struct input input;
    enum file_format format;
    struct source *source;
    if (files->inspect(files, path).kind == FILE_FOLDER)
        source = open_folder(files, path, options, failure);
    else if (recognise_open(files, path, &input, &format, failure))
        source = open_input(files, path, &input, format, options, failure);
    else
        source = hand_over(NULL, files);
    if (source)
        source->is_copy = true;
    return source;
}

/* `path` is the location's name among the files. */
static struct source *open_file(const struct file_tree *files, const char *path,
                                const char *location, const struct source_options *options,
                                struct failure *failure)
{
    struct input input;
    enum file_format format;
    if (!recognise_open_any(files, path, &input, &format, failure))
        return hand_over(NULL, files);
    bool is_cut = input.file_done == 0 && packed_files_is_compressed(path);
    if (format != FORMAT_PACKED && !is_cut)
        return open_input(files, path, &input, format, options, failure);
    struct source *source = open_packed(&input, location, options, failure);
    input_close(&input);
    files->close(files);
    return source;
}

static struct source *open_pipe(const char *location, enum source_use use,
                                const struct source_options *options, struct failure *failure)
{
    if (use != SOURCE_TO_REREAD)
        return open_file(&disk_files, location, location, options, failure);
    const char *path;
    const struct file_tree *files = files_with_copy_of(location, &path, failure);
    struct source *source = files ? open_file(files, path, location, options, failure) : NULL;
    if (source)
        source->is_copy = true;
    return source;
}

static bool is_dump_file(const char *path)
{
    struct input input;
    enum file_format format;
    struct failure ignored; /* opening it as a store file tells what else is wrong */
    if (!recognise_open_any(&disk_files, path, &input, &format, &ignored))
        return false;
    input_close(&input);
    return format != FORMAT_TEXT;
}

static struct source *open_to_change(const char *path, struct failure *failure)
{
    struct stat status;
    const char *kind = NULL;
    if (stat(path, &status) != 0)
        return store_open(path, failure);
    if (S_ISDIR(status.st_mode))
        kind = "folder";
    else if (S_ISREG(status.st_mode) && strcmp(path, "-") != 0 && is_dump_file(path))
        kind = "dump";
    if (!kind)
        return store_open(path, failure);
    failure_set(failure, FAILURE_REQUEST,
                "this is a %s, and only a store file or a server can be changed", kind);
    failure_at(failure, (struct place){path, PLACE_FILE, 0});
    return NULL;
}

static struct source *open_location(const char *location, enum source_use use,
                                    const struct source_options *options, struct failure *failure)
{
    if (strstr(location, "://"))
        return open_server(location, options, failure);
    if (use == SOURCE_TO_CHANGE)
        return open_to_change(location, failure);
    if (strcmp(location, "-") == 0)
        return open_pipe(location, use, options, failure);

    struct file_info file = disk_files.inspect(&disk_files, location);
    bool is_blank = file.error == ENOENT || (file.kind == FILE_REGULAR && file.size == 0);
    if (use == SOURCE_TO_QUERY && is_blank)
        return store_open(location, failure);
    if (file.error) {
        errno = file.error;
        failure_set_errno(failure, location);
        return NULL;
    }
    if (file.kind == FILE_FOLDER)
        return open_folder(packed_files_on_disk(), location, options, failure);
    if (file.kind == FILE_SPECIAL)
        return open_pipe(location, use, options, failure);
    if (store_is_at(location))
        return store_open(location, failure);
    return open_file(&disk_files, location, location, options, failure);
}

struct source *source_open(const char *location, enum source_use use,
                           const struct source_options *options, struct failure *failure)
{
    struct source *source = open_location(location, use, options, failure);
    if (!source)
        return NULL;
    source->location = location;
    source->is_to_reread = use == SOURCE_TO_REREAD;
    return source->kind == SOURCE_DUMP ? oplog_replay(source, failure) : source;
}

struct source *source_open_text(const char *name, struct span text, struct failure *failure)
{
    return exports_open_text(name, text, failure);
}
