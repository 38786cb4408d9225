/* A crowd is a set of keys that very many collections have, as when each tenant has its own copy of
 * a table. To go through it for every path would take time by the square, so a path looks only at
 * the likeliest of its collections. */
#ifndef GRAPH_CROWDS_H
#define GRAPH_CROWDS_H

#include "graph/columns.h"

struct crowd_key {
    const struct tag *tag;
    size_t collection;
    size_t database;
    uint64_t times_named;
    uint64_t documents;
    const char *name;
};

typedef ARRAY(struct crowd_key) crowd_key_array;

struct crowd {
    crowd_key_array by_collection;
    crowd_key_array by_rank; /* by database, and then the likeliest target first */
};

struct crowds {
    const struct collector *collector;
    const uint64_t *times_named;
    ARRAY(struct crowd *) of_set; /* NULL for a set that is small, or has not been met */
};

/* NULL unless the set is a crowd. */
const struct crowd *crowds_find(struct crowds *crowds, uint32_t set);
void crowds_free(struct crowds *crowds);

/* Appends the likeliest few collections of the database. */
void crowd_append_likeliest(const struct crowd *crowd, size_t database, size_array *collections);

/* The index in `by_collection` of the collection's first key, or of where that would be. */
size_t crowd_seek(const struct crowd *crowd, size_t collection);

#endif
