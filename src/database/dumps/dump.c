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

static enum step fill_batch(struct dump_scan *scan, struct batch *batch, struct failure *failure)
{
    enum step step = scan->fill(scan, batch, failure);
    scan->is_over = step != STEP_OK;
    if (step == STEP_END && batch_count(batch) == 0 && !batch->entries.failed)
        return STEP_END;
    batch->collection = scan->collection;
    batch->sequence = scan->sequence++;
    batch->file = scan->input.name;
    batch->input_done = scan->input.file_done - scan->input_done;
    scan->input_done = scan->input.file_done;
    return step == STEP_FAILED ? STEP_FAILED : STEP_OK;
}

static enum step next(struct scan *base, struct batch *batch, struct failure *failure)
{
    struct dump_scan *scan = (struct dump_scan *)base;
    pthread_mutex_lock(&scan->lock);
    enum step step = scan->is_over ? STEP_END : fill_batch(scan, batch, failure);
    pthread_mutex_unlock(&scan->lock);
    return step;
}

static bool open_input(struct input *input, struct dump *dump, const char *file,
                       struct failure *failure)
{
    enum file_format format; /* whatever it seems to be, the scan says what is wrong with it */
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

void *dump_scan_create(size_t size, struct dump *dump, const char *file, struct failure *failure)
{
    struct dump_scan *scan = calloc(1, size);
    if (!scan) {
        (void)failure_memory(failure);
        return NULL;
    }
    *scan = (struct dump_scan){
        .scan.next = next,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .patience_ms = dump->patience_ms,
        .paused_at_ms = clock_monotonic_ms(),
    };
    if (!open_input(&scan->input, dump, file, failure)) {
        free(scan);
        return NULL;
    }
    scan->input.is_cancelled = &scan->scan.is_cancelled;
    return scan;
}

bool dump_scan_pauses(struct dump_scan *scan, struct batch *batch)
{
    if (scan->input.is_regular || scan->has_paused) {
        scan->has_paused = false;
        return false;
    }
    int64_t patience = scan->paused_at_ms + scan->patience_ms - clock_monotonic_ms();
    if (input_is_ready(&scan->input, patience > 0 ? (int)patience : 0))
        return false;
    scan->paused_at_ms = clock_monotonic_ms();
    scan->has_paused = true;
    batch->is_paused = true;
    return true;
}

void dump_scan_close(struct scan *base)
{
    struct dump_scan *scan = (struct dump_scan *)base;
    input_close(&scan->input);
    pthread_mutex_destroy(&scan->lock);
    free(scan);
}
