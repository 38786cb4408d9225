#include "database/dumps/dump.h"

#include "base/clock.h"
#include "database/recognise.h"

void *dump_create(size_t size, const struct source_methods *methods,
                  const struct source_options *options, struct failure *failure)
{
    struct dump *dump = calloc(1, size);
    if (!dump) {
        (void)failure_memory(failure);
        return NULL;
    }
    dump->source.methods = methods;
    dump->source.kind = SOURCE_DUMP;
    dump->patience_ms = options->patience_ms;
    return dump;
}

void dump_take_input(struct dump *dump, struct input *input, const char *path)
{
    dump->is_one_file = true;
    dump->size = input->file_size;
    dump->source.is_pipe = !input->is_regular || strcmp(path, "-") == 0;
    dump->holds_pipe = dump->source.is_pipe;
    if (dump->holds_pipe)
        dump->pipe = *input;
    else
        input_close(input);
}

void dump_close(struct source *source)
{
    struct dump *dump = (struct dump *)source;
    if (dump->holds_pipe)
        input_close(&dump->pipe);
    free(dump);
}

bool dump_skip(struct dump *dump, const char *file, const char *reason, struct failure *failure)
{
    struct collection skip = {.kind = COLLECTION_SKIPPED, .file = file, .reason = reason};
    return listing_add(&dump->source.listing, skip, failure);
}

bool dump_skip_oplog(struct dump *dump, const char *file, struct failure *failure)
{
    struct collection skip = {.kind = COLLECTION_SKIPPED,
                              .file = file,
                              .is_oplog = true,
                              .reason = "an oplog holds changes, which are not applied"};
    return listing_add(&dump->source.listing, skip, failure);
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
    enum file_format format; /* whatever it seems to be, the reader says what is wrong with it */
    if (!dump->is_one_file || !dump->source.is_pipe)
        return recognise_open_copy(input, file, dump->source.copy, &format, failure);
    if (!dump->holds_pipe) {
        failure_set(failure, FAILURE_REQUEST, "a pipe can be read only once");
        return failure_locate(failure, ((struct place){file, PLACE_FILE, 0}));
    }
    *input = dump->pipe;
    dump->holds_pipe = false;
    return true;
}

void *dump_reader_create(size_t size, struct dump *dump, const char *file, struct failure *failure)
{
    struct dump_reader *reader = calloc(1, size);
    if (!reader) {
        (void)failure_memory(failure);
        return NULL;
    }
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
