#include "database/dumps/frame.h"

#include "document/validate.h"

enum step frame_fail(struct span bytes, struct place place, struct failure *failure)
{
    bool has_bad_text;
    if (frame_of(bytes) == FRAME_SHORT)
        failure_set(failure, FAILURE_INPUT,
                    "the file is cut off within a document, after %zu of its bytes", bytes.length);
    else /* It refuses by the length, before it reads on, and has the words for that. */
        (void)document_check((struct span){bytes.data, value_load32(bytes.data)}, &has_bad_text,
                             failure);
    failure_at(failure, place);
    return STEP_FAILED;
}
