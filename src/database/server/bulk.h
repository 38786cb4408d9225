/* Every write is a bulk operation, so there is one kind of reply to read. */
#ifndef DATABASE_SERVER_BULK_H
#define DATABASE_SERVER_BULK_H

#include "database/server/server.h"

struct server_bulk {
    bson_t reply;
    bson_t unchecked; /* options: the server judges documents, since it gives the codes */
    bson_error_t error;
    mongoc_collection_t *collection;
    mongoc_bulk_operation_t *operation;
};

enum server_bulk_outcome {
    SERVER_BULK_DONE,         /* the reply tells of every write, and some may have been refused */
    SERVER_BULK_NOT_DONE,     /* nothing was written */
    SERVER_BULK_UNREPLICATED, /* as SERVER_BULK_DONE, but on fewer members than the write concern
                                 asks for */
    SERVER_BULK_CUT_SHORT,    /* the reply holds up to its first error that is no refusal */
    SERVER_BULK_UNKNOWN       /* any write may have happened, or may yet be undone */
};

/* Add the writes to `operation` in between these two. */
void server_bulk_start(struct server_bulk *bulk, mongoc_client_t *client,
                       struct collection_name name, bool ordered);
void server_bulk_free(struct server_bulk *bulk);

/* Sends the writes. With any outcome but SERVER_BULK_DONE, the failure gives the cause. */
enum server_bulk_outcome server_bulk_run(struct server_bulk *bulk, struct failure *failure);

/* A count of the reply, such as "nInserted". */
uint64_t server_bulk_count(const struct server_bulk *bulk, const char *name);

/* One write's error. It lasts as long as the bulk. */
struct server_bulk_error {
    uint64_t index;
    int code;
    const char *message;      /* a server leaves it empty once its reply has grown long */
    struct value key_pattern; /* of the index that holds a duplicate, if the server tells */
};

/* These go through the errors of single writes, in the order of the writes. */
void server_bulk_errors_start(struct cursor *errors, const struct server_bulk *bulk);
bool server_bulk_errors_next(struct cursor *errors, struct server_bulk_error *error);

/* Sets the failure. True if a rule refused the write, and false if its outcome is unknown. */
bool server_bulk_error_is_refusal(const struct server_bulk_error *error, struct failure *failure);

#endif
