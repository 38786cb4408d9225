/* Recognises a source's format, and hands it to that format's reader. */
#include "documents/source.h"

#include "documents/readers/reader.h"
#include "support/utf8.h"

#include <sys/stat.h>

struct source {
    struct reader reader;
    const struct format *format; /* NULL between the files of a folder */
    struct catalog catalog;
    const char *selection;
    bool is_csv;

    size_t collection;   /* of the current file */
    struct buffer files; /* of a folder */
    size_t files_done;
    uint64_t bytes_done;
    uint64_t bytes_in_all;
};

/* ASCII text in UTF-16 has a NUL in every other byte. BSON's type and first name break that. */
static bool is_utf16(struct span head)
{
    const char *b = head.data;
    return head.length >= 8 && ((b[2] && !b[3] && b[4] && !b[5] && b[6] && !b[7]) ||
                                (!b[2] && b[3] && !b[4] && b[5] && !b[6] && b[7]));
}

static const struct format *recognise_text(struct input *input, struct failure *failure)
{
    if (!input_skip_bom(input, failure))
        return NULL;
    /* Leading blanks stay in the window, for the reader to count lines in. */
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
    return is_text ? &text_format : &csv_format;
}

static const struct format *recognise(struct input *input, struct failure *failure)
{
    static const struct {
        const char *magic;
        const char *advice;
    } foreign[] = {
        {"SQLite format 3", "this is a database file; read it with 'oid find --db'"},
        {"PK\3\4", "this is a zip file or a spreadsheet; unpack it, or save it as CSV"},
        {"\x28\xb5\x2f\xfd", "this is compressed with zstd; unpack it first"},
        {"\3757zXZ", "this is compressed with xz; unpack it first"},
        {"BZh91AY", "this is compressed with bzip2; unpack it first"},
    };
    if (input_need(input, LENGTH_SIZE, failure) == STEP_FAILED)
        return NULL;
    struct span head = {input->window.data, input->window.length < 16 ? input->window.length : 16};
    const char *advice = is_utf16(head) ? "byte 0: there is " NUL_ADVICE : NULL;
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        advice = span_starts_with(head, foreign[i].magic) ? foreign[i].advice : advice;
    if (advice) {
        failure_set(failure, 0, "%s: %s", input->name, advice);
        return NULL;
    }

    if (span_starts_with(head, ARCHIVE_MAGIC))
        return &archive_format;
    /* BSON starts with a length. Within the limit, its last byte is 0 or 1, which text never has.
     */
    bool is_bson = head.length >= LENGTH_SIZE ? (uint8_t)head.data[3] <= 1 : span_has(head, '\0');
    is_bson |= head.length > 8 && memcmp(head.data + 5, "_id", sizeof "_id") == 0;
    return is_bson ? &bson_format : recognise_text(input, failure);
}

/* Takes over the open input. With no format, it recognises one. */
static bool start_reading(struct source *source, const struct format *format,
                          struct failure *failure)
{
    format = format ? format : recognise(&source->reader.input, failure);
    source->reader.state = format ? calloc(1, format->state_size + 1) : NULL;
    if (!source->reader.state) {
        input_close(&source->reader.input);
        return format && fail_memory(failure);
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
    if (!start_reading(source, format, failure))
        return false;
    if (source->format == &archive_format)
        return true;
    source->is_csv = source->format == &csv_format;
    const char *file = source->reader.input.name;
    struct catalog_entry entry = {
        {"", catalog_keep(&source->catalog, file_stem(file))}, file, false};
    return catalog_add(&source->catalog, entry, failure) != NO_NAME;
}

static struct source *allocate(struct failure *failure)
{
    struct source *source = calloc(1, sizeof *source);
    if (source)
        source->reader.catalog = &source->catalog;
    else
        failure_set(failure, 0, "out of memory");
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

    if (!input_open(&source->reader.input, path, UNPACK_GZIP, failure))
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
    for (size_t i = 0; i < BUFFER_COUNT(source->files, struct dump_file); i++)
        free(BUFFER_ITEMS(source->files, struct dump_file)[i].path);
    buffer_free(&source->files);
    catalog_free(&source->catalog);
    free(source);
}

static bool is_selected(const struct source *source, size_t index)
{
    return !source->selection ||
           collection_is_called(source_collection(source, index), source->selection);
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
        bool packed = span_ends_with(span_of(file->path), ".gz");
        return input_open(&source->reader.input, file->path, packed ? UNPACK_GZIP : KEEP_GZIP,
                          failure) &&
                       start_reading(source, &bson_format, failure)
                   ? STEP_OK
                   : STEP_FAILED;
    }
    return STEP_END;
}

enum step source_next(struct source *source, struct document *document, struct failure *failure)
{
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
    source->selection = name;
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
