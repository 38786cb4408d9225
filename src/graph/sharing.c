/* Collections share if they have an _id in common, as users and preferences do. */
#include "graph/state.h"

bool sharing_find(struct refs_search *search, struct failure *failure)
{
    const struct catalog *catalog = search->job->catalog;
    /* For each database, a collection of it that the sharing in hand has, plus one. */
    size_t *seen = calloc(names_count(&catalog->databases) + 1, sizeof *seen);
    if (!seen)
        return failure_memory(failure);
    for (size_t number = 0; number < names_count(&search->sharings); number++) {
        struct holding sharing = holding_of_bytes(names_at(&search->sharings, number)->text);
        for (size_t i = 0; i < sharing.count; i++) {
            size_t collection = sharing.items[i] / 2;
            size_t *other = &seen[catalog_at(catalog, collection)->database];
            if (*other > 0 && *other != collection + 1)
                search->members[collection].shares = search->members[*other - 1].shares = true;
            *other = collection + 1;
        }
        for (size_t i = 0; i < sharing.count; i++)
            seen[catalog_at(catalog, sharing.items[i] / 2)->database] = 0;
    }
    free(seen);
    return true;
}
