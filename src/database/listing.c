#include "database/listing.h"

static void keep_span(struct listing *listing, struct span *span)
{
    size_t number = names_add(&listing->texts, 0, span->data ? *span : SPAN(""));
    *span = names_at(&listing->texts, number)->text;
}

static void keep_text(struct listing *listing, const char **text)
{
    struct span span = span_of(*text ? *text : "");
    keep_span(listing, &span);
    *text = span.data;
}

bool listing_add(struct listing *listing, struct collection collection, struct failure *failure)
{
    if (listing_count(listing) == LISTING_LIMIT)
        return failure_limit(failure, "there are more collections than the limit of 1,000,000");
    keep_text(listing, &collection.name.database);
    keep_text(listing, &collection.name.name);
    keep_text(listing, &collection.file);
    keep_text(listing, &collection.reason);
    keep_span(listing, &collection.metadata);
    keep_span(listing, &collection.loose_shard_key);
    keep_span(listing, &collection.shard_key);
    array_push(&listing->collections, collection);
    return true;
}

void listing_free(struct listing *listing)
{
    FOR_EACH (collection, &listing->collections)
        free(collection->has_unread_ids);
    array_free(&listing->collections);
    names_free(&listing->texts);
}
