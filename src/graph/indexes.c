#include "graph/indexes.h"

#include "database/collection_options.h"
#include "document/path.h"

bool indexes_append_field(struct buffer *out, const struct ref_row *row)
{
    size_t start = out->length;
    for (struct span path = span_of(row->path); path.data;) {
        size_t part = out->length;
        if (path_take_name(&path, out) != PART_NAME)
            return false;
        struct span name = buffer_since(out, part);
        bool is_dbref = part > start && span_is(name, "$id");
        if (name.length == 0 || span_has(name, '.') || (*name.data == '$' && !is_dbref))
            return false;
        buffer_add_string(out, path.data ? "." : "");
    }
    return true;
}

/* A member of a document, or no value if that is no document. */
static struct value member_of(struct value document, const char *name)
{
    return document.type == BSON_TYPE_DOCUMENT ? document_get(document.bytes, span_of(name))
                                               : MISSING_VALUE;
}

static struct value metadata_of(const struct catalog *catalog, size_t collection)
{
    struct span metadata = catalog_at(catalog, collection)->collection->metadata;
    return metadata.length > 0 ? document_value(metadata) : MISSING_VALUE;
}

/* A projection lists either the fields that a wildcard index has, or those that it lacks. */
static bool is_projected(struct value projection, struct span field)
{
    bool is_in = !path_lies_within(field, SPAN("_id"));
    if (projection.type != BSON_TYPE_DOCUMENT)
        return is_in;
    struct cursor part;
    for (cursor_start(&part, projection.bytes); cursor_next(&part);) {
        if (path_lies_within(field, part.name))
            return collection_flag_is_on(part.value);
        is_in &= span_is(part.name, "_id") || !collection_flag_is_on(part.value);
    }
    return is_in;
}

/* An index with a text or geographic field serves only queries on that field. */
static bool key_serves(struct value index, struct span field)
{
    struct value key = member_of(index, "key");
    if (key.type != BSON_TYPE_DOCUMENT)
        return false;
    struct span first = {0};
    struct cursor part;
    for (cursor_start(&part, key.bytes); cursor_next(&part);) {
        first = first.data ? first : part.name;
        if (part.value.type == BSON_TYPE_UTF8 && !span_is(value_text(part.value), "hashed"))
            return false;
    }
    if (span_is(first, "$**"))
        return is_projected(member_of(index, "wildcardProjection"), field);
    return span_drop_suffix(&first, ".$**") ? path_lies_within(field, first)
                                            : span_equal(first, field);
}

/* A find compares strings by its collection's collation. */
static bool has_same_collation(struct value index, struct value options)
{
    struct value own = member_of(index, "collation");
    struct value usual = member_of(options, "collation");
    return own.type && usual.type ? value_identical(own, usual) : own.type == usual.type;
}

enum row_index indexes_judge(const struct catalog *catalog, const struct ref_row *row)
{
    struct value metadata = metadata_of(catalog, row->collection);
    if (member_of(metadata, "indexes").type != BSON_TYPE_ARRAY)
        return INDEX_UNKNOWN;
    struct buffer field = {0};
    bool can_serve = indexes_append_field(&field, row);
    bool is_served = strcmp(row->path, "_id") == 0;
    struct cursor index = collection_indexes(catalog_at(catalog, row->collection)->collection);
    while (can_serve && !is_served && collection_next_index(&index))
        is_served =
            key_serves(index.value, buffer_span(&field)) &&
            !collection_flag_is_on(member_of(index.value, "hidden")) &&
            !member_of(index.value, "partialFilterExpression").type &&
            (!row->has_text || has_same_collation(index.value, member_of(metadata, "options")));
    buffer_free(&field);
    return is_served ? INDEX_SERVES : INDEX_LACKS;
}

static double direction_of(struct value part)
{
    if (value_is_integer(part))
        return (double)value_integer(part);
    return part.type == BSON_TYPE_DOUBLE ? value_double(part) : 0;
}

bool indexes_have(const struct catalog *catalog, size_t collection, struct span field,
                  int direction)
{
    struct cursor index = collection_indexes(catalog_at(catalog, collection)->collection);
    while (collection_next_index(&index)) {
        struct value key = member_of(index.value, "key");
        if (key.type == BSON_TYPE_DOCUMENT && document_count(key.bytes) == 1 &&
            direction_of(document_get(key.bytes, field)) * direction > 0)
            return true;
    }
    return false;
}
