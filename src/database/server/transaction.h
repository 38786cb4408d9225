/* A transaction settles some groups at once: it reads their documents, plays them in a simulation,
 * and writes the difference. atomic.c chooses the transactions and repeats those that fail. */
#ifndef DATABASE_SERVER_TRANSACTION_H
#define DATABASE_SERVER_TRANSACTION_H

#include "database/server/server.h"
#include "database/server/simulation.h"

#define TRANSACTION_MAX_GROUPS 1000
#define TRANSACTION_MAX_SIZE                                                                       \
    ((size_t)4 << 20)             /* of its documents, and of a command, unless one is more */
#define TRANSACTION_WAIT_MS 20000 /* for a majority of the members */
#define TRANSACTION_PAUSE_MS 100  /* between tries */

/* A transaction that a killed run left open keeps its documents for 60 s, and the server looks for
 * such transactions every 30 s. */
#define TRANSACTION_PATIENCE_MS 120000
#define TRANSACTION_QUIET_WAIT_MS 5000

/* Marks our writes on a standalone, so that a later run can find them among its operations. */
#define TRANSACTION_COMMENT "oid exchange"

/* What writing to a collection depends on. */
struct transaction_collection {
    struct collection_name name;
    struct buffer shard_key;
    bool exists;
    bool has_collation;
    bool bypasses_validation; /* that takes a privilege, so it is asked for only where needed */
    struct buffer found;      /* the documents that this transaction read */
};

struct transaction {
    mongoc_client_t *client;
    mongoc_client_session_t *session; /* NULL on a standalone */
    ARRAY(struct transaction_collection) collections;

    const struct atomic_group *groups;
    size_t count; /* the transaction may lower it */
    enum atomic_outcome outcomes[TRANSACTION_MAX_GROUPS];
    struct simulation simulation;
    ARRAY(struct simulation_target) targets; /* of the group that is played */
    bool is_transient;                       /* after a failure: the same may well succeed later */
    bool has_lost_reply;                     /* so an earlier try may have written */
};

/* Each sets the outcomes, which hold only if it succeeds. */
bool transaction_run_in_session(struct transaction *transaction, int64_t deadline_ms,
                                struct failure *failure);
bool transaction_run_standalone(struct transaction *transaction, struct failure *failure);

/* ---- What those two share */

/* The collection's number, or their count if the transaction does not have it. */
size_t transaction_find_collection(const struct transaction *transaction,
                                   struct collection_name name);

/* Fills the simulation from the server. */
bool transaction_read(struct transaction *transaction, struct failure *failure);

/* Appends the documents that the server has under the simulation's _ids. */
bool transaction_fetch(struct transaction *transaction, size_t collection, struct buffer *documents,
                       struct failure *failure);

enum atomic_outcome transaction_play(struct transaction *transaction,
                                     const struct atomic_group *group);

enum transaction_verb { TRANSACTION_DELETE, TRANSACTION_UPDATE, TRANSACTION_INSERT };

/* A write command in the making. */
struct transaction_command {
    enum transaction_verb verb;
    size_t collection;
    struct buffer statements; /* one document after another */
    bool keeps_empty_timestamps;
};

/* Sends the command, and empties it. The caller destroys the reply, which may hold the errors of
 * single statements also if this succeeds. */
bool transaction_send(struct transaction *transaction, struct transaction_command *command,
                      bson_t *reply, struct failure *failure);

/* Returns false, and tells the transaction whether the error is transient. The reply may
 * be NULL. */
bool transaction_failed(struct transaction *transaction, const bson_error_t *error,
                        const bson_t *reply, struct failure *failure);

/* Goes through the errors of single statements. */
void transaction_errors_start(struct cursor *errors, const bson_t *reply);
bool transaction_errors_next(struct cursor *errors, size_t *statement, bson_error_t *error);

/* Whether the server refused a write for what the document holds, so that others may succeed. */
bool transaction_blames_document(const struct failure *failure);

#endif
