/* A .bson file: documents, one after another. */
#include "documents/readers/reader.h"

static enum step check_and_take(struct input *input, struct document *document,
                                struct failure *failure)
{
    size_t size = input->window.length >= LENGTH_SIZE ? load_le32(input->window.data) : LENGTH_SIZE;
    if (input->window.length < size && size <= MAX_STORED_SIZE) {
        failure_set(failure, 0, "the file is cut off within a document, after %zu of its bytes",
                    input->window.length);
        return STEP_FAILED;
    }
    document->bson = (struct span){input->window.data, size};
    if (!document_check(document->bson, &document->has_bad_text, failure))
        return STEP_FAILED;
    input_consume(input, size);
    return STEP_OK;
}

enum step read_bson(struct input *input, struct document *document, struct failure *failure)
{
    enum step step = input_need(input, LENGTH_SIZE, failure);
    if (step == STEP_OK && load_le32(input->window.data) <= MAX_STORED_SIZE)
        step = input_need(input, load_le32(input->window.data), failure);
    if (step == STEP_FAILED || input->window.length == 0)
        return step;

    document->place = (struct place){input->name, input->offset, false};
    step = check_and_take(input, document, failure);
    if (step == STEP_FAILED)
        failure_locate(failure, PLACE_FORMAT, PLACE_PARTS(document->place));
    return step;
}

static enum step next(struct reader *reader, struct document *document, struct failure *failure)
{
    return read_bson(&reader->input, document, failure);
}

const struct format bson_format = {.next = next};
