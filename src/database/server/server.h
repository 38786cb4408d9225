/* What the files of the server's back end share. */
#ifndef DATABASE_SERVER_SERVER_H
#define DATABASE_SERVER_SERVER_H

#include "database/live_source.h"

#include <mongoc/mongoc.h>

/* libmongoc allocates buffers for each reply. At a server's own 16 MiB, malloc would not reuse
 * them. */
#define SERVER_REPLY_BYTES ((size_t)2 << 20)

/* A stretch of a collection's _id index, which parts.c explains. */
enum range_kind { RANGE_WHOLE, RANGE_UNORDERED, RANGE_BOUNDED, RANGE_MAX_KEY };

struct index_range {
    enum range_kind kind;
    int32_t batch_size; /* in documents, or 0 for the server's choice */
    size_t bounds; /* the offset in the server's `bounds` of {_id: MIN}, which {_id: MAX} follows */
};

/* A collection's, when it was listed. watch.c explains them. */
struct write_counts {
    bool is_known;
    uint64_t commands;
    uint64_t records;
};

struct server {
    struct live_source live;
    mongoc_uri_t *uri;
    bool names_database;
    bool takes_any_order;
    void (*on_note)(const char *note); /* may be NULL */
    bool is_router;                    /* known once the source has been listed */

    /* As of the listing. Only watch.c reads these. */
    struct buffer identity;
    ARRAY(struct write_counts) write_counts;

    /* For snapshot.c. Readers take from `snapshot`, which owns the copy, or is it. */
    struct source *snapshot;
    struct local_copy *copy;
    atomic_bool reads_past_moment; /* cursors give any state that is not older than the moment */

    /* The current plan, which only parts.c reads. */
    ARRAY(struct index_range) ranges;
    struct buffer bounds;
};

static inline struct span server_span_of(const bson_t *document)
{
    return (struct span){(const char *)bson_get_data(document), document->len};
}

/* Lets libmongoc read the bytes in place. */
static inline const bson_t *server_view_of(bson_t *view, struct span document)
{
    if (!bson_init_static(view, (const uint8_t *)document.data, document.length))
        abort(); /* every document has been validated */
    return view;
}

/* Returns false. The failure is a refusal or trouble, and keeps the server's code. */
bool server_failed(const bson_error_t *error, struct failure *failure);

/* Whether the error is of a kind that passes, as in an election or beside other writers. */
bool server_may_recover(const bson_error_t *error);

/* Returns the URI with our defaults filled in, for the caller to destroy, or NULL on failure. */
mongoc_uri_t *server_read_uri(const char *text, const struct source_options *options,
                              struct failure *failure);

/* ---- connection.c */

mongoc_client_t *server_new_client(const struct server *server, struct failure *failure);

/* Lends a client that no other thread uses, or returns NULL on failure. */
mongoc_client_t *server_take_client(struct source *source, struct failure *failure);
void server_keep_client(struct source *source, mongoc_client_t *client);

enum server_role { SERVER_STANDALONE, SERVER_MEMBER, SERVER_ROUTER };

/* Tells what takes the client's writes, or else its reads. */
bool server_ask_for_role(mongoc_client_t *client, bool for_writes, enum server_role *role,
                         struct failure *failure);

mongoc_cursor_t *server_find(mongoc_client_t *client, struct collection_name name,
                             const bson_t *filter, const bson_t *options);

/* ---- reads.c */

/* Appends a filter that holds where both do. */
void server_join_filters(struct buffer *out, struct span first, struct span second);

/* Checks and appends each of the cursor's documents, and destroys the cursor. */
bool server_read_all(mongoc_cursor_t *cursor, struct buffer *documents, struct failure *failure);

/* The pipeline may use the server's disk. */
mongoc_cursor_t *server_aggregate(mongoc_client_t *client, struct collection_name name,
                                  const bson_t *pipeline);

struct reader *server_query(struct source *source, struct collection_name name,
                            const struct query *query, struct failure *failure);
bool server_count(struct source *source, struct collection_name name, const struct query *query,
                  uint64_t *count, struct failure *failure);
struct reader *server_query_collated_ids(struct source *source, struct collection_name name,
                                         struct failure *failure);

/* ---- catalog.c */

bool server_list(struct source *source, struct failure *failure);
enum absence server_find_absence(struct source *source, struct collection_name name);
void server_append_loose_shard_key(struct source *source, struct collection_name name,
                                   struct buffer *out);

/* The same, with a client that the caller has. */
void server_read_loose_shard_key(mongoc_client_t *client, struct collection_name name,
                                 struct buffer *out);

/* Appends the shard key, if the collection has one and we may read it. */
void server_read_shard_key(mongoc_client_t *client, struct collection_name name,
                           struct buffer *out);

bool server_append_identity(struct source *source, struct buffer *out, struct failure *failure);

/* ---- parts.c */

bool server_plan(struct source *source, const bool *wanted, size_t threads, part_array *parts,
                 struct failure *failure);
struct reader *server_read(struct source *source, const struct part *part, struct failure *failure);

/* ---- inserts.c and changes.c */

bool server_insert(struct source *source, struct collection_name name, struct insertion *insertion,
                   bool ordered, struct failure *failure);
bool server_change(struct source *source, struct collection_name name, const struct change *change,
                   struct change_result *result, struct failure *failure);

/* ---- atomic.c */

bool server_apply(struct source *source, struct atomic_group *groups, size_t count,
                  struct failure *failure);
bool server_has_transactions(struct source *source, bool *has_them, struct failure *failure);
bool server_drop_if_empty(struct source *source, struct collection_name name,
                          struct failure *failure);

/* ---- watch.c */

bool server_count_writes(struct source *source, struct failure *failure);
bool server_check_unwritten(struct source *source, const bool *watched, struct failure *failure);

/* ---- await.c */

bool server_await_writes(struct source *source, struct failure *failure);

#endif
