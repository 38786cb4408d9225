/* A collection keyed on _id, with the same rules in either store. */
#ifndef JOBS_INSERTER_H
#define JOBS_INSERTER_H

#include "database/store.h"

struct collection {
    struct store *store;
    struct collection_name name;
};

/* Inserts a stream of documents, a batch at a time. Fill in the first part and zero the rest. */
struct inserter {
    struct collection collection;
    bool ordered; /* stop at the first refusal */
    /* Each document's fate is told once it is certain, in order. */
    void (*on_inserted)(void *context, struct value id);
    void (*on_refused)(void *context, uint64_t index, int code, const char *message);
    void *context;

    uint64_t inserted;
    uint64_t refused;
    uint64_t uncertain; /* after trouble: how many that follow the inserted ones may be in too */
    bool saw_custom_id;
    struct insertion insertion;
    uint64_t batch_start; /* the index of its first document */
};

/* Gives the document a new ObjectId if it has no _id. False means trouble, not a refusal. */
bool inserter_add(struct inserter *inserter, const struct document *given, struct failure *failure);
bool inserter_flush(struct inserter *inserter, struct failure *failure);
void inserter_free(struct inserter *inserter);

static inline bool inserter_has_stopped(const struct inserter *inserter)
{
    return inserter->ordered && inserter->refused > 0;
}

bool collection_find(struct collection collection, const struct query *query,
                     document_visitor *visit, void *context, struct failure *failure);
bool collection_count(struct collection collection, const struct query *query, uint64_t *count,
                      struct failure *failure);
bool collection_change(struct collection collection, const struct change *change,
                       struct change_result *result, struct failure *failure);

/* For a query that found nothing. If it would find something with strings and ObjectIds swapped in
 * its condition on _id, this appends that filter and returns true. */
bool collection_suggest_filter(struct collection collection, const struct query *query,
                               struct buffer *out);

/* If two shards can hold one _id here, this appends the shard key and returns true. */
bool collection_loose_shard_key(struct collection collection, struct buffer *out);

#endif
