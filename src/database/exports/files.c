#include "database/exports/files.h"

#include "database/back_end.h"
#include "database/exports/exports.h"
#include "database/exports/reader.h"

/* Below this, threads are better spent on other files. */
#define SHAREABLE_SIZE (4 * BATCH_BYTES)

struct exports {
    struct source source;
    struct source_options options;
    ARRAY(struct export_file) files; /* by their collections' numbers */
    bool is_in_memory;
    struct buffer text; /* if so */
};

static bool open_input(struct exports *exports, struct input *input, const char *path,
                       struct failure *failure)
{
    if (exports->is_in_memory) {
        input_open_text(input, path, buffer_span(&exports->text));
        return true;
    }
    if (exports->source.pipe)
        return source_take_pipe(&exports->source, input, path, failure);

    enum file_format format;
    if (!recognise_open(exports->source.files, path, input, &format, failure))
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

static struct reader *read_part(struct source *source, const struct part *part,
                                struct failure *failure)
{
    struct exports *exports = (struct exports *)source;
    struct export_file *file = &exports->files.items[part->collection];
    const char *path = listing_at(&source->listing, part->collection)->file;
    struct input input;
    if (!open_input(exports, &input, path, failure))
        return NULL;

    struct source_options options = exports->options;
    if (file->was_read)
        options.on_note = NULL;
    file->was_read = true;
    return exports_reader(&input, file->format, part->collection, path, options);
}

static void close_exports(struct source *source)
{
    struct exports *exports = (struct exports *)source;
    array_free(&exports->files);
    buffer_free(&exports->text);
}

struct source *exports_create(const struct source_options *options)
{
    static const struct source_methods methods = {.read = read_part, .close = close_exports};
    struct exports *exports = xcalloc(1, sizeof *exports);
    source_init(&exports->source, &methods, SOURCE_EXPORTS);
    exports->options = *options;
    return &exports->source;
}

bool exports_add(struct source *source, struct collection collection, struct export_file file,
                 struct failure *failure)
{
    struct exports *exports = (struct exports *)source;
    collection.is_csv = file.format == &format_csv;
    array_push(&exports->files, file);
    bool is_large = file.size == 0 || file.size >= SHAREABLE_SIZE; /* a pipe's size is unknown */
    source_add_part(source, file.size, is_large);
    return listing_add(&source->listing, collection, failure);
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
    bool ok = exports_add(source, collection, file, failure);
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

struct source *exports_open_file(struct input *input, const struct source_options *options,
                                 struct failure *failure)
{
    struct source *source = exports_create(options);
    if (list_input(source, input, failure))
        return source;
    source_close(source);
    return NULL;
}

struct source *exports_open_text(const char *name, struct span text, struct failure *failure)
{
    struct source *source = exports_create(&(struct source_options){0});
    source->location = name;
    struct exports *exports = (struct exports *)source;
    exports->is_in_memory = true;
    buffer_add_span(&exports->text, text);
    struct export_file file = {.format = &format_text, .size = text.length};
    if (add_lone_file(source, name, file, failure))
        return source;
    source_close(source);
    return NULL;
}
