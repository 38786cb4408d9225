/* Follows the collections as they come and go. Their documents' changes are in overlay_edits.c. */
#include "database/overlay.h"

#include "database/overlay_source.h"

struct overlay_collection {
    size_t version; /* the latest, in `versions` */
    struct overlay_origin origin;
    bool is_dropped;
    bool has_namesake; /* in the base, so a change could be meant for either */
};

struct overlay {
    struct source *base;
    struct overlay_edits *edits;
    struct listing versions;
    ARRAY(struct overlay_collection) collections;
    struct names databases;
    struct names names; /* scoped by database */
    size_array latest;  /* for each name, the collection that had it last */
};

static const struct collection *version_of(const struct overlay *overlay,
                                           const struct overlay_collection *collection)
{
    return listing_at(&overlay->versions, collection->version);
}

static struct overlay_collection *find(const struct overlay *overlay, struct collection_name name)
{
    size_t database = names_find(&overlay->databases, 0, span_of(name.database));
    size_t number = names_find(&overlay->names, database, span_of(name.name));
    if (number == NO_NAME)
        return NULL;
    struct overlay_collection *found = &overlay->collections.items[overlay->latest.items[number]];
    return found->is_dropped ? NULL : found;
}

static bool add(struct overlay *overlay, struct collection collection, struct overlay_origin origin,
                struct failure *failure)
{
    struct overlay_collection added = {.version = listing_count(&overlay->versions),
                                       .origin = origin,
                                       .has_namesake = find(overlay, collection.name) != NULL};
    size_t database = names_add(&overlay->databases, 0, span_of(collection.name.database));
    size_t number = names_add(&overlay->names, database, span_of(collection.name.name));
    array_pad(&overlay->latest, number + 1);
    overlay->latest.items[number] = overlay->collections.count;
    array_push(&overlay->collections, added);
    return listing_add(&overlay->versions, collection, failure);
}

struct overlay *overlay_new(struct source *base, struct failure *failure)
{
    struct overlay *overlay = xcalloc(1, sizeof *overlay);
    overlay->base = base;
    overlay->edits = edits_new(failure);
    bool ok = overlay->edits != NULL;
    for (size_t i = 0; ok && i < listing_count(&base->listing); i++) {
        const struct collection *collection = listing_at(&base->listing, i);
        if (!collection->is_oplog)
            ok = add(overlay, *collection, (struct overlay_origin){i, NO_NAME}, failure);
    }
    if (ok)
        return overlay;
    overlay_free(overlay);
    return NULL;
}

void overlay_free(struct overlay *overlay)
{
    if (!overlay)
        return;
    source_close(overlay->base);
    edits_free(overlay->edits);
    listing_free(&overlay->versions);
    array_free(&overlay->collections);
    names_free(&overlay->databases);
    names_free(&overlay->names);
    array_free(&overlay->latest);
    free(overlay);
}

/* Gives the collection's number among the edits. */
static bool prepare_edit(struct overlay *overlay, struct collection_name name, size_t *number,
                         struct failure *failure)
{
    if (!find(overlay, name) &&
        !overlay_define(overlay, (struct collection){.name = name}, failure))
        return false;
    struct overlay_collection *collection = find(overlay, name);
    if (collection->has_namesake)
        return failure_input(failure, "two collections are called %s.%s", name.database, name.name);
    if (version_of(overlay, collection)->kind == COLLECTION_VIEW)
        return failure_input(failure, "%s.%s is a view", name.database, name.name);
    *number = collection->origin.edits = (size_t)(collection - overlay->collections.items);
    return true;
}

bool overlay_put(struct overlay *overlay, struct collection_name name, struct span document,
                 struct failure *failure)
{
    size_t number;
    return prepare_edit(overlay, name, &number, failure) &&
           edits_put(overlay->edits, number, document, failure);
}

bool overlay_delete(struct overlay *overlay, struct collection_name name, struct value id,
                    struct failure *failure)
{
    size_t number;
    return prepare_edit(overlay, name, &number, failure) &&
           edits_delete(overlay->edits, number, id, failure);
}

bool overlay_update(struct overlay *overlay, struct collection_name name, struct value id,
                    struct span update, struct failure *failure)
{
    size_t number;
    return prepare_edit(overlay, name, &number, failure) &&
           edits_update(overlay->edits, number, id, update, failure);
}

const struct collection *overlay_find(const struct overlay *overlay, struct collection_name name)
{
    const struct overlay_collection *collection = find(overlay, name);
    return collection ? version_of(overlay, collection) : NULL;
}

bool overlay_define(struct overlay *overlay, struct collection collection, struct failure *failure)
{
    struct overlay_collection *known = find(overlay, collection.name);
    if (!known)
        return add(overlay, collection, (struct overlay_origin){NO_NAME, NO_NAME}, failure);
    known->version = listing_count(&overlay->versions);
    return listing_add(&overlay->versions, collection, failure);
}

void overlay_drop(struct overlay *overlay, struct collection_name name)
{
    bool is_of_views = strcmp(name.name, VIEWS_COLLECTION) == 0;
    if (*name.name && !is_of_views) {
        struct overlay_collection *collection = find(overlay, name);
        if (collection)
            collection->is_dropped = true;
        return;
    }
    FOR_EACH (collection, &overlay->collections) {
        const struct collection *version = version_of(overlay, collection);
        if (*version->name.name && strcmp(version->name.database, name.database) == 0)
            collection->is_dropped |= !is_of_views || version->kind == COLLECTION_VIEW;
    }
}

bool overlay_rename(struct overlay *overlay, struct collection_name from, struct collection_name to,
                    struct failure *failure)
{
    struct overlay_collection *collection = find(overlay, from);
    if (!collection)
        return failure_input(failure, "%s.%s is renamed, but is not there", from.database,
                             from.name);
    struct collection renamed = *version_of(overlay, collection);
    renamed.name = to;
    collection->is_dropped = true;
    overlay_drop(overlay, to);
    return add(overlay, renamed, collection->origin, failure);
}

struct source *overlay_finish(struct overlay *overlay, struct failure *failure)
{
    struct source *source = overlay_source_new(overlay->base, overlay->edits);
    overlay->base = NULL;
    overlay->edits = NULL;
    bool ok = true;
    FOR_EACH (collection, &overlay->collections) {
        if (ok && !collection->is_dropped)
            ok = overlay_source_add(source, *version_of(overlay, collection), collection->origin,
                                    failure);
    }
    overlay_free(overlay);
    if (ok)
        return source;
    source_close(source);
    return NULL;
}
