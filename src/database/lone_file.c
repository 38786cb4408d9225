/* A file that is named by itself. It may still be a part of a dump. */
#include "database/dumps/metadata.h"
#include "database/reader.h"

/* Buckets that were renamed or piped can be told only by their shape. */
static bool starts_with_bucket(struct span bytes)
{
    bool has_bad_text;
    struct failure ignored; /* the reader will meet it */
    if (bytes.length < LENGTH_SIZE || value_load32(bytes.data) > bytes.length)
        return false;
    struct span first = document_take(&bytes);
    if (!document_check(first, &has_bad_text, &ignored))
        return false;
    struct value control = document_get(first, SPAN("control"));
    return control.type == BSON_TYPE_DOCUMENT &&
           document_get(first, SPAN("data")).type == BSON_TYPE_DOCUMENT &&
           value_is_integer(document_get(control.bytes, SPAN("version"))) &&
           document_get(control.bytes, SPAN("min")).type == BSON_TYPE_DOCUMENT &&
           document_get(control.bytes, SPAN("max")).type == BSON_TYPE_DOCUMENT;
}

bool list_lone_file(struct catalog *catalog, const struct input *input, bool is_bson,
                    struct failure *failure)
{
    const char *file = input->name;
    bool is_empty = input->window.length == 0 && input->ended;
    struct metadata metadata = {0};
    enum step step =
        is_bson || is_empty ? metadata_read_beside(&metadata, file, failure) : STEP_END;
    if (step == STEP_FAILED && !catalog_skip_metadata(catalog, file, failure))
        return false;
    struct span stem = input_file_stem(file);
    bool is_buckets = metadata.is_time_series;
    bool has_collation = metadata.has_collation;
    metadata_free(&metadata);
    if (is_bson || is_empty)
        is_buckets |= span_drop_prefix(&stem, BUCKETS_PREFIX);
    if (is_bson && step != STEP_OK)
        is_buckets |= starts_with_bucket(input->window);

    struct collection_name name = {"", catalog_keep(catalog, stem)};
    if (is_buckets)
        return catalog_skip(catalog, (struct source_skip){name, file, SKIP_BUCKETS}, failure);
    if (step == STEP_OK && input->file_done == 0 && span_ends_with(span_of(file), ".gz"))
        return failure_input(failure, "%s: " NO_GZIP, file);
    /* With metadata it is an empty collection. Without, it may be an export that failed. */
    if (is_empty && step != STEP_OK &&
        !catalog_skip(catalog, (struct source_skip){{"", ""}, file, "the file is empty"}, failure))
        return false;
    return catalog_add(catalog, (struct catalog_entry){name, file, has_collation}, failure) !=
           NO_NAME;
}
