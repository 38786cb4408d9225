#include "database/reader.h"

enum step read_on(struct input *input, struct failure *failure)
{
    /* A large document is worth a short wait, since each new start would cost more than that. */
    size_t length = input->window.length;
    int wait_ms = (int)(length >> 16);
    enum step step;
    do
        step = input_more(input, failure);
    while (step == STEP_OK && input->window.length < 2 * length &&
           input->window.length <= MAX_DOCUMENT_TEXT && input_is_ready(input, wait_ms));
    return step;
}
