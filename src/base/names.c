#include "base/names.h"

#include "base/hash.h"

#include <stdlib.h>

/* The slot that holds the name, or the empty one where it belongs. */
static size_t *find_slot(const struct names *names, size_t scope, struct span text)
{
    /* The table's address differs from run to run, so no input can be made to collide. */
    for (size_t at = (size_t)hash_bytes(text, (uintptr_t)names->slots + scope);; at++) {
        size_t *slot = &names->slots[at & (names->slot_count - 1)];
        if (*slot == 0)
            return slot;
        const struct name *name = names_at(names, *slot - 1);
        if (name->scope == scope && span_equal(name->text, text))
            return slot;
    }
}

static void grow(struct names *names)
{
    free(names->slots);
    names->slot_count = names->slot_count ? 2 * names->slot_count : 16;
    names->slots = xcalloc(names->slot_count, sizeof *names->slots);
    for (size_t i = 0; i < names_count(names); i++)
        *find_slot(names, names_at(names, i)->scope, names_at(names, i)->text) = i + 1;
}

size_t names_find(const struct names *names, size_t scope, struct span text)
{
    return names->slots ? *find_slot(names, scope, text) - 1 : NO_NAME;
}

size_t names_add(struct names *names, size_t scope, struct span text)
{
    size_t number = names_find(names, scope, text);
    if (number != NO_NAME)
        return number;

    number = names_count(names);
    if (number >= names->slot_count / 2)
        grow(names);
    array_push(&names->entries,
               (struct name){scope, {xmemdup(text.data, text.length), text.length}});
    *find_slot(names, scope, text) = number + 1;
    return number;
}

void names_free(struct names *names)
{
    for (size_t i = 0; i < names_count(names); i++)
        free((char *)names_at(names, i)->text.data);
    array_free(&names->entries);
    free(names->slots);
    *names = (struct names){0};
}
