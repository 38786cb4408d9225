#include "database/exports/files.h"

#include "database/back_end.h"
#include "database/exports/exports.h"
#include "database/exports/reader.h"
#include "database/recognise.h"

#include <stdlib.h>

/* Below this, threads are better spent on other files. */
#define SHAREABLE_SIZE (4 * BATCH_BYTES)

enum origin { FROM_PATHS, FROM_PIPE, FROM_USED_PIPE, FROM_MEMORY };

struct exports {
    struct source source;
    struct source_options options;
    struct buffer files; /* by their collections' numbers */
    enum origin origin;
    struct input pipe;  /* for FROM_PIPE */
    struct buffer text; /* for FROM_MEMORY */
};

static struct export_file *file_at(const struct exports *exports, size_t number)
{
    return &BUFFER_ITEMS(exports->files, struct export_file)[number];
}

static bool plan(struct source *source, const bool *wanted, size_t threads, part_array *parts,
                 struct failure *failure)
{
    (void)failure;
    const struct exports *exports = (struct exports *)source;
    for (size_t i = 0; i < listing_count(&source->listing); i++) {
        if (!wanted[i])
            continue;
        uint64_t size = file_at(exports, i)->size;
        bool is_large = source->is_pipe || size >= SHAREABLE_SIZE;
        struct part part = {.collection = i, .size = size, .is_shareable = threads > 1 && is_large};
        array_push(parts, part);
    }
    return true;
}

static bool reopen(const struct source *source, struct input *input, const char *path,
                   struct failure *failure)
{
    enum file_format format;
    if (!recognise_open_copy(input, path, source->copy, &format, failure))
        return false;
    if (format != FORMAT_TEXT) {
        failure_set(failure, FAILURE_INPUT, "the file has changed since it was first opened");
        failure_at(failure, input_place(input));
    } else if (input_skip_bom(input, failure)) {
        return true;
    }
    input_close(input);
    return false;
}

static bool open_input(struct exports *exports, struct input *input, const char *path,
                       struct failure *failure)
{
    switch (exports->origin) {
    case FROM_PATHS:
        return reopen(&exports->source, input, path, failure);
    case FROM_MEMORY: {
        input_open_text(input, path, buffer_span(&exports->text));
        return true;
    }
    case FROM_PIPE:
        *input = exports->pipe;
        exports->origin = FROM_USED_PIPE;
        return true;
    case FROM_USED_PIPE:
        break;
    }
    failure_set(failure, FAILURE_REQUEST, "a pipe can be read only once");
    return failure_locate(failure, ((struct place){path, PLACE_FILE, 0}));
}

static struct reader *reader(struct source *source, const struct part *part,
                             struct failure *failure)
{
    struct exports *exports = (struct exports *)source;
    struct export_file *file = file_at(exports, part->collection);
    const char *path = listing_at(&source->listing, part->collection)->file;
    struct input input;
    if (!open_input(exports, &input, path, failure))
        return NULL;

    struct source_options options = exports->options;
    if (file->was_scanned)
        options.on_note = NULL;
    file->was_scanned = true;
    return exports_reader(&input, file->format, part->collection, path, options, failure);
}

static void close_exports(struct source *source)
{
    struct exports *exports = (struct exports *)source;
    if (exports->origin == FROM_PIPE)
        input_close(&exports->pipe);
    buffer_free(&exports->files);
    buffer_free(&exports->text);
    free(exports);
}

struct source *exports_create(const char *location, const struct source_options *options,
                              struct failure *failure)
{
    static const struct source_methods methods = {
        .plan = plan, .read = reader, .close = close_exports};
    struct exports *exports = calloc(1, sizeof *exports);
    if (!exports) {
        (void)failure_memory(failure);
        return NULL;
    }
    exports->source = (struct source){
        .methods = &methods, .kind = SOURCE_EXPORTS, .location = location, .database = ""};
    if (options)
        exports->options = *options;
    return &exports->source;
}

bool exports_add(struct source *source, struct collection collection, struct export_file file,
                 struct failure *failure)
{
    struct exports *exports = (struct exports *)source;
    collection.is_csv = file.format == &format_csv;
    buffer_add(&exports->files, &file, sizeof file);
    return buffer_check(&exports->files, failure) &&
           listing_add(&source->listing, collection, failure);
}

const struct format *exports_recognise(struct input *input, struct failure *failure)
{
    if (!input_skip_bom(input, failure))
        return NULL;
    /* Leading blanks stay in the window, for the format to count lines in. */
    size_t blanks = 0;
    for (;;) {
        blanks += span_run(span_after(input->window, blanks), ascii_is_space);
        if (blanks + 2 <= input->window.length || input->ended || blanks > MAX_DOCUMENT_SIZE)
            break;
        if (input_more(input, failure) == STEP_FAILED)
            return NULL;
    }
    struct span head = span_after(input->window, blanks);
    bool is_text = head.length == 0 || *head.data == '{' || *head.data == '[' ||
                   span_starts_with(head, "//") || span_starts_with(head, "/*");
    return is_text ? &format_text : &format_csv;
}

/* ---- A file that is named by itself */

static bool add_lone_file(struct source *source, const char *path, struct export_file file,
                          struct failure *failure)
{
    struct buffer name = {0};
    buffer_add_span(&name, input_file_stem(path));
    buffer_add_byte(&name, 0);
    struct collection collection = {.name = {"", name.data}, .file = path};
    bool ok = buffer_check(&name, failure) && exports_add(source, collection, file, failure);
    buffer_free(&name);
    source->is_loose = true;
    return ok;
}

/* It may be an export that failed, so it is named as not read, too. */
static bool add_emptiness(struct source *source, const char *path, struct failure *failure)
{
    struct collection skip = {
        .kind = COLLECTION_SKIPPED, .file = path, .reason = EXPORTS_EMPTY, .is_empty_export = true};
    return exports_add(source, skip, (struct export_file){0}, failure);
}

static bool list_input(struct source *source, struct input *input, struct failure *failure)
{
    bool is_empty = input->window.length == 0;
    struct export_file file = {exports_recognise(input, failure), input->file_size, false};
    if (!file.format || !add_lone_file(source, input->name, file, failure))
        return false;
    return !is_empty || add_emptiness(source, input->name, failure);
}

struct source *exports_open_file(struct input *input, const char *path,
                                 const struct source_options *options, struct failure *failure)
{
    struct source *source = exports_create(path, options, failure);
    if (!source || !list_input(source, input, failure)) {
        input_close(input);
        source_close(source);
        return NULL;
    }
    source->is_pipe = !input->is_regular || strcmp(path, "-") == 0;
    if (source->is_pipe) {
        struct exports *exports = (struct exports *)source;
        exports->origin = FROM_PIPE;
        exports->pipe = *input;
    } else {
        input_close(input);
    }
    return source;
}

struct source *exports_open_text(const char *name, struct span text, struct failure *failure)
{
    struct source *source = exports_create(name, NULL, failure);
    if (!source)
        return NULL;
    struct exports *exports = (struct exports *)source;
    exports->origin = FROM_MEMORY;
    buffer_add_span(&exports->text, text);
    struct export_file file = {.format = &format_text, .size = text.length};
    if (buffer_check(&exports->text, failure) && add_lone_file(source, name, file, failure))
        return source;
    source_close(source);
    return NULL;
}
