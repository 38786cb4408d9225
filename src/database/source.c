/* Hands each file of a source to the reader of its format. */
#include "database/source.h"

#include "database/reader.h"

#include <sys/stat.h>

struct source {
    struct reader reader;
    const struct format *format; /* NULL between the files of a folder */
    struct catalog catalog;
    const char *const *selection;
    size_t selection_count; /* 0 selects all */
    const char *sole_name;
    bool is_csv;
    bool has_started;

    size_t collection;   /* of the current file */
    struct buffer files; /* of a folder */
    size_t files_done;
    uint64_t bytes_done;
    uint64_t bytes_in_all;
};

/* Takes over the open input. The format is NULL if recognising it has failed. */
static bool start_reading(struct source *source, const struct format *format,
                          struct failure *failure)
{
    source->reader.state = format ? calloc(1, format->state_size + 1) : NULL;
    if (!source->reader.state) {
        input_close(&source->reader.input);
        return format && failure_memory(failure);
    }
    source->format = format;
    return !format->start || format->start(&source->reader, failure);
}

static void stop_reading(struct source *source)
{
    if (!source->format)
        return;
    if (source->format->finish)
        source->format->finish(&source->reader);
    free(source->reader.state);
    source->bytes_done += source->reader.input.file_done;
    input_close(&source->reader.input);
    source->format = NULL;
}

static bool start_lone_file(struct source *source, const struct format *format,
                            struct failure *failure)
{
    source->bytes_in_all = source->reader.input.file_size;
    struct input *input = &source->reader.input;
    format = format ? format : recognise(input, failure);
    if (format && format != &archive_format) {
        bool ok = list_lone_file(&source->catalog, input, format == &bson_format, failure);
        if (!ok || catalog_count(&source->catalog) == 0) {
            input_close(input);
            return ok;
        }
    }
    source->is_csv = format == &csv_format;
    return start_reading(source, format, failure);
}

static struct source *allocate(struct failure *failure)
{
    struct source *source = calloc(1, sizeof *source);
    if (source)
        source->reader.catalog = &source->catalog;
    else
        (void)failure_memory(failure);
    return source;
}

static struct source *keep_if(bool ok, struct source *source)
{
    if (!ok)
        source_close(source);
    return ok ? source : NULL;
}

struct source *source_open(const char *path, const struct source_hooks *hooks,
                           struct failure *failure)
{
    struct source *source = allocate(failure);
    if (!source)
        return NULL;

    struct stat status;
    if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        bool ok = list_dump(&source->files, &source->catalog, path, failure);
        for (size_t i = 0; i < BUFFER_COUNT(source->files, struct dump_file); i++)
            source->bytes_in_all += BUFFER_ITEMS(source->files, struct dump_file)[i].size;
        return keep_if(ok, source);
    }

    if (!input_open(&source->reader.input, path, KEEP_GZIP, failure))
        return keep_if(false, source);
    if (hooks) {
        source->reader.input.on_pause = hooks->on_pause;
        source->reader.on_note = hooks->on_note;
    }
    return keep_if(start_lone_file(source, NULL, failure), source);
}

static struct source *open_memory(const char *name, struct span bytes, const struct format *format,
                                  struct failure *failure)
{
    struct source *source = allocate(failure);
    return keep_if(source && input_open_text(&source->reader.input, name, bytes, failure) &&
                       start_lone_file(source, format, failure),
                   source);
}

struct source *source_open_bytes(const char *name, struct span bytes, struct failure *failure)
{
    return open_memory(name, bytes, NULL, failure);
}

struct source *source_open_text(const char *name, struct span text, struct failure *failure)
{
    return open_memory(name, text, &text_format, failure);
}

void source_close(struct source *source)
{
    if (!source)
        return;
    stop_reading(source);
    buffer_free(&source->files);
    catalog_free(&source->catalog);
    free(source);
}

