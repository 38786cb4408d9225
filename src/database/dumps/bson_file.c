/* A .bson file that is named by itself. It may still be a part of a dump. */
#include "database/dumps/bson_reader.h"
#include "database/dumps/dump.h"
#include "database/dumps/dumps.h"
#include "database/dumps/frame.h"
#include "database/dumps/metadata.h"

#include <limits.h>

/* Buckets that were renamed or piped can be told only by their shape. */
static enum step find_bucket(struct span bytes, struct failure *failure)
{
    if (frame_of(bytes) != FRAME_WHOLE)
        return STEP_END;
    struct span first = document_take(&bytes);
    bool has_bad_text;
    if (!document_check(first, &has_bad_text, failure))
        return failure_is_environmental(failure) ? STEP_FAILED : STEP_END;
    struct value control = document_get(first, SPAN("control"));
    bool is_bucket = control.type == BSON_TYPE_DOCUMENT &&
                     document_get(first, SPAN("data")).type == BSON_TYPE_DOCUMENT &&
                     value_is_integer(document_get(control.bytes, SPAN("version"))) &&
                     document_get(control.bytes, SPAN("min")).type == BSON_TYPE_DOCUMENT &&
                     document_get(control.bytes, SPAN("max")).type == BSON_TYPE_DOCUMENT;
    return is_bucket ? STEP_OK : STEP_END;
}

static bool list_collection(struct dump *dump, const struct input *input,
                            const struct metadata *metadata, struct failure *failure)
{
    bool has_metadata = metadata->bson.length > 0;
    enum step bucket = has_metadata ? STEP_END : find_bucket(input->window, failure);
    if (bucket == STEP_FAILED)
        return false;
    struct span stem = input_file_stem(input->name);
    bool is_buckets =
        span_drop_prefix(&stem, BUCKETS_PREFIX) || metadata->is_time_series || bucket == STEP_OK;
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%.*s", (int)stem.length, stem.data);

    struct collection collection =
        metadata_collection(metadata, (struct collection_name){"", name}, input->name);
    if (is_buckets) {
        dump_mark_buckets(&collection);
        return listing_add(&dump->source.listing, collection, failure);
    }
    if (has_metadata && input->file_done == 0 && span_ends_with(span_of(input->name), ".gz")) {
        failure_set(failure, FAILURE_INPUT, NO_GZIP);
        return failure_locate(failure, input_place(input));
    }
    /* With metadata it is an empty collection. Without, it may be an export that failed. */
    if (input->window.length == 0 && !has_metadata &&
        !dump_skip(dump, input->name, "the file is empty", failure))
        return false;
    return listing_add(&dump->source.listing, collection, failure);
}

static bool list_file(struct dump *dump, const struct input *input, struct failure *failure)
{
    struct metadata metadata;
    if (metadata_read_beside(&metadata, input->name, failure) == STEP_FAILED &&
        !dump_skip_metadata(dump, input->name, failure))
        return false;
    bool ok = list_collection(dump, input, &metadata, failure);
    metadata_free(&metadata);
    return ok;
}

static bool plan(struct source *source, const bool *wanted, size_t threads, part_array *parts,
                 struct failure *failure)
{
    (void)failure;
    (void)threads;
    uint64_t size = ((struct dump *)source)->size;
    struct part part = {.collection = listing_count(&source->listing) - 1,
                        .size = size,
                        .is_shareable = dump_is_shareable(size)};
    if (wanted[part.collection])
        array_push(parts, part);
    return true;
}

struct source *dumps_open_bson(struct input *input, const char *path,
                               const struct source_options *options, struct failure *failure)
{
    static const struct source_methods methods = {
        .plan = plan, .read = bson_reader_open, .close = dump_close};
    struct dump *dump = dump_create(sizeof *dump, &methods, options, failure);
    if (!dump || !list_file(dump, input, failure)) {
        input_close(input);
        source_close((struct source *)dump);
        return NULL;
    }
    dump->source.is_loose = true;
    dump_take_input(dump, input, path);
    return &dump->source;
}
