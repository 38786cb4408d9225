/* Tells whether a server that has no snapshots was written to, by its own counts.
 *
 * latencyStats counts a write when it ends, and misses $merge and the deletes of a TTL index.
 * WiredTiger counts each record as it changes, but starts again from 0 for a table that lay idle.
 * So both are read. $out and a rename over a collection show in the UUIDs. */
#include "database/server/server.h"

#include "document/path.h"

static uint64_t count_at(struct span statistics, const char *path)
{
    struct value count = path_get(statistics, span_of(path));
    return value_is_integer(count) ? (uint64_t)value_integer(count) : 0;
}

/* A router answers with a document for each shard. */
static bool fetch_counts(mongoc_client_t *client, struct collection_name name,
                         struct write_counts *counts, struct failure *failure)
{
    /* clang-format off */
    bson_t *pipeline = BCON_NEW("pipeline", "[",
        "{", "$collStats", "{", "latencyStats", "{", "}", "storageStats", "{", "}", "}", "}",
        "{", "$project", "{", "writes", "$latencyStats.writes.ops",
                              "cursor", "$storageStats.wiredTiger.cursor", "}", "}",
    "]");
    /* clang-format on */
    struct buffer replies = {0};
    bool ok = server_read_all(server_aggregate(client, name, pipeline), &replies, failure);
    *counts = (struct write_counts){.is_known = ok};
    for (struct span rest = buffer_span(&replies); rest.length > 0;) {
        struct span reply = document_take(&rest);
        counts->commands += count_at(reply, "writes");
        counts->records +=
            count_at(reply, "cursor.insert calls") + count_at(reply, "cursor.update calls") +
            count_at(reply, "cursor.modify") + count_at(reply, "cursor.modify calls") +
            count_at(reply, "cursor.remove calls");
    }
    buffer_free(&replies);
    bson_destroy(pipeline);
    return ok || failure->kind == FAILURE_REFUSAL;
}

bool server_count_writes(struct source *source, struct failure *failure)
{
    struct server *server = (struct server *)source;
    mongoc_client_t *client = server_take_client(source, failure);
    if (!client)
        return false;
    array_pad(&server->write_counts, listing_count(&source->listing));
    bool ok = true;
    for (size_t i = 0; ok && i < listing_count(&source->listing); i++) {
        const struct collection *collection = listing_at(&source->listing, i);
        if (collection_has_documents(collection))
            ok = fetch_counts(client, collection->name, &server->write_counts.items[i], failure);
    }
    server_keep_client(source, client);
    return ok;
}

static bool check_collection(struct server *server, mongoc_client_t *client, size_t number,
                             struct failure *failure)
{
    struct collection_name name = listing_at(&server->live.source.listing, number)->name;
    const char *label = live_label(&server->live, name);
    if (number >= server->write_counts.count || !server->write_counts.items[number].is_known)
        return failure_server(failure,
                              "the server does not tell whether %s is written to; the user needs "
                              "the action collStats, which the role read has",
                              label);
    struct write_counts before = server->write_counts.items[number];
    struct write_counts now;
    if (!fetch_counts(client, name, &now, failure))
        return false;
    return (now.is_known && now.commands == before.commands && now.records <= before.records) ||
           live_fail_as_written(label, failure);
}

bool server_check_unwritten(struct source *source, const bool *watched, struct failure *failure)
{
    struct server *server = (struct server *)source;
    struct buffer identity = {0};
    bool ok = server_append_identity(source, &identity, failure);
    if (ok && !span_equal(buffer_span(&identity), buffer_span(&server->identity)))
        ok = live_fail_as_written("the list of collections", failure);
    buffer_free(&identity);
    mongoc_client_t *client = ok ? server_take_client(source, failure) : NULL;
    if (!client)
        return false;
    for (size_t i = 0; ok && i < listing_count(&source->listing); i++) {
        if (watched[i] && collection_has_documents(listing_at(&source->listing, i)))
            ok = check_collection(server, client, i, failure);
    }
    server_keep_client(source, client);
    return ok;
}
