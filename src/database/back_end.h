/* What a back end gives source.c. Each method has the contract of its namesake in source.h, and is
 * NULL where the back end has no such thing, or nothing to do. */
#ifndef DATABASE_BACK_END_H
#define DATABASE_BACK_END_H

#include "database/source.h"

struct source_methods {
    bool (*list)(struct source *source, struct failure *failure);
    bool (*check)(struct source *source, struct failure *failure);
    bool (*plan)(struct source *source, const bool *wanted, size_t threads, struct buffer *parts,
                 struct failure *failure);
    struct scan *(*scan)(struct source *source, const struct part *part, struct failure *failure);

    struct scan *(*query)(struct source *source, struct collection_name name,
                          const struct query *query, struct failure *failure);
    bool (*count)(struct source *source, struct collection_name name, const struct query *query,
                  uint64_t *count, struct failure *failure);
    struct scan *(*query_collated_ids)(struct source *source, struct collection_name name,
                                       struct failure *failure);
    enum absence (*find_absence)(struct source *source, struct collection_name name);
    void (*append_loose_shard_key)(struct source *source, struct collection_name name,
                                   struct buffer *out);

    bool (*insert)(struct source *source, struct collection_name name, struct insertion *insertion,
                   bool ordered, struct failure *failure);
    bool (*change)(struct source *source, struct collection_name name, const struct change *change,
                   struct change_result *result, struct failure *failure);
    bool (*exchange)(struct source *source, struct exchange *exchanges, size_t count,
                     struct failure *failure);
    bool (*await_exchanges)(struct source *source, struct failure *failure);
    bool (*drop_if_empty)(struct source *source, struct collection_name name,
                          struct failure *failure);
    bool (*has_transactions)(struct source *source, bool *has_them, struct failure *failure);
    bool (*append_identity)(struct source *source, struct buffer *out, struct failure *failure);

    bool (*define)(struct source *source, const struct collection *collection,
                   struct failure *failure);
    bool (*append)(struct source *source, size_t collection, struct span documents,
                   struct failure *failure);
    bool (*commit)(struct source *source, struct failure *failure);

    /* Frees the source. Its listing has been freed already. */
    void (*close)(struct source *source);
};

/* Notes the version, unless it is no short string of a version's characters. */
void source_set_server_version(struct source *source, struct value version);

/* Whether the path is a file that starts as an SQLite database does. */
bool store_is_at(const char *path);
struct source *store_open(const char *path, struct failure *failure);

struct source *server_open(const char *uri, const struct source_options *options,
                           struct failure *failure);

#endif
