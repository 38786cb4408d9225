/* Queries and changes a live source: a store file or a server. No call needs a listing.
 * source_query may be called on several threads at once, and every other call on one at a time. */
#ifndef DATABASE_LIVE_H
#define DATABASE_LIVE_H

#include "database/insertion.h"
#include "database/source.h"

/* ---- Queries */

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

/* Reads the matches in the collection's _id order, in bounded memory, with no snapshot and no lock
 * held between batches. The name and the query must outlive the reader. */
struct reader *source_query(struct source *source, struct collection_name name,
                            const struct query *query, struct failure *failure);

bool source_count(struct source *source, struct collection_name name, const struct query *query,
                  uint64_t *count, struct failure *failure);

/* Reads a document {ids: [...]} for each group of two or more _ids that hold text and are equal
 * under the collection's collation. Only a server answers this. */
struct reader *source_query_collated_ids(struct source *source, struct collection_name name,
                                         struct failure *failure);

enum absence { ABSENT_NOTHING, ABSENT_COLLECTION, ABSENT_DATABASE };

/* Tells whether the collection, or its whole database, is known not to exist. */
enum absence source_find_absence(struct source *source, struct collection_name name);

/* Appends the shard key, if the collection has one that lets two shards hold one _id and we may
 * read it. */
void source_append_loose_shard_key(struct source *source, struct collection_name name,
                                   struct buffer *out);

/* Fails if one of the collections whose flag is set may have been written to since the source was
 * listed, or if collections came or went. It is for a source that has no moment. */
bool source_check_unwritten(struct source *source, const bool *watched, struct failure *failure);

/* ---- Changes */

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
struct document_change {
    struct collection_name name;
    struct span before;
    struct span after;
};

static inline bool change_keeps_id(const struct document_change *change)
{
    return change->before.length > 0 && change->after.length > 0 &&
           value_identical(document_get(change->before, SPAN("_id")),
                           document_get(change->after, SPAN("_id")));
}

/* Journals store these numbers. */
enum guard_kind { GUARD_IS_ABSENT, GUARD_IS_THERE, GUARD_IS_UNCHANGED, GUARD_KEY_IS_ABSENT };

/* What must hold of the document with some _id, or that none has some other key. */
struct atomic_guard {
    struct collection_name name;
    struct span document; /* its one field is the _id, or is named by the key's dotted path */
    enum guard_kind kind;
    uint64_t hash; /* for GUARD_IS_UNCHANGED: atomic_hash of the document */
    bool is_found; /* for GUARD_KEY_IS_ABSENT: the back end's own */
};

uint64_t atomic_hash(struct span document);

enum atomic_outcome {
    ATOMIC_PENDING,  /* it was not tried, or the call failed before its outcome was known */
    ATOMIC_DONE,     /* by this call, or perhaps so if a reply was lost */
    ATOMIC_WAS_DONE, /* all was found as it is after, so nothing was written */
    ATOMIC_STALE,  /* a document is neither as before nor as after, or is gone; or a guard fails */
    ATOMIC_BLOCKED /* another document has its new _id, or collides in a unique index */
};

/* Changes that happen together or not at all. There is at least one, and no two touch one _id of
 * one collection. One whose bytes are the same before and after writes nothing, and must still
 * hold. */
struct atomic_group {
    const struct document_change *changes;
    size_t change_count;
    struct atomic_guard *guards;
    size_t guard_count;
    enum atomic_outcome outcome;
};

static inline bool atomic_is_skipped(const struct atomic_group *group)
{
    return group->outcome == ATOMIC_STALE || group->outcome == ATOMIC_BLOCKED;
}

static inline bool atomic_only_deletes(const struct atomic_group *group)
{
    return group->change_count == 1 && group->changes->after.length == 0;
}

/* Makes later readers show every group that has been sent, also by a run that was killed. A server
 * goes on with such a run's last batch, so this waits for it, and then reads from the primary. */
bool source_await_writes(struct source *source, struct failure *failure);

/* Settles the groups as if one by one, in order. A change happens only if its document is still as
 * `before`, byte for byte, and it bypasses validation. What is marked as done is durable, also if
 * the call then fails. After any failure or crash, the same call may be made again.
 *
 * A server reads a guard in the group's transaction, or just before the write if it has none. That
 * does not keep other writers from the guarded document. */
bool source_apply(struct source *source, struct atomic_group *groups, size_t count,
                  struct failure *failure);

/* Removes a collection that has no documents. A server takes two steps for that, so it must be one
 * that no application writes to. */
bool source_drop_if_empty(struct source *source, struct collection_name name,
                          struct failure *failure);

/* A standalone server has none. It takes only groups of one change that gives no document a new
 * _id. */
bool source_has_transactions(struct source *source, bool *has_them, struct failure *failure);

/* Appends a text that tells this store or server from others, and is the same by whatever path or
 * URI it is reached. It holds no password. It is a description, and then any number of marks, each
 * after a NUL. A server has a mark for each collection, so marks come and go. */
bool source_append_identity(struct source *source, struct buffer *out, struct failure *failure);

/* Whether the descriptions are equal, and one of the earlier marks is left, if there were any. */
bool source_identities_agree(struct span earlier, struct span later);

#endif