static bool is_wanted(const struct source *source, struct collection_name collection)
{
    for (size_t i = 0; i < source->selection_count; i++) {
        if (collection_is_called(collection, source->selection[i]))
            return true;
    }
    return source->selection_count == 0;
}

static bool is_selected(const struct source *source, size_t index)
{
    return source->selection_count == 0 || is_wanted(source, source_collection(source, index));
}

static enum step start_next_file(struct source *source, struct failure *failure)
{
    while (source->files_done < BUFFER_COUNT(source->files, struct dump_file)) {
        const struct dump_file *file =
            &BUFFER_ITEMS(source->files, struct dump_file)[source->files_done++];
        if (!is_selected(source, file->collection)) {
            source->bytes_in_all -= file->size;
            continue;
        }
        source->collection = file->collection;
        struct input *input = &source->reader.input;
        if (!input_open(input, source_collection_file(source, file->collection), KEEP_GZIP,
                        failure))
            return STEP_FAILED;
        const struct format *format =
            recognise_bson(input, failure) == STEP_FAILED ? NULL : &bson_format;
        return start_reading(source, format, failure) ? STEP_OK : STEP_FAILED;
    }
    return STEP_END;
}

static bool check_losses(const struct source *source, struct failure *failure)
{
    for (size_t i = 0; i < BUFFER_COUNT(source->catalog.losses, size_t); i++) {
        struct source_skip skip =
            source_skip(source, BUFFER_ITEMS(source->catalog.losses, size_t)[i]);
        if (is_wanted(source, skip.collection))
            return failure_input(failure, "%s: %s", skip.file, skip.reason);
    }
    return true;
}

enum step source_next(struct source *source, struct document *document, struct failure *failure)
{
    if (!source->has_started && !check_losses(source, failure))
        return STEP_FAILED;
    source->has_started = true;
    for (;;) {
        enum step step = source->format ? STEP_OK : start_next_file(source, failure);
        if (step != STEP_OK)
            return step;
        document->collection = source->collection;
        document->has_bad_text = false;
        step = source->format->next(&source->reader, document, failure);
        if (step == STEP_END)
            stop_reading(source);
        else if (step == STEP_FAILED || is_selected(source, document->collection))
            return step;
    }
}

size_t source_collection_count(const struct source *source)
{
    return catalog_count(&source->catalog);
}

struct collection_name source_collection(const struct source *source, size_t index)
{
    return catalog_at(&source->catalog, index)->name;
}

const char *source_collection_file(const struct source *source, size_t index)
{
    return catalog_at(&source->catalog, index)->file;
}

bool source_collection_has_collation(const struct source *source, size_t index)
{
    return catalog_at(&source->catalog, index)->has_collation;
}

size_t source_skip_count(const struct source *source)
{
    return BUFFER_COUNT(source->catalog.skips, struct source_skip);
}

struct source_skip source_skip(const struct source *source, size_t index)
{
    return BUFFER_ITEMS(source->catalog.skips, struct source_skip)[index];
}

bool source_is_csv(const struct source *source)
{
    return source->is_csv;
}

bool collection_is_called(struct collection_name collection, const char *name)
{
    if (!name)
        return true;
    struct span wanted = span_of(name);
    return span_is(wanted, collection.name) ||
           (span_drop_prefix(&wanted, collection.database) && span_drop_prefix(&wanted, ".") &&
            span_is(wanted, collection.name));
}

size_t source_select(struct source *source, const char *name)
{
    source->sole_name = name;
    return source_select_any(source, &source->sole_name, name ? 1 : 0);
}

size_t source_select_any(struct source *source, const char *const *names, size_t name_count)
{
    source->selection = names;
    source->selection_count = name_count;
    size_t count = 0;
    for (size_t i = 0; i < source_collection_count(source); i++)
        count += is_selected(source, i);
    return count;
}

double source_progress(const struct source *source)
{
    uint64_t done = source->bytes_done + source->reader.input.file_done;
    return source->bytes_in_all ? (double)done / (double)source->bytes_in_all : -1;
}
