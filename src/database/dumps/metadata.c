#include "database/dumps/metadata.h"

#include "database/exports/exports.h"
#include "document/builder.h"
#include "document/text/printer.h"
#include "document/validate.h"
#include "io/foreign.h"
#include "io/input.h"

#include <limits.h>

static struct value field_of(struct value document, const char *name)
{
    return document.type == BSON_TYPE_DOCUMENT ? document_get(document.bytes, span_of(name))
                                               : MISSING_VALUE;
}

void metadata_interpret(struct metadata *metadata)
{
    struct value whole = document_value(buffer_span(&metadata->bson));
    struct value name = field_of(whole, "collectionName");
    struct value options = field_of(whole, "options");
    struct value locale = field_of(field_of(options, "collation"), "locale");
    metadata->name = name.type == BSON_TYPE_UTF8 ? value_text(name).data : NULL;
    metadata->is_view = field_of(options, "viewOn").type != TYPE_MISSING;
    metadata->is_time_series = field_of(options, "timeseries").type != TYPE_MISSING;
    metadata->has_collation =
        locale.type == BSON_TYPE_UTF8 && !span_is(value_text(locale), "simple");
}

/* Appends the first document that the reader gives. */
static enum step copy_first(struct buffer *out, struct reader *reader, struct failure *failure)
{
    struct batch batch = {0};
    struct outline outline = {0};
    struct document document;
    enum step step;
    do
        step = reader_next(reader, &batch, failure);
    while (step == STEP_OK && batch_count(&batch) == 0);
    if (batch_count(&batch) > 0)
        step = batch_next(&batch, &document, &outline, failure);
    if (step == STEP_OK)
        buffer_add_span(out, document.bson);
    outline_free(&outline);
    batch_free(&batch);
    return step;
}

static enum step read_first(struct buffer *out, struct source *text, struct failure *failure)
{
    if (!source_list(text, failure))
        return STEP_FAILED;
    if (listing_count(&text->listing) != 1)
        return STEP_END;
    const bool wanted = true;
    part_array parts = {0};
    struct reader *reader = source_plan(text, &wanted, 1, &parts, failure)
                                ? source_read(text, parts.items, failure)
                                : NULL;
    enum step step = reader ? copy_first(out, reader, failure) : STEP_FAILED;
    reader_close(reader);
    array_free(&parts);
    return step;
}

bool metadata_parse(struct metadata *metadata, const char *name, struct span text,
                    struct failure *failure)
{
    *metadata = (struct metadata){0};
    struct place place = {name, PLACE_FILE, 0};
    const char *foreign = foreign_recognise(text).description;
    if (foreign) {
        failure_set(failure, FAILURE_INPUT, "%s", foreign);
        return failure_locate(failure, place);
    }

    struct source *source = exports_open_text(name, text, failure);
    enum step step = source ? read_first(&metadata->bson, source, failure) : STEP_FAILED;
    source_close(source);
    if (step == STEP_OK) {
        metadata_interpret(metadata);
        return true;
    }
    metadata_free(metadata);
    if (step == STEP_END)
        failure_set(failure, FAILURE_INPUT, "the file is empty");
    return failure_locate(failure, place);
}

bool metadata_read(struct metadata *metadata, const struct file_tree *files, const char *path,
                   struct failure *failure)
{
    *metadata = (struct metadata){0};
    struct input input;
    if (!files_open_unpacked(files, path, &input, failure))
        return false;
    enum step step = input_need(&input, MAX_DOCUMENT_SIZE + 1, failure);
    if (step == STEP_OK) {
        failure_set(failure, FAILURE_LIMIT, TOO_LARGE);
        failure_at(failure, input_place(&input));
    }
    bool ok = step == STEP_END && metadata_parse(metadata, path, input.window, failure);
    input_close(&input);
    return ok;
}

static enum step read_by_stem(struct metadata *metadata, const struct file_tree *files,
                              struct span folder, struct span stem, const char *packing,
                              struct failure *failure)
{
    /* Where two dumps share a folder, the one that is packed alike goes with it. */
    for (const char *const *next = input_packings; packing; packing = *next++) {
        char path[PATH_MAX];
        int length =
            snprintf(path, sizeof path, "%.*s%.*s" METADATA_SUFFIX "%s", (int)folder.length,
                     folder.data, (int)stem.length, stem.data, packing);
        if ((size_t)length < sizeof path && !files->inspect(files, path).error)
            return metadata_read(metadata, files, path, failure) ? STEP_OK : STEP_FAILED;
    }
    return STEP_END;
}

enum step metadata_read_beside(struct metadata *metadata, const struct file_tree *files,
                               const char *bson_path, struct failure *failure)
{
    *metadata = (struct metadata){0};
    const char *slash = strrchr(bson_path, '/');
    struct span stem = span_of(slash ? slash + 1 : bson_path);
    struct span folder = span_between(bson_path, stem.data);
    input_drop_packing(&stem);
    const char *packing = span_end(stem);
    if (!span_drop_suffix(&stem, ".bson"))
        return STEP_END;
    enum step step = read_by_stem(metadata, files, folder, stem, packing, failure);
    if (step == STEP_END && span_drop_prefix(&stem, BUCKETS_PREFIX))
        return read_by_stem(metadata, files, folder, stem, packing, failure);
    return step;
}

struct collection metadata_collection(const struct metadata *metadata, struct collection_name name,
                                      const char *file)
{
    return (struct collection){.name = name,
                               .file = file,
                               .metadata = buffer_span(&metadata->bson),
                               .has_collation = metadata->has_collation};
}

static void build_named(struct buffer *out, const struct collection *collection)
{
    struct span given = collection->metadata.length > 0 ? collection->metadata : EMPTY_DOCUMENT;
    struct span name = span_of(collection->name.name);
    size_t start = build_begin(out);
    if (document_get(given, SPAN("indexes")).type == TYPE_MISSING)
        build_field(out, SPAN("indexes"), (struct value){BSON_TYPE_ARRAY, EMPTY_DOCUMENT});
    struct cursor field;
    for (cursor_start(&field, given); cursor_next(&field);) {
        if (span_is(field.name, "collectionName"))
            build_string_field(out, field.name, name);
        else
            build_field(out, field.name, field.value);
    }
    if (document_get(given, SPAN("collectionName")).type == TYPE_MISSING)
        build_string_field(out, SPAN("collectionName"), name);
    build_end_document(out, start);
}

static bool print_exactly(struct buffer *out, struct span document, struct failure *failure)
{
    if (!document_validate(document, failure))
        return false;
    if (!printer_add_value(out, document_value(document), SYNTAX_CANONICAL))
        return failure_input(failure, "its metadata has a field such as $oid or $date, which JSON "
                                      "cannot tell from a typed value");
    return true;
}

bool metadata_print(struct buffer *out, const struct collection *collection,
                    struct failure *failure)
{
    struct buffer named = {0};
    build_named(&named, collection);
    bool ok = print_exactly(out, buffer_span(&named), failure);
    buffer_free(&named);
    return ok;
}

void metadata_free(struct metadata *metadata)
{
    buffer_free(&metadata->bson);
    *metadata = (struct metadata){0};
}
