#include "database/collection_options.h"

#include "document/path.h"

bool collection_flag_is_on(struct value flag)
{
    if (flag.type == BSON_TYPE_BOOL)
        return *flag.bytes.data;
    if (flag.type == BSON_TYPE_DOUBLE)
        return value_double(flag) != 0;
    if (value_is_integer(flag))
        return value_integer(flag) != 0;
    return flag.type != TYPE_MISSING && flag.type != BSON_TYPE_NULL;
}

static struct value part_of(const struct collection *collection, struct span path)
{
    return collection->metadata.length > 0 ? path_get(collection->metadata, path) : MISSING_VALUE;
}

bool collection_is_capped(const struct collection *collection)
{
    return collection_flag_is_on(part_of(collection, SPAN("options.capped")));
}

struct cursor collection_indexes(const struct collection *collection)
{
    struct value list = part_of(collection, SPAN("indexes"));
    struct cursor index = {0};
    cursor_start(&index, list.type == BSON_TYPE_ARRAY ? list.bytes : EMPTY_DOCUMENT);
    return index;
}

bool collection_next_index(struct cursor *index)
{
    while (cursor_next(index)) {
        if (index->value.type == BSON_TYPE_DOCUMENT)
            return true;
    }
    return false;
}
