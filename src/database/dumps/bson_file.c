/* A .bson file that is named by itself. It may still be a part of a dump. */
#include "database/dumps/bson_reader.h"
#include "database/dumps/dump.h"
#include "database/dumps/dumps.h"
#include "database/dumps/frame.h"
#include "database/dumps/metadata.h"
#include "document/validate.h"

#include <limits.h>

/* Buckets that were renamed or piped can be told only by their shape. */
static bool starts_with_bucket(struct span bytes)
{
    if (frame_of(bytes) != FRAME_WHOLE)
        return false;
    struct span first = document_take(&bytes);
    bool has_bad_text;
    struct failure ignored; /* the reader meets it again */
    if (!document_check(first, &has_bad_text, &ignored))
        return false;
    struct value control = document_get(first, SPAN("control"));
    return control.type == BSON_TYPE_DOCUMENT &&
           document_get(first, SPAN("data")).type == BSON_TYPE_DOCUMENT &&
           value_is_integer(document_get(control.bytes, SPAN("version"))) &&
           document_get(control.bytes, SPAN("min")).type == BSON_TYPE_DOCUMENT &&
           document_get(control.bytes, SPAN("max")).type == BSON_TYPE_DOCUMENT;
}

static bool list_collection(struct dump *dump, const struct input *input,
                            const struct metadata *metadata, struct failure *failure)
{
    bool has_metadata = metadata->bson.length > 0;
    struct span stem = input_file_stem(input->name);
    bool is_buckets = span_drop_prefix(&stem, BUCKETS_PREFIX) || metadata->is_time_series ||
                      (!has_metadata && starts_with_bucket(input->window));
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%.*s", (int)stem.length, stem.data);

    struct collection collection =
        metadata_collection(metadata, (struct collection_name){"", name}, input->name);
    if (is_buckets)
        dump_mark_buckets(&collection);
    bool is_empty_gzip = input->file_done == 0 && span_ends_with(span_of(input->name), ".gz");
    if (!is_buckets && has_metadata && is_empty_gzip) {
        failure_set(failure, FAILURE_INPUT, NO_GZIP);
        return failure_locate(failure, input_place(input));
    }
    /* With metadata it is an empty collection. Without, it may be an export that failed. */
    if (!is_buckets && input->window.length == 0 && !has_metadata &&
        !dump_skip(dump, input->name, "the file is empty", failure))
        return false;
    source_add_part(&dump->source, input->file_size, dump_is_shareable(input->file_size));
    return listing_add(&dump->source.listing, collection, failure);
}

static bool list_file(struct dump *dump, const struct file_tree *files, const struct input *input,
                      struct failure *failure)
{
    struct metadata metadata;
    if (metadata_read_beside(&metadata, files, input->name, failure) == STEP_FAILED &&
        !dump_skip_metadata(dump, input->name, failure))
        return false;
    const char *slash = strrchr(input->name, '/');
    struct span folder = span_between(input->name, slash ? slash : input->name);
    bool is_of_dump = metadata.bson.length > 0;
    bool ok = list_collection(dump, input, &metadata, failure) &&
              (!is_of_dump || dump_skip_outer_oplog(dump, files, folder, failure));
    metadata_free(&metadata);
    return ok;
}

struct source *dumps_open_bson(const struct file_tree *files, const struct input *input,
                               const struct source_options *options, struct failure *failure)
{
    static const struct source_methods methods = {.read = bson_reader_open};
    struct dump *dump = dump_create(sizeof *dump, &methods, options);
    dump->source.is_loose = true;
    if (list_file(dump, files, input, failure))
        return &dump->source;
    source_close(&dump->source);
    return NULL;
}
