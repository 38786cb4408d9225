/* Every write is a bulk operation, so there is one kind of reply to read. */
#ifndef DATABASE_SERVER_BULK_H
#define DATABASE_SERVER_BULK_H

#include "database/server/server.h"

struct bulk {
    bson_t reply;
    bson_t unchecked; /* options: the server judges documents, since it gives the codes */
    bson_error_t error;
    mongoc_collection_t *collection;
    mongoc_bulk_operation_t *operation;
};

enum bulk_outcome {
    BULK_DONE,         /* the reply tells of every write, and some may have been refused */
    BULK_NOT_DONE,     /* nothing was written */
    BULK_UNREPLICATED, /* as BULK_DONE, but on fewer members than the write concern asks for */
    BULK_CUT_SHORT,    /* the reply holds up to its first error that is no refusal */
    BULK_UNKNOWN       /* any write may have happened, or may yet be undone */
};

/* Add the writes to `operation` in between these two. */
void bulk_start(struct bulk *bulk, struct store *store, struct collection_name name, bool ordered);
void bulk_free(struct bulk *bulk);

/* Sends the writes. With any outcome but BULK_DONE, the failure gives the cause. */
enum bulk_outcome bulk_run(struct bulk *bulk, struct failure *failure);

/* A count of the reply, such as "nInserted". */
uint64_t bulk_count(const struct bulk *bulk, const char *name);

/* One write's error. It lasts as long as the bulk. */
struct bulk_error {
    uint64_t index;
    int code;
    const char *message;      /* a server leaves it empty once its reply has grown long */
    struct value key_pattern; /* of the index that holds a duplicate, if the server tells */
};

/* These go through the errors of single writes, in the order of the writes. */
void bulk_errors_start(struct cursor *errors, const struct bulk *bulk);
bool bulk_errors_next(struct cursor *errors, struct bulk_error *error);

/* Sets the failure. True if a rule refused the write, and false if its outcome is unknown. */
bool bulk_error_is_refusal(const struct bulk_error *error, struct failure *failure);

#endif
