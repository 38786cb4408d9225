/* What the files of the MongoDB store share. */
#ifndef COLLECTION_SERVER_SERVER_H
#define COLLECTION_SERVER_SERVER_H

#include "collection/store.h"

#include <mongoc/mongoc.h>

struct server {
    struct store store;
    mongoc_client_t *client;
    bool names_database;
};

static inline mongoc_client_t *client_of(struct store *store)
{
    return ((struct server *)store)->client;
}

static inline struct span span_of_bson(const bson_t *document)
{
    return (struct span){(const char *)bson_get_data(document), document->len};
}

/* Lets libmongoc read the bytes in place. */
static inline const bson_t *view_of(bson_t *view, struct span document)
{
    if (!bson_init_static(view, (const uint8_t *)document.data, document.length))
        abort(); /* every document has been validated */
    return view;
}

/* A server's refusal keeps its code. Trouble in reaching or using the server has none. */
bool server_failed(const bson_error_t *error, struct failure *failure);

/* Appends a filter that holds where both do. */
void put_both_filters(struct buffer *out, struct span first, struct span second);

/* reads.c */
bool server_find(struct store *store, struct collection_name name, const struct query *query,
                 document_visitor *visit, void *context, struct failure *failure);
bool server_count(struct store *store, struct collection_name name, const struct query *query,
                  uint64_t *count, struct failure *failure);
bool server_list(struct store *store, collection_visitor *visit, void *context,
                 struct failure *failure);
void server_put_loose_shard_key(struct store *store, struct collection_name name,
                                struct buffer *out);

/* writes.c */
bool server_insert(struct store *store, struct collection_name name, struct batch *batch,
                   bool ordered, struct failure *failure);
bool server_change(struct store *store, struct collection_name name, const struct change *change,
                   struct change_result *result, struct failure *failure);

#endif
