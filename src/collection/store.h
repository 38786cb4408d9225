/* Where collections live: an SQLite file or a MongoDB server. A failure with a code is a refusal,
 * and changed nothing. Writes go through collection.h, which adds the rules that both share. */
#ifndef COLLECTION_STORE_H
#define COLLECTION_STORE_H

#include "collection/batch.h"
#include "documents/source.h"

struct query {
    struct span filter;
    struct span bounds; /* a second filter, which must hold too */
    bool descending;
    uint64_t limit; /* 0 for none */
};

static inline struct query query_for(struct span filter, uint64_t limit)
{
    return (struct query){.filter = filter, .bounds = EMPTY_DOCUMENT, .limit = limit};
}

enum change_kind { CHANGE_UPDATE, CHANGE_REPLACE, CHANGE_DELETE_ONE, CHANGE_DELETE_MANY };

/* Of the documents that match, all but CHANGE_DELETE_MANY take the one with the lowest _id. */
struct change {
    enum change_kind kind;
    struct span filter;
    struct span document; /* the update or the replacement */
};

struct change_result {
    uint64_t matched;
    uint64_t modified; /* or deleted */
};

/* Each returns false, with the failure set, to stop. Both may use the store. */
typedef bool document_visitor(void *context, struct span document, struct failure *failure);
typedef bool collection_visitor(void *context, struct collection_name name,
                                struct failure *failure);

struct store {
    const struct store_methods *methods;
    const char *database; /* the one that the location names or implies */
    bool is_missing;      /* there is no such file yet, which is the same as an empty one */
};

struct store_methods {
    /* Settles each pending entry; if `ordered`, only up to the first refusal. What it marks as
     * inserted is durable, also if it then fails. */
    bool (*insert)(struct store *store, struct collection_name name, struct batch *batch,
                   bool ordered, struct failure *failure);
    /* Visits the matches in _id order, in bounded memory, with no snapshot and no lock held. */
    bool (*find)(struct store *store, struct collection_name name, const struct query *query,
                 document_visitor *visit, void *context, struct failure *failure);
    bool (*count)(struct store *store, struct collection_name name, const struct query *query,
                  uint64_t *count, struct failure *failure);
    bool (*change)(struct store *store, struct collection_name name, const struct change *change,
                   struct change_result *result, struct failure *failure);
    /* Visits the users' collections: of every database, if the location names none. */
    bool (*list)(struct store *store, collection_visitor *visit, void *context,
                 struct failure *failure);
    /* Appends the shard key, if the collection has one that lets two shards hold one _id and we
     * may read it. NULL for a store without shards. */
    void (*put_loose_shard_key)(struct store *store, struct collection_name name,
                                struct buffer *out);
    void (*close)(struct store *store);
};

struct store_options {
    const char *password; /* for a URI that has a user and no password; may be NULL */
    void (*warn)(const char *message);
};

/* `location` is a file's path or a mongodb:// URI. Opening creates nothing. NULL on failure. */
struct store *store_open(const char *location, const struct store_options *options,
                         struct failure *failure);
void store_close(struct store *store);

/* Whether the location is a URI, or a file that starts as an SQLite database does. */
bool is_store(const char *location);

struct store *embedded_open(const char *path, struct failure *failure);
struct store *server_open(const char *location, const struct store_options *options,
                          struct failure *failure);

#endif
