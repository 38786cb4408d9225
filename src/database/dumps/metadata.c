#include "database/dumps/metadata.h"

#include "database/source.h"
#include "io/foreign.h"

#include <limits.h>
#include <unistd.h>

static struct value field_of(struct value document, const char *name)
{
    return document.type == BSON_TYPE_DOCUMENT ? document_get(document.bytes, span_of(name))
                                               : MISSING_VALUE;
}

static void interpret(struct metadata *metadata)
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

bool metadata_parse(struct metadata *metadata, const char *name, struct span text,
                    struct failure *failure)
{
    *metadata = (struct metadata){0};
    const char *foreign = foreign_describe(text);
    if (foreign)
        return failure_input(failure, "%s: %s", name, foreign);

    struct source *source = source_open_text(name, text, failure);
    struct document document;
    enum step step = source ? source_next(source, &document, failure) : STEP_FAILED;
    if (step == STEP_OK)
        buffer_add_span(&metadata->bson, document.bson);
    source_close(source);
    if (step == STEP_END)
        return failure_input(failure, "%s: the file is empty", name);
    if (step == STEP_FAILED || !buffer_check(&metadata->bson, failure)) {
        metadata_free(metadata);
        return false;
    }
    interpret(metadata);
    return true;
}

bool metadata_read(struct metadata *metadata, const char *path, struct failure *failure)
{
    *metadata = (struct metadata){0};
    struct input input;
    if (!input_open(&input, path, UNPACK_GZIP, failure))
        return false;
    enum step step = input_need(&input, MAX_DOCUMENT_SIZE + 1, failure);
    if (step == STEP_OK)
        failure_set(failure, FAILURE_INPUT, "%s: " TOO_LARGE, path);
    bool ok = step == STEP_END && metadata_parse(metadata, path, input.window, failure);
    input_close(&input);
    return ok;
}

enum step metadata_read_beside(struct metadata *metadata, const char *bson_path,
                               struct failure *failure)
{
    *metadata = (struct metadata){0};
    struct span stem = span_of(bson_path);
    bool is_packed = span_drop_suffix(&stem, ".gz");
    if (!span_drop_suffix(&stem, ".bson"))
        return STEP_END;

    /* Where two dumps share a folder, the one that is packed alike goes with it. */
    const char *const endings[] = {is_packed ? ".gz" : "", is_packed ? "" : ".gz"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        char path[PATH_MAX];
        int length = snprintf(path, sizeof path, "%.*s" METADATA_SUFFIX "%s", (int)stem.length,
                              stem.data, endings[i]);
        if ((size_t)length < sizeof path && access(path, F_OK) == 0)
            return metadata_read(metadata, path, failure) ? STEP_OK : STEP_FAILED;
    }
    return STEP_END;
}

void metadata_free(struct metadata *metadata)
{
    buffer_free(&metadata->bson);
    *metadata = (struct metadata){0};
}
