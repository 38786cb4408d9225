/* The lines of `--format indexes`, for mongosh. */
#include "graph/indexes.h"
#include "base/quote.h"
#include "cli/documents/refs/report.h"

static void add_collection(struct buffer *out, struct collection_name name)
{
    buffer_add_string(out, "db");
    if (*name.database) {
        buffer_add_string(out, ".getSiblingDB(");
        quote_add(out, span_of(name.database), '"');
        buffer_add_byte(out, ')');
    }
    buffer_add_string(out, ".getCollection(");
    quote_add(out, span_of(name.name), '"');
    buffer_add_byte(out, ')');
}

/* A server refuses a key that a hidden or partial index has, and another direction serves
 * as well. */
static const char *rest_of_key(const struct catalog *catalog, size_t collection, struct span field)
{
    if (!indexes_have(catalog, collection, field, 1))
        return "1";
    return indexes_have(catalog, collection, field, -1) ? "1, \"_id\": 1" : "-1";
}

void refs_append_indexes(struct buffer *out, const struct graph *refs,
                         const struct catalog *catalog)
{
    struct buffer field = {0};
    size_t unknown = 0;
    size_t unservable = 0;
    FOR_EACH (row, &refs->rows) {
        enum row_index index = indexes_judge(catalog, row);
        if (row->kind != REF_REFERENCE || index == INDEX_SERVES || strcmp(row->path, "_id") == 0)
            continue;
        field.length = 0;
        if (!indexes_append_field(&field, row)) {
            unservable++;
            continue;
        }
        unknown += index == INDEX_UNKNOWN;
        add_collection(out, catalog_at(catalog, row->collection)->collection->name);
        buffer_add_string(out, ".createIndex({");
        quote_add(out, buffer_span(&field), '"');
        buffer_format(out, ": %s});\n", rest_of_key(catalog, row->collection, buffer_span(&field)));
    }
    buffer_free(&field);
    if (unknown > 0)
        complain("the source does not list its indexes, so %zu of these may be there already",
                 unknown);
    if (unservable > 0)
        complain("no index can serve %zu reference%s, within a map or under a name with a dot or a "
                 "dollar; --json shows which",
                 unservable, plural(unservable));
}
