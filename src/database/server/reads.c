#include "database/server/server.h"

#include "document/builder.h"

void put_both_filters(struct buffer *out, struct span first, struct span second)
{
    if (span_equal(second, EMPTY_DOCUMENT)) {
        buffer_add_span(out, first);
        return;
    }
    size_t filter = build_begin(out);
    size_t list = build_begin_field(out, BSON_TYPE_ARRAY, SPAN("$and"));
    build_element(out, 0, document_value(first));
    build_element(out, 1, document_value(second));
    build_end_document(out, list);
    build_end_document(out, filter);
}

/* A query as libmongoc takes it. */
struct request {
    bson_t filter;
    bson_t options;
    struct buffer filter_bytes;
    mongoc_collection_t *collection;
};

static bool request_start(struct request *request, struct store *store, struct collection_name name,
                          const struct query *query, struct failure *failure)
{
    request->filter_bytes = (struct buffer){0};
    request->collection = mongoc_client_get_collection(client_of(store), name.database, name.name);
    bson_init(&request->options);
    if (query->limit)
        BSON_APPEND_INT64(&request->options, "limit", (int64_t)query->limit);
    put_both_filters(&request->filter_bytes, query->filter, query->bounds);
    return buffer_check(&request->filter_bytes, failure) &&
           view_of(&request->filter, buffer_span(&request->filter_bytes));
}

static void request_free(struct request *request)
{
    bson_destroy(&request->options);
    buffer_free(&request->filter_bytes);
    mongoc_collection_destroy(request->collection);
}

bool server_visit_cursor(mongoc_cursor_t *cursor, document_visitor *visit, void *context,
                         struct failure *failure)
{
    bool ok = true;
    bool has_bad_text;
    const bson_t *document;
    while (ok && mongoc_cursor_next(cursor, &document))
        ok = document_check(span_of_bson(document), &has_bad_text, failure) &&
             visit(context, span_of_bson(document), failure);
    bson_error_t error;
    if (ok && mongoc_cursor_error(cursor, &error))
        ok = server_failed(&error, failure);
    mongoc_cursor_destroy(cursor);
    return ok;
}

bool server_find(struct store *store, struct collection_name name, const struct query *query,
                 document_visitor *visit, void *context, struct failure *failure)
{
    struct request request;
    bool ok = request_start(&request, store, name, query, failure);
    if (!query->in_any_order)
        BCON_APPEND(&request.options, "sort", "{", "_id", BCON_INT32(query->descending ? -1 : 1),
                    "}");
    ok = ok && server_visit_cursor(mongoc_collection_find_with_opts(
                                       request.collection, &request.filter, &request.options, NULL),
                                   visit, context, failure);
    request_free(&request);
    return ok;
}

bool server_count(struct store *store, struct collection_name name, const struct query *query,
                  uint64_t *count, struct failure *failure)
{
    struct request request;
    bool ok = request_start(&request, store, name, query, failure);
    if (ok) {
        bson_error_t error;
        int64_t result = mongoc_collection_count_documents(request.collection, &request.filter,
                                                           &request.options, NULL, NULL, &error);
        ok = result >= 0 || server_failed(&error, failure);
        *count = (uint64_t)result;
    }
    request_free(&request);
    return ok;
}

bool server_find_collated_ids(struct store *store, struct collection_name name,
                              document_visitor *visit, void *context, struct failure *failure)
{
    if (!server_may_have_shards(store))
        return true; /* the one index on _id keeps them out */

    /* clang-format off */
    bson_t *pipeline = BCON_NEW("pipeline", "[",
        "{", "$match", "{", "_id", "{", "$type", "[", "string", "symbol", "object", "]", "}", "}", "}",
        "{", "$group", "{", "_id", "$_id", "ids", "{", "$push", "$_id", "}", "}", "}",
        "{", "$match", "{", "ids.1", "{", "$exists", BCON_BOOL(true), "}", "}", "}",
    "]");
    /* clang-format on */
    bson_t *options = BCON_NEW("allowDiskUse", BCON_BOOL(true));
    mongoc_collection_t *collection =
        mongoc_client_get_collection(client_of(store), name.database, name.name);
    mongoc_cursor_t *cursor =
        mongoc_collection_aggregate(collection, MONGOC_QUERY_NONE, pipeline, options, NULL);
    bool ok = server_visit_cursor(cursor, visit, context, failure);
    mongoc_collection_destroy(collection);
    bson_destroy(options);
    bson_destroy(pipeline);
    return ok;
}
