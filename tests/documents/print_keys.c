/* Prints the key of each document's _id in hex, for test_keys.py. */
#include "database/source.h"
#include "document/key.h"

static bool print_batch(struct batch *batch, struct failure *failure)
{
    struct buffer key = {0};
    struct outline outline = {0};
    struct document document;
    enum step step;
    while ((step = batch_next(batch, &document, &outline, failure)) == STEP_OK) {
        key.length = 0;
        key_append(&key, outline.id);
        for (size_t i = 0; i < key.length; i++)
            printf("%02x", (uint8_t)key.data[i]);
        printf("\n");
    }
    outline_free(&outline);
    buffer_free(&key);
    return step == STEP_END;
}

static bool print_part(struct source *source, const struct part *part, struct failure *failure)
{
    struct reader *reader = source_read(source, part, failure);
    if (!reader)
        return false;
    struct batch batch = {0};
    enum step step = STEP_OK;
    while (step == STEP_OK) {
        step = reader_next(reader, &batch, failure);
        if (step != STEP_END && !print_batch(&batch, failure))
            step = STEP_FAILED;
    }
    batch_free(&batch);
    reader_close(reader);
    return step == STEP_END;
}

static bool print_source(struct source *source, struct failure *failure)
{
    if (!source_list(source, failure))
        return false;
    if (listing_count(&source->listing) != 1)
        return failure_request(failure, "expected one collection");
    const bool wanted = true;
    part_array parts = {0};
    bool ok = source_plan(source, &wanted, 1, &parts, failure);
    for (size_t i = 0; ok && i < parts.count; i++)
        ok = print_part(source, &parts.items[i], failure);
    array_free(&parts);
    return ok;
}

int main(void)
{
    struct failure failure;
    struct source *source = source_open("-", SOURCE_TO_READ, &(struct source_options){0}, &failure);
    bool ok = source && print_source(source, &failure);
    if (!ok)
        fprintf(stderr, "%s\n", failure_text(&failure).text);
    if (source)
        source_close(source);
    return !ok;
}
