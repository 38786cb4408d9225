/* The one collection that a job searches or changes. */
#ifndef COMMANDS_COLLECTION_TARGET_H
#define COMMANDS_COLLECTION_TARGET_H

#include "database/catalog.h"

struct collection_target {
    struct source *source;
    struct collection_name name;
    /* A source that answers no queries is read in a scan, so it has a catalog. */
    struct catalog catalog;
    size_t number; /* in that catalog */
};

/* In a store file or a server, `name` is a collection of the location's database, and need not
 * exist. Elsewhere it is the NAME or DATABASE.NAME of one collection that can be read. Both texts
 * must outlive the target. After a failure there is nothing to close. */
bool target_open(struct collection_target *target, const char *location, const char *name,
                 enum source_use use, const struct source_options *options,
                 struct failure *failure);

/* A second call does nothing. */
void target_close(struct collection_target *target);

#endif
