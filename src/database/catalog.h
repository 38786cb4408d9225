/* What a source holds: the collections that are read, and all that is passed over. */
#ifndef DATABASE_CATALOG_H
#define DATABASE_CATALOG_H

#include "base/names.h"
#include "database/source.h"

#define CATALOG_LIMIT 1000000 /* of collections and skips together */

struct catalog_entry {
    struct collection_name name;
    const char *file;
    bool has_collation;
};

/* Start it as all zeros. It keeps its own copy of every text that it is given. */
struct catalog {
    struct buffer collections; /* of struct catalog_entry */
    struct buffer skips;       /* of struct source_skip */
    struct buffer losses;      /* of size_t: the skips whose data is missing or damaged */
    struct names texts;
    bool lost_text; /* memory ran out */
};

/* Returns the new collection's number, or NO_NAME after a failure. Names may repeat. */
size_t catalog_add(struct catalog *catalog, struct catalog_entry entry, struct failure *failure);
bool catalog_skip(struct catalog *catalog, struct source_skip skip, struct failure *failure);

/* Skips a collection whose data is missing or damaged. To ask for its documents is a failure. */
bool catalog_lose(struct catalog *catalog, struct source_skip skip, struct failure *failure);

/* Skips metadata that could not be read, for the cause that `failure` holds. */
bool catalog_skip_metadata(struct catalog *catalog, const char *file, struct failure *failure);

/* Returns a copy, with a NUL after it, that lasts as long as the catalog. If memory runs out it
 * returns "", and the next catalog_add or catalog_skip fails. */
const char *catalog_keep(struct catalog *catalog, struct span text);

void catalog_free(struct catalog *catalog);

static inline size_t catalog_count(const struct catalog *catalog)
{
    return BUFFER_COUNT(catalog->collections, struct catalog_entry);
}

static inline const struct catalog_entry *catalog_at(const struct catalog *catalog, size_t number)
{
    return &BUFFER_ITEMS(catalog->collections, struct catalog_entry)[number];
}

#endif
