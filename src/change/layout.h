/* Which collections a new dump has, and where the documents of each source go. */
#ifndef CHANGE_LAYOUT_H
#define CHANGE_LAYOUT_H

#include "change/plan.h"
#include "database/writer.h"

/* Numbers in the new dump, or NO_NAME. */
struct layout_route {
    size_t collection;
    size_t set_aside;
    bool is_buckets;
};

/* A server's stored functions, or the buckets of one of its time series. They are in no listing,
 * and must be asked for. */
struct layout_unlisted {
    struct source *source;
    struct collection_name name;
    size_t collection;               /* in the new dump */
    const struct collection *series; /* NULL for functions */
};

/* Start it as all zeros. */
struct layout {
    struct layout_route *routes; /* one for each entry of the catalog */
    ARRAY(struct layout_unlisted) unlisted;
    struct names bucket_names;
    size_t collection_count;    /* views too */
    const char *users_database; /* one that was dumped with its own users and roles, or NULL */
    /* The database of the collections that had none, or none that a server would take, such as
     * exports. It is "" if there are no such collections. */
    char given_database[32];
};

/* Defines every collection and view in the dump, in the sources' order. Those of one name become
 * one, with the indexes of all. It fails if something that holds data cannot be copied. */
bool layout_define(struct layout *layout, const struct change_plan *plan, struct dump_writer *dump,
                   struct failure *failure);

void layout_free(struct layout *layout);

#endif
