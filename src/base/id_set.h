/* A set of ids: a hash table of 16 to 32 bytes an id. */
#ifndef BASE_ID_SET_H
#define BASE_ID_SET_H

#include <objectid.h>

/* Start it as all zeros. */
struct id_set {
    objectid_t *slots; /* the id of all zeros marks an empty slot */
    size_t capacity;
    size_t count;
    uint64_t seed;
    bool has_zero;
};

/* Returns whether the id is new. */
bool id_set_add(struct id_set *set, const objectid_t *id);
void id_set_free(struct id_set *set);

#endif
