#include "collection/server/server.h"

#include "documents/builder.h"

void put_both_filters(struct buffer *out, struct span first, struct span second)
{
    if (span_equal(second, EMPTY_DOCUMENT)) {
        buffer_add_span(out, first);
        return;
    }
    size_t filter = begin_sized(out);
    size_t list = begin_field(out, BSON_TYPE_ARRAY, SPAN("$and"));
    put_element(out, 0, document_value(first));
    put_element(out, 1, document_value(second));
    end_document(out, list);
    end_document(out, filter);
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

/* Takes over the cursor. */
static bool visit_cursor(mongoc_cursor_t *cursor, document_visitor *visit, void *context,
                         struct failure *failure)
{
    bool ok = true;
    const bson_t *document;
    while (ok && mongoc_cursor_next(cursor, &document))
        ok = document_validate(span_of_bson(document), failure) &&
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
    BCON_APPEND(&request.options, "sort", "{", "_id", BCON_INT32(query->descending ? -1 : 1), "}");
    ok = ok && visit_cursor(mongoc_collection_find_with_opts(request.collection, &request.filter,
                                                             &request.options, NULL),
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

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Sorts a list that libmongoc gave, or failed to give. */
static bool sort_names(char **names, const bson_error_t *error, struct failure *failure)
{
    if (!names)
        return server_failed(error, failure);
    size_t count = 0;
    while (names[count])
        count++;
    qsort((void *)names, count, sizeof *names, compare_strings);
    return true;
}

static bool list_database(struct store *store, const char *name, collection_visitor *visit,
                          void *context, struct failure *failure)
{
    /* Views hold no documents of their own, and a time series has no index on _id. */
    bson_t *options = BCON_NEW("filter", "{", "type", "collection", "}", "authorizedCollections",
                               BCON_BOOL(true));
    mongoc_database_t *database = mongoc_client_get_database(client_of(store), name);
    bson_error_t error;
    char **names = mongoc_database_get_collection_names_with_opts(database, options, &error);
    mongoc_database_destroy(database);
    bson_destroy(options);

    bool ok = sort_names(names, &error, failure);
    for (size_t i = 0; ok && names && names[i]; i++) {
        if (!span_starts_with(span_of(names[i]), "system."))
            ok = visit(context, (struct collection_name){name, names[i]}, failure);
    }
    bson_strfreev(names);
    return ok;
}

bool server_list(struct store *store, collection_visitor *visit, void *context,
                 struct failure *failure)
{
    if (((struct server *)store)->names_database)
        return list_database(store, store->database, visit, context, failure);

    bson_error_t error;
    char **names = mongoc_client_get_database_names_with_opts(client_of(store), NULL, &error);
    bool ok = sort_names(names, &error, failure);
    for (size_t i = 0; ok && names && names[i]; i++) {
        struct span name = span_of(names[i]);
        if (!span_is(name, "admin") && !span_is(name, "config") && !span_is(name, "local"))
            ok = list_database(store, names[i], visit, context, failure);
    }
    bson_strfreev(names);
    return ok;
}

/* Even a key that starts with _id can split one _id between two chunks. */
static bool keep_loose_key(void *out, struct span entry, struct failure *failure)
{
    (void)failure;
    struct value key = document_get(entry, SPAN("key"));
    if (key.type == BSON_TYPE_DOCUMENT &&
        (document_count(key.bytes) > 1 || !document_get(key.bytes, SPAN("_id")).type))
        buffer_add_span(out, key.bytes);
    return true;
}

void server_put_loose_shard_key(struct store *store, struct collection_name name,
                                struct buffer *out)
{
    char *namespace = bson_strdup_printf("%s.%s", name.database, name.name);
    bson_t *filter = BCON_NEW("_id", BCON_UTF8(namespace));
    struct query query = query_for(span_of_bson(filter), 1);
    struct failure ignored; /* not every user may read the cluster's layout */
    server_find(store, (struct collection_name){"config", "collections"}, &query, keep_loose_key,
                out, &ignored);
    bson_destroy(filter);
    bson_free(namespace);
}
