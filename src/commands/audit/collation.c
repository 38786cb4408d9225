/* Only a server can tell which strings its collation holds equal, so it is asked beforehand. */
#include "commands/audit/run.h"
#include "database/live.h"
#include "exec/record_codec.h"

static bool equate_group(struct equated_ids *equated, size_t collection, struct span group,
                         struct failure *failure)
{
    struct value ids = document_get(group, SPAN("ids"));
    if (ids.type != BSON_TYPE_ARRAY)
        return failure_server(failure, "the server gave a group of _ids in an unknown form");

    size_t leader = equated->values.length;
    struct buffer key = {0};
    bool is_whole = true;
    struct cursor id;
    for (cursor_start(&id, ids.bytes); is_whole && cursor_next(&id);) {
        if (equated->values.length == leader)
            record_add_value(&equated->values, id.value);
        key.length = 0;
        key_append(&key, id.value);
        size_t number = names_add(&equated->keys, collection, buffer_span(&key));
        if (number == BUFFER_COUNT(equated->leaders, size_t))
            buffer_add(&equated->leaders, &leader, sizeof leader);
        is_whole =
            number != NO_NAME && !key.failed && !equated->leaders.failed && !equated->values.failed;
    }
    buffer_free(&key);
    return is_whole || failure_memory(failure);
}

static bool equate_batch(struct audit_run *run, size_t collection, struct batch *batch,
                         struct failure *failure)
{
    struct document group;
    enum step step;
    while ((step = batch_next(batch, &group, &run->workers->outline, failure)) == STEP_OK) {
        if (!run->options->as_one && !equate_group(&run->equated, collection, group.bson, failure))
            return false;
    }
    return step == STEP_END;
}

bool audit_equate_ids(struct audit_run *run, size_t collection, bool *has_any,
                      struct failure *failure)
{
    const struct catalog_entry *entry = catalog_at(run->job->catalog, collection);
    struct reader *reader =
        source_query_collated_ids(entry->source, entry->collection->name, failure);
    struct batch batch = {0};
    enum step step = STEP_FAILED;
    while (reader && (step = reader_next(reader, &batch, failure)) == STEP_OK) {
        *has_any |= batch_count(&batch) > 0;
        if (!equate_batch(run, collection, &batch, failure))
            break;
    }
    batch_free(&batch);
    if (reader)
        reader_close(reader);
    if (step != STEP_END)
        catalog_blame(entry, failure);
    return step == STEP_END;
}

bool audit_find_equated(const struct audit_run *run, struct audit_worker *worker, size_t collection,
                        struct value *id, struct failure *failure)
{
    const struct equated_ids *equated = &run->equated;
    worker->rank.length = 0;
    key_append(&worker->rank, *id);
    if (!buffer_check(&worker->rank, failure))
        return false;
    size_t number = names_find(&equated->keys, collection, buffer_span(&worker->rank));
    if (number != NO_NAME) {
        struct span value =
            buffer_since(&equated->values, BUFFER_ITEMS(equated->leaders, size_t)[number]);
        *id = record_take_value(&value);
    }
    return true;
}
