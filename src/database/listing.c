#include "database/listing.h"

static bool keep_span(struct listing *listing, struct span *span)
{
    size_t number = names_add(&listing->texts, 0, span->data ? *span : SPAN(""));
    if (number == NO_NAME)
        return false;
    *span = names_at(&listing->texts, number)->text;
    return true;
}

static bool keep_text(struct listing *listing, const char **text)
{
    struct span span = span_of(*text ? *text : "");
    if (!keep_span(listing, &span))
        return false;
    *text = span.data;
    return true;
}

bool listing_add(struct listing *listing, struct collection collection, struct failure *failure)
{
    if (listing_count(listing) == LISTING_LIMIT)
        return failure_limit(failure, "there are more collections than the limit of 1,000,000");
    if (!keep_text(listing, &collection.name.database) ||
        !keep_text(listing, &collection.name.name) || !keep_text(listing, &collection.file) ||
        !keep_text(listing, &collection.reason) || !keep_span(listing, &collection.metadata) ||
        !keep_span(listing, &collection.loose_shard_key) ||
        !keep_span(listing, &collection.shard_key))
        return failure_memory(failure);
    buffer_add(&listing->collections, &collection, sizeof collection);
    return buffer_check(&listing->collections, failure);
}

void listing_free(struct listing *listing)
{
    buffer_free(&listing->collections);
    names_free(&listing->texts);
}
