#include "documents/readers/reader.h"

size_t catalog_add(struct catalog *catalog, struct span database, struct span name,
                   struct failure *failure)
{
    if (names_count(&catalog->collections) >= MAX_COLLECTIONS) {
        failure_set(failure, 0, "there are more collections than the limit of %d", MAX_COLLECTIONS);
        return NO_NAME;
    }
    size_t scope = names_add(&catalog->databases, 0, database);
    size_t number = scope == NO_NAME ? NO_NAME : names_add(&catalog->collections, scope, name);
    if (number == NO_NAME)
        failure_set(failure, 0, "out of memory");
    return number;
}

size_t catalog_find(const struct catalog *catalog, struct span database, struct span name)
{
    return names_find(&catalog->collections, names_find(&catalog->databases, 0, database), name);
}

void catalog_free(struct catalog *catalog)
{
    names_free(&catalog->databases);
    names_free(&catalog->collections);
}

enum step read_on(struct input *input, struct failure *failure)
{
    /* A large document is worth a short wait, since each new start would cost more than that. */
    size_t length = input->window.length;
    int wait_ms = (int)(length >> 16);
    enum step step;
    do
        step = input_more(input, failure);
    while (step == STEP_OK && input->window.length < 2 * length &&
           input->window.length <= MAX_DOCUMENT_TEXT && input_is_ready(input, wait_ms));
    return step;
}
