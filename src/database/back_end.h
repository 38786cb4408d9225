/* What a back end gives source.c, and gets from it. Each method has the contract of its namesake in
 * source.h, and is NULL where the back end has no such thing, or nothing to do. */
#ifndef DATABASE_BACK_END_H
#define DATABASE_BACK_END_H

#include "database/recognise.h"
#include "database/source.h"

struct source_methods {
    bool (*list)(struct source *source, struct failure *failure);
    bool (*check)(struct source *source, struct failure *failure);
    /* Without this, the parts are those of source_add_part. */
    bool (*plan)(struct source *source, const bool *wanted, size_t threads, part_array *parts,
                 struct failure *failure);
    struct reader *(*read)(struct source *source, const struct part *part, struct failure *failure);

    /* Frees what the back end's own struct holds. */
    void (*close)(struct source *source);
};

/* Its files are those of the disk, until the caller sets others. */
void source_init(struct source *source, const struct source_methods *methods,
                 enum source_kind kind);

/* For a source that stands in front of a listed one: it says the same of itself, but for its
 * listing, which is empty. */
void source_init_like(struct source *source, const struct source_methods *methods,
                      const struct source *base);

/* The part is all of the collection that is listed next. */
void source_add_part(struct source *source, uint64_t size, bool is_shareable);

/* Hands the source's pipe over, as far as it has been read. It fails the second time. */
bool source_take_pipe(struct source *source, struct input *input, const char *path,
                      struct failure *failure);

/* Notes the version, unless it is no short string of a version's characters. */
void source_set_server_version(struct source *source, struct value version);

/* Whether the path is a file that starts as an SQLite database does. */
bool store_is_at(const char *path);
struct source *store_open(const char *path, struct failure *failure);

struct source *server_open(const char *uri, const struct source_options *options,
                           struct failure *failure);

#endif
