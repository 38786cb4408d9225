#include "database/batch.h"

enum step batch_next(struct batch *batch, struct document *document, struct outline *outline,
                     struct failure *failure)
{
    if (!batch_take(batch, document))
        return STEP_END;
    if (outline_draw(outline, document->bson, failure))
        return STEP_OK;
    failure_at(failure, document->place);
    return STEP_FAILED;
}

void batch_free(struct batch *batch)
{
    if (batch->scratch)
        batch->free_scratch(batch->scratch);
    buffer_free(&batch->bytes);
    array_free(&batch->entries);
    *batch = (struct batch){0};
}
