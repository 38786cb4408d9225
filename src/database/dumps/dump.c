#include "database/dumps/dump.h"

#include "base/clock.h"

#include <limits.h>

void *dump_create(size_t size, const struct source_methods *methods,
                  const struct source_options *options)
{
    struct dump *dump = xcalloc(1, size);
    source_init(&dump->source, methods, SOURCE_DUMP);
    dump->patience_ms = options->patience_ms;
    dump->copy = TEMPORARY_INIT;
    return dump;
}

bool dump_copy_pipe(struct dump *dump, struct failure *failure)
{
    struct input *pipe = dump->source.pipe;
    dump->copy_offset = pipe->offset;
    dump->source.is_pipe = false;
    dump->source.is_copy = true;
    enum step step = STEP_OK;
    while (step == STEP_OK) {
        uint64_t offset;
        if (!temporary_allocate(&dump->copy, pipe->window.length, &offset, failure) ||
            !temporary_write_at(&dump->copy, offset, pipe->window, failure))
            return false;
        input_consume(pipe, pipe->window.length);
        step = input_more(pipe, failure);
    }
    return step == STEP_END;
}

bool dump_skip(struct dump *dump, const char *file, const char *reason, struct failure *failure)
{
    struct collection skip = {.kind = COLLECTION_SKIPPED, .file = file, .reason = reason};
    return listing_add(&dump->source.listing, skip, failure);
}

bool dump_skip_outer_oplog(struct dump *dump, const struct file_tree *files, struct span folder,
                           struct failure *failure)
{
    static const char *const names[] = {"oplog.bson", "oplog.bson.gz"};
    span_drop_suffix(&folder, "/");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char path[PATH_MAX];
        int length = snprintf(path, sizeof path, "%.*s%s../%s", (int)folder.length, folder.data,
                              folder.length > 0 ? "/" : "", names[i]);
        if (length < PATH_MAX && files->inspect(files, path).kind == FILE_REGULAR)
            return dump_skip(dump, path, "this oplog is applied only if the whole dump is named",
                             failure);
    }
    return true;
}

bool dump_add_oplog(struct dump *dump, const char *file, struct failure *failure)
{
    struct collection oplog = {.kind = COLLECTION_SKIPPED, .file = file, .is_oplog = true};
    return listing_add(&dump->source.listing, oplog, failure);
}

bool dump_skip_metadata(struct dump *dump, const char *file, struct failure *failure)
{
    if (failure_is_environmental(failure))
        return false;
    struct failure skip;
    failure_set(&skip, FAILURE_INPUT, "its metadata cannot be read: %s",
                failure_text(failure).text);
    struct collection entry = {
        .kind = COLLECTION_SKIPPED, .file = file, .reason = skip.message, .is_bad_metadata = true};
    return listing_add(&dump->source.listing, entry, failure);
}

static enum step fill_batch(struct dump_reader *reader, struct batch *batch,
                            struct failure *failure)
{
    enum step step = reader->fill(reader, batch, failure);
    reader->is_over = step != STEP_OK;
    if (step == STEP_END && batch_count(batch) == 0)
        return STEP_END;
    batch->collection = reader->collection;
    batch->sequence = reader->sequence++;
    batch->file = reader->input.name;
    batch->input_done = reader->input.file_done - reader->input_done;
    reader->input_done = reader->input.file_done;
    return step == STEP_FAILED ? STEP_FAILED : STEP_OK;
}

static enum step next(struct reader *base, struct batch *batch, struct failure *failure)
{
    struct dump_reader *reader = (struct dump_reader *)base;
    pthread_mutex_lock(&reader->lock);
    enum step step = reader->is_over ? STEP_END : fill_batch(reader, batch, failure);
    pthread_mutex_unlock(&reader->lock);
    return step;
}

static bool open_input(struct input *input, struct dump *dump, const char *file,
                       struct failure *failure)
{
    struct source *source = &dump->source;
    if (dump->copy.descriptor >= 0) {
        if (!input_open_again(input, file, dump->copy.descriptor, failure))
            return false;
        input->offset = dump->copy_offset;
        return true;
    }
    if (source->pipe)
        return source_take_pipe(source, input, file, failure);
    enum file_format format; /* whatever it seems to be, the reader says what is wrong with it */
    return recognise_open(source->files, file, input, &format, failure);
}

void *dump_reader_create(size_t size, struct dump *dump, const char *file, struct failure *failure)
{
    struct dump_reader *reader = xcalloc(1, size);
    *reader = (struct dump_reader){
        .reader.next = next,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .patience_ms = dump->patience_ms,
        .paused_at_ms = clock_monotonic_ms(),
    };
    if (!open_input(&reader->input, dump, file, failure)) {
        free(reader);
        return NULL;
    }
    reader->input.is_cancelled = &reader->reader.is_cancelled;
    return reader;
}

bool dump_reader_pauses(struct dump_reader *reader, struct batch *batch)
{
    if (reader->input.is_regular || reader->has_paused) {
        reader->has_paused = false;
        return false;
    }
    int64_t patience = reader->paused_at_ms + reader->patience_ms - clock_monotonic_ms();
    if (input_is_ready(&reader->input, patience > 0 ? (int)patience : 0))
        return false;
    reader->paused_at_ms = clock_monotonic_ms();
    reader->has_paused = true;
    batch->is_paused = true;
    return true;
}

void dump_reader_close(struct reader *base)
{
    struct dump_reader *reader = (struct dump_reader *)base;
    input_close(&reader->input);
    pthread_mutex_destroy(&reader->lock);
    free(reader);
}
