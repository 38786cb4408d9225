#include "database/catalog.h"

const char *catalog_keep(struct catalog *catalog, struct span text)
{
    size_t number = names_add(&catalog->texts, 0, text);
    catalog->lost_text |= number == NO_NAME;
    return number == NO_NAME ? "" : names_at(&catalog->texts, number)->text.data;
}

static void keep(struct catalog *catalog, const char **text)
{
    *text = catalog_keep(catalog, span_of(*text));
}

static bool check(const struct catalog *catalog, struct failure *failure)
{
    if (catalog->lost_text || catalog->collections.failed || catalog->skips.failed)
        return failure_memory(failure);
    if (catalog_count(catalog) + BUFFER_COUNT(catalog->skips, struct source_skip) > CATALOG_LIMIT)
        return failure_input(failure, "there are more collections than the limit of %d",
                             CATALOG_LIMIT);
    return true;
}

size_t catalog_add(struct catalog *catalog, struct catalog_entry entry, struct failure *failure)
{
    keep(catalog, &entry.name.database);
    keep(catalog, &entry.name.name);
    keep(catalog, &entry.file);
    buffer_add(&catalog->collections, &entry, sizeof entry);
    return check(catalog, failure) ? catalog_count(catalog) - 1 : NO_NAME;
}

bool catalog_skip(struct catalog *catalog, struct source_skip skip, struct failure *failure)
{
    keep(catalog, &skip.collection.database);
    keep(catalog, &skip.collection.name);
    keep(catalog, &skip.file);
    keep(catalog, &skip.reason);
    buffer_add(&catalog->skips, &skip, sizeof skip);
    return check(catalog, failure);
}

bool catalog_lose(struct catalog *catalog, struct source_skip skip, struct failure *failure)
{
    size_t number = BUFFER_COUNT(catalog->skips, struct source_skip);
    if (!catalog_skip(catalog, skip, failure))
        return false;
    buffer_add(&catalog->losses, &number, sizeof number);
    return buffer_check(&catalog->losses, failure);
}

bool catalog_skip_metadata(struct catalog *catalog, const char *file, struct failure *failure)
{
    if (failure_is_environmental(failure))
        return false;
    failure_within(failure, "its metadata cannot be read");
    return catalog_skip(catalog, (struct source_skip){{"", ""}, file, failure->message}, failure);
}

void catalog_free(struct catalog *catalog)
{
    buffer_free(&catalog->losses);
    buffer_free(&catalog->collections);
    buffer_free(&catalog->skips);
    names_free(&catalog->texts);
}
