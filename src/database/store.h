/* Where collections live: an SQLite file or a MongoDB server. A failure with a code is a refusal,
 * and changed nothing. Writes go through collection.h, which adds the rules that both share. */
#ifndef DATABASE_STORE_H
#define DATABASE_STORE_H

#include "database/insertion.h"
#include "database/source.h"

struct query {
    struct span filter;
    struct span bounds; /* a second filter, which must hold too */
    bool descending;
    bool in_any_order; /* which spares a sort where _id has no index */
    uint64_t limit;    /* 0 for none */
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

enum listed_kind {
    LISTED_COLLECTION,
    LISTED_TIME_SERIES, /* its _ids have no index, and need not be unique */
    LISTED_HIDDEN /* stands for whatever the user may not list; its name, or both names, are "" */
};

struct listed {
    struct collection_name name;
    enum listed_kind kind;
    bool may_have_collation; /* if so, its order and equality of _ids are not those of our keys */
    bool may_give_orphans;   /* a find may also give the copies that a moved chunk left behind */
};

enum absence { ABSENT_NOTHING, ABSENT_COLLECTION, ABSENT_DATABASE };

/* Each returns false, with the failure set, to stop. Both may use the store. */
typedef bool document_visitor(void *context, struct span document, struct failure *failure);
typedef bool collection_visitor(void *context, const struct listed *listed,
                                struct failure *failure);

struct store {
    const struct store_methods *methods;
    const char *database; /* the one that the location names or implies */
    bool is_missing;      /* there is no such file yet, which is the same as an empty one */
};

struct store_methods {
    /* Settles each pending entry; if `ordered`, only up to the first refusal. What it marks as
     * inserted is durable, also if it then fails. */
    bool (*insert)(struct store *store, struct collection_name name, struct insertion *batch,
                   bool ordered, struct failure *failure);
    /* Visits the matches in the collection's _id order, in bounded memory, with no snapshot and no
     * lock held. They have passed document_check, so their text need not be UTF-8. */
    bool (*find)(struct store *store, struct collection_name name, const struct query *query,
                 document_visitor *visit, void *context, struct failure *failure);
    bool (*count)(struct store *store, struct collection_name name, const struct query *query,
                  uint64_t *count, struct failure *failure);
    bool (*change)(struct store *store, struct collection_name name, const struct change *change,
                   struct change_result *result, struct failure *failure);
    /* Visits the users' collections by name: of every database, if the location names none. It
     * leaves out views, which hold no documents. */
    bool (*list)(struct store *store, collection_visitor *visit, void *context,
                 struct failure *failure);
    /* Tells whether the collection, or its whole database, is known not to exist. */
    enum absence (*find_absence)(struct store *store, struct collection_name name);
    /* Fails if the store is damaged in a way that could hide documents from a find. It reads the
     * whole store. NULL for a store that looks after itself. */
    bool (*check)(struct store *store, struct failure *failure);
    /* Visits a document {ids: [...]} for each group of two or more _ids that hold text and are
     * equal under the collection's collation. NULL for a store without collations. */
    bool (*find_collated_ids)(struct store *store, struct collection_name name,
                              document_visitor *visit, void *context, struct failure *failure);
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
