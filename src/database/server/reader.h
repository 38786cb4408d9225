/* Gives the documents of a server's cursor in batches. */
#ifndef DATABASE_SERVER_READER_H
#define DATABASE_SERVER_READER_H

#include "database/server/server.h"

struct server_reader {
    struct reader reader;
    mongoc_client_t *client; /* the reader's own, until it is closed */

    /* Whoever starts the reader sets these. */
    mongoc_cursor_t *cursor; /* NULL if there are no documents, or no more */
    size_t collection;
    uint64_t size_left; /* of the part's estimate */
    /* A router gives the copies of one _id in whatever order the shards answer. This puts them in
     * the order of their bytes, so that it does not depend on where the reader began. */
    bool orders_copies;

    mongoc_client_session_t *session; /* of a cursor at the source's moment */
    bson_error_t error;               /* why that could not be opened, unless its domain is 0 */
    struct source *source;
    const char *label;
    uint64_t sequence;
    uint64_t documents;
    const bson_t *held; /* the cursor's current document, if the last batch had no room for it */
    struct buffer key;
    struct buffer previous_key;
};

struct server_reader *server_reader_new(struct source *source, struct collection_name name,
                                        struct failure *failure);

/* Sets the cursor, at the source's moment if it has one. The options are those of a find command. A
 * failure comes with the first batch. */
void server_reader_find(struct server_reader *reader, struct collection_name name,
                        const bson_t *filter, const bson_t *options);

#endif
