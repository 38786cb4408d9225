/* Collections, wherever they lie: in exports, a dump, a store file or a server. One interface lists
 * them, scans them by pulling batches, and writes them.
 *
 *     source = source_open(location, ...);
 *     source_list(source, ...);
 *     source_plan(source, wanted, threads, &parts, ...);
 *     for each part:
 *         scan = source_scan(source, &part, ...);
 *         while (scan_next(scan, &batch, ...) == STEP_OK)
 *             use the batch;
 *         scan_close(scan);
 *     source_close(source);
 *
 * source_scan, source_query and scan_next may be called on several threads at once. Every other
 * call is for one thread at a time. A function that returns a pointer returns NULL on failure. */
#ifndef DATABASE_SOURCE_H
#define DATABASE_SOURCE_H

#include "database/batch.h"
#include "database/insertion.h"
#include "database/listing.h"

#include <stdatomic.h>

enum source_kind {
    SOURCE_EXPORTS, /* a file of JSON, shell output or CSV, or a folder of those */
    SOURCE_DUMP,    /* a .bson file, or mongodump's folder or archive */
    SOURCE_STORE,
    SOURCE_SERVER
};

struct source_options {
    const char *password; /* for a URI that has a user and no password; may be NULL */
    /* Is told what was passed over or read loosely, such as a title above a CSV header. It may be
     * NULL, and may be called on any thread. */
    void (*on_note)(const char *note);
    int patience_ms; /* how long documents from a pipe may wait for others to share their batch */
};

/* A back end's own struct starts with this one. Callers only read it. */
struct source {
    const struct source_methods *methods;
    enum source_kind kind;
    const char *location; /* as it was given, so a URI may hold a password: never print that */
    const char *database; /* the one that the location names or implies, or "" */
    bool is_loose;        /* a file of one collection, which belongs with other such files */
    bool is_missing; /* a store file that is not there yet, which is the same as an empty one */
    bool is_pipe;    /* it can be scanned only once */
    struct temporary *copy; /* what a pipe held, for SOURCE_TO_REREAD; otherwise NULL */
    /* Of the server that it is, or that it was dumped from, once it is listed; or "". Without it,
     * mongorestore refuses a dump with the users of a recent server. */
    char server_version[64];
    struct listing listing;
};

enum source_use {
    SOURCE_TO_READ,   /* any source, which must exist */
    SOURCE_TO_REREAD, /* the same, but a pipe is first copied to a temporary file */
    SOURCE_TO_QUERY,  /* as to read, but a path where nothing is counts as an empty store file */
    SOURCE_TO_CHANGE  /* a server, or a store file, which need not exist yet */
};

/* `location` is a path, "-" for stdin, or a mongodb:// URI, and must outlive the source. A file is
 * recognised by its content. Opening creates nothing. A regular file is not held open. */
struct source *source_open(const char *location, enum source_use use,
                           const struct source_options *options, struct failure *failure);

/* One collection of JSON or shell syntax in memory. `name` stands for its file in messages. */
struct source *source_open_text(const char *name, struct span text, struct failure *failure);

void source_close(struct source *source);

/* ---- Listing */

/* Fills the source's listing, in an order that does not vary. A server or a store file whose
 * location names no database lists all of them. Call it once. */
bool source_list(struct source *source, struct failure *failure);

/* Fails if the source is damaged in a way that could hide documents from a scan. It may read the
 * whole source. */
bool source_check(struct source *source, struct failure *failure);

/* ---- Scanning */

#define PART_OF_SEVERAL SIZE_MAX

/* Documents that one scan gives. */
struct part {
    size_t collection; /* or PART_OF_SEVERAL, as in an archive, whose batches each say which */
    uint64_t size; /* for showing progress, in any unit that the source keeps to; 0 if unknown */
    bool is_shareable; /* several threads that pull from its scan at once would be faster */
    size_t range;      /* the back end's own: which stretch of the collection */
};

/* Appends the parts that hold the documents of each collection whose flag in `wanted` is set. Those
 * all have documents or are raw, and the flags must outlive the scans. The parts of one collection
 * come together, and in their order give the same documents in the same order for any `threads`.
 * With one thread, a collection is one part. Unless the source is a pipe, it may be planned again
 * once the scans of the earlier plan are closed. */
bool source_plan(struct source *source, const bool *wanted, size_t threads, struct buffer *parts,
                 struct failure *failure);

/* A back end's own struct starts with this one. */
struct scan {
    enum step (*next)(struct scan *scan, struct batch *batch, struct failure *failure);
    void (*close)(struct scan *scan);
    bool is_in_key_order; /* by document/key.h; a server's scan is not under a collation */
    atomic_bool is_cancelled;
};

struct scan *source_scan(struct source *source, const struct part *part, struct failure *failure);

/* Empties the batch and fills it with the next documents, which may be none. Before it waits for a
 * pipe, it gives a paused batch. STEP_END comes only once the part is known to be whole.
 *
 * With STEP_FAILED the batch has its sequence too, and holds the sound documents that came before
 * the fault. That is the scan's last batch: every other call then gives STEP_END.
 *
 * Only a shareable part's scan may be pulled by several threads, each with its own batch. */
enum step scan_next(struct scan *scan, struct batch *batch, struct failure *failure);

