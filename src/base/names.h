/* Gives each distinct name a number: 0, 1, 2 and so on. */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

#include "base/buffer.h"

#include <stdint.h>

#define NO_NAME SIZE_MAX

/* A name is distinct within its scope. With a parent's number as the scope, names form a tree. */
struct name {
    size_t scope;
    struct span text; /* a copy that stays in place, with a NUL after it */
};

/* Start it as all zeros. */
struct names {
    ARRAY(struct name) entries;
    size_t *slots; /* a hash table of numbers plus one */
    size_t slot_count;
};

/* The name's number, or NO_NAME if it is not there. */
size_t names_find(const struct names *names, size_t scope, struct span text);

/* The name's number, which is names_count if it is new. */
size_t names_add(struct names *names, size_t scope, struct span text);

void names_free(struct names *names);

static inline size_t names_count(const struct names *names)
{
    return names->entries.count;
}

static inline const struct name *names_at(const struct names *names, size_t number)
{
    return &names->entries.items[number];
}

#endif
