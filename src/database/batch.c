#include "database/batch.h"

enum step batch_next(struct batch *batch, struct document *document, struct outline *outline,
                     struct failure *failure)
{
    if (batch->taken == 0 && batch_count(batch) > 0)
        buffer_add_zeros(&batch->bytes, OUTLINE_PADDING);
    if (batch->taken == batch_count(batch))
        return STEP_END;

    document->bson = batch_bytes_at(batch, batch->taken);
    const struct batch_entry *entry = &batch->entries.items[batch->taken++];
    document->place = (struct place){batch->file, entry->unit, entry->position};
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
