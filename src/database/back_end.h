/* What a back end gives source.c. Each method has the contract of its namesake in source.h, and is
 * NULL where the back end has no such thing, or nothing to do. */
#ifndef DATABASE_BACK_END_H
#define DATABASE_BACK_END_H

#include "database/source.h"

struct source_methods {
    bool (*list)(struct source *source, struct failure *failure);
    bool (*check)(struct source *source, struct failure *failure);
    bool (*plan)(struct source *source, const bool *wanted, size_t threads, part_array *parts,
                 struct failure *failure);
    struct reader *(*read)(struct source *source, const struct part *part, struct failure *failure);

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
