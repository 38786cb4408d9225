/* What the files of the MongoDB store share. */
#ifndef DATABASE_SERVER_SERVER_H
#define DATABASE_SERVER_SERVER_H

#include "database/store.h"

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

/* Whether a server's code means that it could not do the work, rather than that a rule forbids it.
 * A write that ends with such a code may have been made, or made in part. */
bool server_code_is_trouble(int code);

/* Returns false. A refusal keeps the server's code. Trouble has a code only in its message. */
bool server_failed(const bson_error_t *error, struct failure *failure);

/* Returns the URI with our defaults filled in, for the caller to destroy, or NULL on failure. */
mongoc_uri_t *server_read_uri(const char *text, const struct store_options *options,
                              struct failure *failure);

/* Appends a filter that holds where both do. */
void put_both_filters(struct buffer *out, struct span first, struct span second);

/* reads.c */
bool server_find(struct store *store, struct collection_name name, const struct query *query,
                 document_visitor *visit, void *context, struct failure *failure);
bool server_count(struct store *store, struct collection_name name, const struct query *query,
                  uint64_t *count, struct failure *failure);
bool server_find_collated_ids(struct store *store, struct collection_name name,
                              document_visitor *visit, void *context, struct failure *failure);
/* Checks and visits each of the cursor's documents, and destroys the cursor. */
bool server_visit_cursor(mongoc_cursor_t *cursor, document_visitor *visit, void *context,
                         struct failure *failure);

/* catalog.c */
bool server_list(struct store *store, collection_visitor *visit, void *context,
                 struct failure *failure);
enum absence server_find_absence(struct store *store, struct collection_name name);
void server_put_loose_shard_key(struct store *store, struct collection_name name,
                                struct buffer *out);
/* Whether we talk to a cluster's router. That is known only after a first request. */
bool server_may_have_shards(struct store *store);

/* writes.c */
bool server_insert(struct store *store, struct collection_name name, struct insertion *batch,
                   bool ordered, struct failure *failure);
bool server_change(struct store *store, struct collection_name name, const struct change *change,
                   struct change_result *result, struct failure *failure);

#endif
