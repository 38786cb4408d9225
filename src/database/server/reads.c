/* Queries to a server. */
#include "database/server/reader.h"

#include "document/builder.h"
#include "document/validate.h"

void server_join_filters(struct buffer *out, struct span first, struct span second)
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

bool server_read_all(mongoc_cursor_t *cursor, struct buffer *documents, struct failure *failure)
{
    bool ok = true;
    for (const bson_t *document; ok && mongoc_cursor_next(cursor, &document);) {
        bool has_bad_text;
        ok = document_check(server_span_of(document), &has_bad_text, failure);
        if (ok)
            buffer_add_span(documents, server_span_of(document));
    }
    bson_error_t error;
    if (ok && mongoc_cursor_error(cursor, &error))
        ok = server_failed(&error, failure);
    mongoc_cursor_destroy(cursor);
    return ok;
}

mongoc_cursor_t *server_aggregate(mongoc_client_t *client, struct collection_name name,
                                  const bson_t *pipeline)
{
    bson_t *options = BCON_NEW("allowDiskUse", BCON_BOOL(true));
    mongoc_collection_t *collection =
        mongoc_client_get_collection(client, name.database, name.name);
    mongoc_cursor_t *cursor =
        mongoc_collection_aggregate(collection, MONGOC_QUERY_NONE, pipeline, options, NULL);
    mongoc_collection_destroy(collection);
    bson_destroy(options);
    return cursor;
}

/* A query as libmongoc takes it. */
struct find_request {
    bson_t filter;
    bson_t options;
    struct buffer filter_bytes;
};

static void request_start(struct find_request *request, const struct query *query)
{
    request->filter_bytes = (struct buffer){0};
    server_join_filters(&request->filter_bytes, query->filter, query->bounds);
    server_view_of(&request->filter, buffer_span(&request->filter_bytes));
    bson_init(&request->options);
    if (query->limit)
        BSON_APPEND_INT64(&request->options, "limit", (int64_t)query->limit);
}

static void request_free(struct find_request *request)
{
    bson_destroy(&request->options);
    buffer_free(&request->filter_bytes);
}

struct reader *server_query(struct source *source, struct collection_name name,
                            const struct query *query, struct failure *failure)
{
    struct find_request request;
    request_start(&request, query);
    if (!query->in_any_order)
        BCON_APPEND(&request.options, "sort", "{", "_id", BCON_INT32(query->descending ? -1 : 1),
                    "}");
    struct server_reader *reader = server_reader_new(source, name, failure);
    if (reader)
        reader->cursor = server_find(reader->client, name, &request.filter, &request.options);
    request_free(&request);
    return reader ? &reader->reader : NULL;
}

static bool count_documents(mongoc_client_t *client, struct collection_name name,
                            const struct query *query, uint64_t *count, struct failure *failure)
{
    struct find_request request;
    request_start(&request, query);
    mongoc_collection_t *collection =
        mongoc_client_get_collection(client, name.database, name.name);
    bson_error_t error;
    int64_t result = mongoc_collection_count_documents(collection, &request.filter,
                                                       &request.options, NULL, NULL, &error);
    mongoc_collection_destroy(collection);
    request_free(&request);
    if (result < 0)
        return server_failed(&error, failure);
    *count = (uint64_t)result;
    return true;
}

bool server_count(struct source *source, struct collection_name name, const struct query *query,
                  uint64_t *count, struct failure *failure)
{
    mongoc_client_t *client = server_take_client(source, failure);
    if (!client)
        return false;
    bool ok = count_documents(client, name, query, count, failure);
    server_keep_client(source, client);
    return ok;
}

struct reader *server_query_collated_ids(struct source *source, struct collection_name name,
                                         struct failure *failure)
{
    struct server_reader *reader = server_reader_new(source, name, failure);
    if (!reader)
        return NULL;
    enum server_role role;
    if (!server_ask_for_role(reader->client, false, &role, failure)) {
        reader_close(&reader->reader);
        return NULL;
    }
    if (role != SERVER_ROUTER)
        return &reader->reader; /* the one index on _id keeps them out */

    /* clang-format off */
    bson_t *pipeline = BCON_NEW("pipeline", "[",
        "{", "$match", "{", "_id", "{", "$type", "[", "string", "symbol", "object", "]", "}", "}", "}",
        "{", "$group", "{", "_id", "$_id", "ids", "{", "$push", "$_id", "}", "}", "}",
        "{", "$match", "{", "ids.1", "{", "$exists", BCON_BOOL(true), "}", "}", "}",
    "]");
    /* clang-format on */
    reader->cursor = server_aggregate(reader->client, name, pipeline);
    bson_destroy(pipeline);
    return &reader->reader;
}
