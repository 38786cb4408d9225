/* Which collection a path names by its last words, as ToUserId does users. */
#ifndef GRAPH_NAMING_H
#define GRAPH_NAMING_H

#include "database/catalog.h"

/* Start it as all zeros. */
struct naming {
    struct names stems;     /* scoped by database */
    size_array collections; /* for each stem */
};

/* Of two collections whose names differ only in case, number or marks, the first is kept. */
void naming_add(struct naming *naming, const struct catalog *catalog, size_t collection);

/* Whether the names differ only so. */
bool naming_is_alike(struct span one, struct span other);

struct named {
    size_t collection; /* NO_NAME if the path names none */
    bool is_whole;     /* the path is only that name, and perhaps "id" */
};

struct named naming_find(const struct naming *naming, size_t database, struct span path);

void naming_free(struct naming *naming);

#endif
