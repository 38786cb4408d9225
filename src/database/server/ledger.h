/* Plays exchanges on a copy of the documents that they touch. That gives each one's outcome, and
 * what the server must hold afterwards. Only here are documents compared, since a server's
 * equality is looser than that of bytes.
 *
 * Call ledger_watch for every swap, ledger_enter for what the server holds, and then ledger_play
 * for each exchange. A collection is known by a number of the caller's. */
#ifndef DATABASE_SERVER_LEDGER_H
#define DATABASE_SERVER_LEDGER_H

#include "base/names.h"
#include "database/live.h"
#include "document/value.h"

#define LEDGER_NONE SIZE_MAX

/* The bytes are the caller's, and must outlive the ledger. */
struct ledger_document {
    struct span bytes;
    size_t next; /* with the same _id, or LEDGER_NONE */
    bool was_there;
    bool is_there;
};

struct ledger_id {
    size_t collection;
    struct value value;
    size_t first; /* of its documents, or LEDGER_NONE. Each shard may have one. */
};

/* Start it as all zeros. */
struct ledger {
    struct names keys; /* numbered as `ids` is */
    struct buffer ids;
    struct buffer documents;
    struct buffer key;
    bool failed; /* memory ran out, so no answer holds */
};

/* Where a swap takes place. */
struct ledger_place {
    size_t collection;
    struct span shard_key; /* no bytes if it has none */
};

void ledger_watch(struct ledger *ledger, size_t collection, const struct swap *swap);
void ledger_enter(struct ledger *ledger, size_t collection, struct span document);

/* `places` has one for each swap. Only SWAP_DONE changes the ledger. */
enum swap_outcome ledger_play(struct ledger *ledger, const struct exchange *exchange,
                              const struct ledger_place *places);

bool ledger_holds(struct ledger *ledger, size_t collection, struct span document);

/* Whether the run of documents is all that the collection should now hold under the watched _ids,
 * and no more. */
bool ledger_agrees(struct ledger *ledger, size_t collection, struct span documents);

/* Whether two documents with one _id have the same values in the shard key. */
bool ledger_shares_shard(struct span shard_key, struct span first, struct span second);

void ledger_free(struct ledger *ledger);

static inline size_t ledger_id_count(const struct ledger *ledger)
{
    return BUFFER_COUNT(ledger->ids, struct ledger_id);
}

static inline struct ledger_id *ledger_id_at(const struct ledger *ledger, size_t number)
{
    return &BUFFER_ITEMS(ledger->ids, struct ledger_id)[number];
}

/* NULL for LEDGER_NONE. */
static inline struct ledger_document *ledger_document_at(const struct ledger *ledger, size_t number)
{
    return number == LEDGER_NONE ? NULL
                                 : &BUFFER_ITEMS(ledger->documents, struct ledger_document)[number];
}

static inline struct value ledger_id_of(struct span document)
{
    struct value id = document_get(document, SPAN("_id"));
    return id.type ? id : NULL_VALUE;
}

#endif
