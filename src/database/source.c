/* Finds the back end for a location, and hands each call on to it. */
#include "database/back_end.h"
#include "database/dumps/dumps.h"
#include "database/exports/exports.h"
#include "database/recognise.h"
#include "io/temporary.h"

#include <errno.h>
#include <sys/stat.h>

/* A batch that has grown beyond this was swollen by a huge document. */
#define MAX_KEPT_BYTES (8 * BATCH_BYTES)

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

static struct source *open_file(const char *path, const struct temporary *copy,
                                const struct source_options *options, struct failure *failure)
{
    struct input input;
    enum file_format format;
    if (!recognise_open_copy(&input, path, copy, &format, failure))
        return NULL;
    if (format == FORMAT_ARCHIVE)
        return dumps_open_archive(&input, path, options, failure);
    if (format == FORMAT_BSON || (input.window.length == 0 && recognise_is_named(path, ".bson")))
        return dumps_open_bson(&input, path, options, failure);
    return exports_open_file(&input, path, options, failure);
}

/* Even for no bytes there is a reservation, since that makes the file. */
static bool copy_rest(struct temporary *copy, struct input *input, struct failure *failure)
{
    struct temporary_writer writer;
    enum step step;
    do {
        step = input_more(input, failure);
        if (step == STEP_FAILED ||
            !temporary_reserve(copy, input->window.length, &writer, failure) ||
            !temporary_write(&writer, input->window, failure) || !temporary_flush(&writer, failure))
            return false;
        input_consume(input, input->window.length);
    } while (step == STEP_OK);
    return true;
}

static void free_copy(struct temporary *copy)
{
    if (copy)
        temporary_close(copy);
    free(copy);
}

static struct source *open_copy(const char *path, const struct source_options *options,
                                struct failure *failure)
{
    struct temporary *copy = malloc(sizeof *copy);
    if (!copy) {
        (void)failure_memory(failure);
        return NULL;
    }
    *copy = TEMPORARY_INIT;
    struct source *source = NULL;
    struct input input;
    if (input_open(&input, path, KEEP_GZIP, failure)) {
        if (copy_rest(copy, &input, failure))
            source = open_file(input.name, copy, options, failure);
        input_close(&input);
    }
    if (source)
        source->copy = copy;
    else
        free_copy(copy);
    return source;
}

static struct source *open_pipe(const char *path, enum source_use use,
                                const struct source_options *options, struct failure *failure)
{
    return use == SOURCE_TO_REREAD ? open_copy(path, options, failure)
                                   : open_file(path, NULL, options, failure);
}

static bool is_dump_file(const char *path)
{
    struct input input;
    enum file_format format;
    struct failure ignored; /* opening it as a store file tells what else is wrong */
    if (!recognise_open(&input, path, &format, &ignored))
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

    struct stat status;
    if (stat(location, &status) != 0) {
        if (use == SOURCE_TO_QUERY && errno == ENOENT)
            return store_open(location, failure);
        failure_set_errno(failure, location);
        return NULL;
    }
    if (S_ISDIR(status.st_mode))
        return dumps_is_folder(location) ? dumps_open_folder(options, failure)
                                         : exports_open_folder(location, options, failure);
    if (!S_ISREG(status.st_mode))
        return open_pipe(location, use, options, failure);
    bool is_blank = use == SOURCE_TO_QUERY && status.st_size == 0;
    if (is_blank || store_is_at(location))
        return store_open(location, failure);
    return open_file(location, NULL, options, failure);
}

static struct source *located(struct source *source, const char *location)
{
    if (!source)
        return NULL;
    source->location = location;
    if (!source->database)
        source->database = "";
    return source;
}

struct source *source_open(const char *location, enum source_use use,
                           const struct source_options *options, struct failure *failure)
{
    return located(open_location(location, use, options, failure), location);
}

struct source *source_open_text(const char *name, struct span text, struct failure *failure)
{
    return located(exports_open_text(name, text, failure), name);
}

static bool is_version_character(char byte)
{
    return ascii_is_letter(byte) || ascii_is_digit(byte) || byte == '.' || byte == '-' ||
           byte == '+';
}

void source_set_server_version(struct source *source, struct value version)
{
    struct span text = version.type == BSON_TYPE_UTF8 ? value_text(version) : SPAN("");
    if (text.length > 0 && text.length < sizeof source->server_version &&
        span_run(text, is_version_character) == text.length)
        memcpy(source->server_version, text.data, text.length + 1);
}

void source_close(struct source *source)
{
    if (!source)
        return;
    listing_free(&source->listing);
    free_copy(source->copy);
    source->methods->close(source);
}

bool source_list(struct source *source, struct failure *failure)
{
    return !source->methods->list || source->methods->list(source, failure);
}

bool source_check(struct source *source, struct failure *failure)
{
    return !source->methods->check || source->methods->check(source, failure);
}

bool source_plan(struct source *source, const bool *wanted, size_t threads, part_array *parts,
                 struct failure *failure)
{
    return source->methods->plan(source, wanted, threads, parts, failure);
}

struct reader *source_read(struct source *source, const struct part *part, struct failure *failure)
{
    return source->methods->read(source, part, failure);
}

enum step reader_next(struct reader *reader, struct batch *batch, struct failure *failure)
{
    if (batch->bytes.capacity > MAX_KEPT_BYTES) {
        buffer_free(&batch->bytes);
        array_free(&batch->entries);
    }
    batch->bytes.length = batch->entries.count = 0;
    batch->taken = 0;
    batch->is_paused = false;
    batch->input_done = 0;
    enum step step = reader->next(reader, batch, failure);
    /* That is how an input tells of a cancelled wait. Any other fault may still be the first. */
    if (step == STEP_FAILED && failure->kind == FAILURE_REQUEST &&
        atomic_load(&reader->is_cancelled))
        return STEP_END;
    return step;
}

void reader_cancel(struct reader *reader)
{
    atomic_store(&reader->is_cancelled, true);
}

void reader_close(struct reader *reader)
{
    if (reader)
        reader->close(reader);
}
