/* A round settles some exchanges at once: it reads their documents, plays them in a ledger, and
 * writes the difference. exchange.c chooses the rounds and repeats those that fail. */
#ifndef DATABASE_SERVER_ROUND_H
#define DATABASE_SERVER_ROUND_H

#include "database/server/ledger.h"
#include "database/server/server.h"

#define ROUND_MAX_EXCHANGES 1000
#define ROUND_MAX_SIZE                                                                             \
    ((size_t)4 << 20)       /* of its documents, and of a command, unless one is more */
#define ROUND_WAIT_MS 20000 /* for a majority of the members */
#define ROUND_PAUSE_MS 100  /* between tries */

/* A transaction that a killed run left open keeps its documents for 60 s, and the server looks for
 * such transactions every 30 s. */
#define ROUND_PATIENCE_MS 120000
#define ROUND_QUIET_WAIT_MS 5000

/* Marks our writes on a standalone, so that a later run can find them among its operations. */
#define ROUND_COMMENT "oid exchange"

/* What writing to a collection depends on. */
struct round_collection {
    struct collection_name name;
    struct buffer shard_key;
    bool exists;
    bool has_collation;
    bool bypasses_validation; /* that takes a privilege, so it is asked for only where needed */
    struct buffer found;      /* the documents that this round read */
};

struct round {
    mongoc_client_t *client;
    mongoc_client_session_t *session; /* NULL on a standalone */
    struct round_collection *collections;
    size_t collection_count;

    const struct exchange *exchanges;
    size_t count; /* the round may lower it */
    enum swap_outcome outcomes[ROUND_MAX_EXCHANGES];
    struct ledger ledger;
    bool is_transient; /* after a failure: the same may well succeed later */
};

/* Each sets the outcomes, which hold only if it succeeds. */
bool round_run_in_transaction(struct round *round, int64_t deadline_ms, struct failure *failure);
bool round_run_guarded(struct round *round, struct failure *failure);

/* ---- What those two share */

/* The collection's number, or collection_count if the round does not have it. */
size_t round_find_collection(const struct round *round, struct collection_name name);

/* Fills the ledger from the server. */
bool round_read(struct round *round, struct failure *failure);

/* Appends the documents that the server has under the ledger's _ids. */
bool round_fetch(struct round *round, size_t collection, struct buffer *documents,
                 struct failure *failure);

enum swap_outcome round_play(struct round *round, const struct exchange *exchange);

enum round_verb { ROUND_DELETE, ROUND_UPDATE, ROUND_INSERT };

/* A write command in the making. */
struct round_command {
    enum round_verb verb;
    size_t collection;
    struct buffer statements; /* one document after another */
    bool keeps_empty_timestamps;
};

/* Sends the command, and empties it. The caller destroys the reply, which may hold the errors of
 * single statements also if this succeeds. */
bool round_send(struct round *round, struct round_command *command, bson_t *reply,
                struct failure *failure);

/* Returns false, and tells the round whether the error is transient. The reply may be NULL. */
bool round_failed(struct round *round, const bson_error_t *error, const bson_t *reply,
                  struct failure *failure);

/* Goes through the errors of single statements. */
void round_errors_start(struct cursor *errors, const bson_t *reply);
bool round_errors_next(struct cursor *errors, size_t *statement, bson_error_t *error);

/* Whether the server refused a write for what the document holds, so that others may succeed. */
bool round_blames_document(const struct failure *failure);

#endif
