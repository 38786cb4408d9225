#include "commands/collection/target.h"

static bool refuse_name(const struct collection_target *target, const char *name, size_t namesakes,
                        struct failure *failure)
{
    struct buffer names = {0};
    catalog_append_names(&target->catalog, &names);
    buffer_add_byte(&names, 0);
    const char *list = *names.data ? names.data : "none";
    if (catalog_source(&target->catalog, 0)->is_loose)
        failure_set(failure, FAILURE_REQUEST,
                    "there is no collection '%s': this is not a database, and holds only '%s'",
                    name, list);
    else if (namesakes == 0)
        failure_set(failure, FAILURE_REQUEST, "there is no collection '%s'; it holds %s", name,
                    list);
    else
        failure_set(failure, FAILURE_REQUEST,
                    "several collections are called '%s'; write DATABASE.NAME, or name one file; "
                    "it holds %s",
                    name, list);
    buffer_free(&names);
    return false;
}

static bool choose(struct collection_target *target, const char *name, struct failure *failure)
{
    size_t namesakes = 0;
    for (size_t i = 0; i < catalog_count(&target->catalog); i++) {
        if (collection_is_called(catalog_at(&target->catalog, i)->collection->name,
                                 span_of(name))) {
            target->number = i;
            namesakes++;
        }
    }
    if (namesakes != 1)
        return refuse_name(target, name, namesakes, failure);

    const struct collection *collection = catalog_at(&target->catalog, target->number)->collection;
    if (collection->kind == COLLECTION_VIEW)
        return failure_request(failure, "%s is a view, which has no documents of its own", name);
    if (collection_is_unread(collection))
        return failure_input(failure, "%s cannot be read: %s", name, collection->reason);
    target->name = collection->name;
    return true;
}

bool target_open(struct collection_target *target, const char *location, const char *name,
                 enum source_use use, const struct source_options *options, struct failure *failure)
{
    *target = (struct collection_target){0};
    struct source *source = source_open(location, use, options, failure);
    if (!source)
        return false;
    if (source_is_live(source)) {
        target->source = source;
        target->name = (struct collection_name){source->database, name};
        return true;
    }

    if (!catalog_add(&target->catalog, source, failure)) {
        target_close(target);
        return false;
    }
    if (!choose(target, name, failure)) {
        target_close(target);
        const char *file = strcmp(location, "-") == 0 ? "stdin" : location;
        return failure_locate(failure, ((struct place){file, PLACE_FILE, 0}));
    }
    target->source = source;
    return true;
}

void target_close(struct collection_target *target)
{
    if (target->source && source_is_live(target->source))
        source_close(target->source);
    catalog_free(&target->catalog);
    *target = (struct collection_target){0};
}
