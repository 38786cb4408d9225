/* Finds the paths that would still hold a random key of a document that goes: as a value of any
 * type, as a name, or within a text. Numbers and codes are met by chance, and are not sought. */
#ifndef COMMANDS_REMOVAL_LEFTOVERS_H
#define COMMANDS_REMOVAL_LEFTOVERS_H

#include "commands/removal/cascade.h"

struct leftover {
    size_t collection;
    const char *text;
    uint64_t count;
    bool is_explained; /* a rule covers the path, or it is a reference */
};

/* Start it as all zeros. */
struct leftovers {
    ARRAY(struct leftover) paths; /* by collection and text */
    struct names texts;
};

/* It runs the plan's edit, and searches what that leaves. */
bool leftovers_find(struct leftovers *leftovers, const struct cascade *cascade,
                    struct failure *failure);
void leftovers_free(struct leftovers *leftovers);

#endif
