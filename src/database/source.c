/* Hands each call on to the back end, and does what the back ends have in common. */
#include "database/back_end.h"

/* A batch that has grown beyond this was swollen by a huge document. */
#define MAX_KEPT_BYTES (8 * BATCH_BYTES)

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

void source_init(struct source *source, const struct source_methods *methods, enum source_kind kind)
{
    *source =
        (struct source){.methods = methods, .kind = kind, .database = "", .files = &disk_files};
}

void source_init_like(struct source *source, const struct source_methods *methods,
                      const struct source *base)
{
    *source = *base;
    source->listing = (struct listing){0};
    source->methods = methods;
    source->borrows_files = true;
    source->pipe = NULL;
    source->parts = (part_array){0};
    source->wanted = NULL;
}

void source_add_part(struct source *source, uint64_t size, bool is_shareable)
{
    array_push(&source->parts, (struct part){.collection = listing_count(&source->listing),
                                             .size = size,
                                             .is_shareable = is_shareable});
}

bool source_take_pipe(struct source *source, struct input *input, const char *path,
                      struct failure *failure)
{
    if (!source->pipe->name) {
        failure_set(failure, FAILURE_REQUEST, "a pipe can be read only once");
        return failure_locate(failure, ((struct place){path, PLACE_FILE, 0}));
    }
    *input = *source->pipe;
    source->pipe->name = NULL;
    return true;
}

void source_close(struct source *source)
{
    if (!source)
        return;
    if (source->pipe && source->pipe->name)
        input_close(source->pipe);
    free(source->pipe);
    listing_free(&source->listing);
    array_free(&source->parts);
    if (!source->borrows_files)
        source->files->close(source->files);
    if (source->methods->close)
        source->methods->close(source);
    free(source);
}

bool source_list(struct source *source, struct failure *failure)
{
    if (!source->is_listed)
        source->is_listed = !source->methods->list || source->methods->list(source, failure);
    return source->is_listed;
}

bool source_check(struct source *source, struct failure *failure)
{
    return !source->methods->check || source->methods->check(source, failure);
}

bool source_plan(struct source *source, const bool *wanted, size_t threads, part_array *parts,
                 struct failure *failure)
{
    if (source->methods->plan)
        return source->methods->plan(source, wanted, threads, parts, failure);
    source->wanted = wanted;
    FOR_EACH (part, &source->parts) {
        if (part->collection == PART_OF_SEVERAL || wanted[part->collection])
            array_push(parts, *part);
    }
    return true;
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
