#include "commands/audit/collation.h"

#include "database/live.h"
#include "document/key.h"
#include "exec/record_codec.h"

static bool add_group(struct collated_ids *ids, size_t collection, struct span group,
                      struct failure *failure)
{
    struct value members = document_get(group, SPAN("ids"));
    if (members.type != BSON_TYPE_ARRAY)
        return failure_server(failure, "the server gave a group of _ids in an unknown form");

    size_t first = ids->values.length;
    struct buffer key = {0};
    struct cursor id;
    for (cursor_start(&id, members.bytes); cursor_next(&id);) {
        if (ids->values.length == first)
            record_add_value(&ids->values, id.value);
        key.length = 0;
        key_append(&key, id.value);
        if (names_add(&ids->keys, collection, buffer_span(&key)) == ids->firsts.count)
            array_push(&ids->firsts, first);
    }
    buffer_free(&key);
    return true;
}

static bool add_batch(struct collated_ids *ids, size_t collection, struct batch *batch,
                      struct failure *failure)
{
    struct outline outline = {0};
    struct document group;
    enum step step;
    while ((step = batch_next(batch, &group, &outline, failure)) == STEP_OK) {
        if (!add_group(ids, collection, group.bson, failure))
            break;
    }
    outline_free(&outline);
    return step == STEP_END;
}

bool collated_ids_fetch(struct collated_ids *ids, const struct catalog *catalog, size_t collection,
                        struct failure *failure)
{
    const struct catalog_entry *entry = catalog_at(catalog, collection);
    struct reader *reader =
        source_query_collated_ids(entry->source, entry->collection->name, failure);
    struct batch batch = {0};
    enum step step = STEP_FAILED;
    while (reader && (step = reader_next(reader, &batch, failure)) == STEP_OK) {
        if (!add_batch(ids, collection, &batch, failure))
            break;
    }
    batch_free(&batch);
    if (reader)
        reader_close(reader);
    if (step != STEP_END)
        catalog_blame(entry, failure);
    return step == STEP_END;
}

struct value collated_ids_find(const struct collated_ids *ids, size_t collection, struct value id,
                               struct buffer *scratch)
{
    if (ids->firsts.count == 0)
        return id;
    scratch->length = 0;
    key_append(scratch, id);
    size_t number = names_find(&ids->keys, collection, buffer_span(scratch));
    if (number == NO_NAME)
        return id;
    struct span first = buffer_since(&ids->values, ids->firsts.items[number]);
    return record_take_value(&first);
}

void collated_ids_free(struct collated_ids *ids)
{
    names_free(&ids->keys);
    array_free(&ids->firsts);
    buffer_free(&ids->values);
}