/* Makes calls that wait for a pipe give STEP_END soon. Any thread may call it. */
void scan_cancel(struct scan *scan);
void scan_close(struct scan *scan);

/* ---- Queries, which only a store file or a server answers. They need no listing. */

static inline bool source_is_live(const struct source *source)
{
    return source->kind == SOURCE_STORE || source->kind == SOURCE_SERVER;
}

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

/* Scans the matches in the collection's _id order, in bounded memory, with no snapshot and no lock
 * held between batches. The name and the query must outlive the scan. */
struct scan *source_query(struct source *source, struct collection_name name,
                          const struct query *query, struct failure *failure);

bool source_count(struct source *source, struct collection_name name, const struct query *query,
                  uint64_t *count, struct failure *failure);

/* Scans a document {ids: [...]} for each group of two or more _ids that hold text and are equal
 * under the collection's collation. Only a server answers this. */
struct scan *source_query_collated_ids(struct source *source, struct collection_name name,
                                       struct failure *failure);

enum absence { ABSENT_NOTHING, ABSENT_COLLECTION, ABSENT_DATABASE };

/* Tells whether the collection, or its whole database, is known not to exist. */
enum absence source_find_absence(struct source *source, struct collection_name name);

/* Appends the shard key, if the collection has one that lets two shards hold one _id and we may
 * read it. */
void source_append_loose_shard_key(struct source *source, struct collection_name name,
                                   struct buffer *out);

/* ---- Changing a store file or a server */

/* Settles each pending entry; if `ordered`, only up to the first refusal. What it marks as inserted
 * is durable, also if it then fails. */
bool source_insert(struct source *source, struct collection_name name, struct insertion *insertion,
                   bool ordered, struct failure *failure);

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

bool source_change(struct source *source, struct collection_name name, const struct change *change,
                   struct change_result *result, struct failure *failure);

/* One document's bytes before and after. With no bytes before it is inserted, and with none after
 * it is deleted. Where the two _ids differ, it is deleted and then inserted. */
struct swap {
    struct collection_name name;
    struct span before;
    struct span after;
};

static inline bool swap_keeps_id(const struct swap *swap)
{
    return swap->before.length > 0 && swap->after.length > 0 &&
           value_identical(document_get(swap->before, SPAN("_id")),
                           document_get(swap->after, SPAN("_id")));
}

enum swap_outcome {
    SWAP_PENDING, /* it was not tried, or the call failed before its fate was known */
    SWAP_DONE,
    SWAP_WAS_DONE, /* all was found as it is after, so nothing was written */
    SWAP_STALE,    /* a document is neither as before nor as after, or is gone */
    SWAP_BLOCKED   /* another document has its new _id, or collides in a unique index */
};

#define EXCHANGE_MAX_SWAPS 15

/* Swaps that happen together or not at all. No two touch one _id of one collection. One whose bytes
 * are the same before and after only guards the others. */
struct exchange {
    struct swap swaps[EXCHANGE_MAX_SWAPS];
    size_t swap_count;
    enum swap_outcome outcome;
};

static inline bool exchange_is_skipped(const struct exchange *exchange)
{
    return exchange->outcome == SWAP_STALE || exchange->outcome == SWAP_BLOCKED;
}

/* Makes later scans show every exchange that has been sent, also by a run that was killed. A server
 * goes on with such a run's last batch, so this waits for it, and then reads from the primary. */
bool source_await_exchanges(struct source *source, struct failure *failure);

/* Settles the exchanges as if one by one, in order. A swap happens only if its document is still as
 * `before`, byte for byte, and it bypasses validation. What is marked as done is durable, also if
 * the call then fails. After any failure or crash, the same call may be made again. */
bool source_exchange(struct source *source, struct exchange *exchanges, size_t count,
                     struct failure *failure);

/* Removes a collection that has no documents. A server takes two steps for that, so it must be one
 * that no application writes to. */
bool source_drop_if_empty(struct source *source, struct collection_name name,
                          struct failure *failure);

/* A standalone server has none. It takes only exchanges of one swap that keeps its _id. */
bool source_has_transactions(struct source *source, bool *has_them, struct failure *failure);

/* Appends a text that tells this store or server from others, and is the same by whatever path or
 * URI it is reached. It holds no password. It is a description, and then any number of marks, each
 * after a NUL. A server has a mark for each collection, so marks come and go. */
bool source_append_identity(struct source *source, struct buffer *out, struct failure *failure);

/* Whether the descriptions are equal, and one of the earlier marks is left, if there were any. */
bool source_identities_agree(struct span earlier, struct span later);

/* ---- Writing a new dump, which appears whole at source_commit or not at all */

/* Starts a mongodump folder, or an archive if the path ends in .archive or .archive.gz. It fails if
 * the path exists, and so does source_commit. The version may be "". */
struct source *source_create(const char *path, const char *server_version, struct failure *failure);

/* Adds a collection, a view or buckets to the listing, with its metadata. All come before any
 * document. A time series takes buckets as its documents. */
bool source_define(struct source *source, const struct collection *collection,
                   struct failure *failure);

/* Appends whole documents, one after another, to the collection with this number. */
bool source_append(struct source *source, size_t collection, struct span documents,
                   struct failure *failure);

bool source_commit(struct source *source, struct failure *failure);

#endif
