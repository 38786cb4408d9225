/* A .bson file: documents, one after another. */
#include "database/reader.h"

static enum step check_and_take(struct input *input, struct document *document,
                                struct failure *failure)
{
    size_t size =
        input->window.length >= LENGTH_SIZE ? value_load32(input->window.data) : LENGTH_SIZE;
    if (input->window.length < size && size <= MAX_STORED_SIZE) {
        failure_set(failure, FAILURE_INPUT,
                    "the file is cut off within a document, after %zu of its bytes",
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
    if (step == STEP_OK && value_load32(input->window.data) <= MAX_STORED_SIZE)
        step = input_need(input, value_load32(input->window.data), failure);
    if (step == STEP_FAILED || input->window.length == 0)
        return step;

    document->place = (struct place){input->name, PLACE_BYTE, input->offset};
    step = check_and_take(input, document, failure);
    if (step == STEP_FAILED)
        failure_at(failure, document->place);
    return step;
}

static enum step next(struct reader *reader, struct document *document, struct failure *failure)
{
    return read_bson(&reader->input, document, failure);
}

const struct format bson_format = {.next = next};
