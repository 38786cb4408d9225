#include "database/server/snapshot.h"

#include "database/server/catch_up.h"
#include "database/server/local_copy.h"
#include "database/server/moment.h"

void snapshot_drop(struct server *server)
{
    source_close(server->snapshot);
    server->snapshot = NULL;
    server->copy = NULL;
}

/* The moment comes first, so that no collection which had documents by then is made too late to be
 * listed. */
bool snapshot_list(struct source *source, struct failure *failure)
{
    struct server *server = (struct server *)source;
    if (!moment_take(server, failure) ||
        !server_append_identity(source, &server->identity, failure) ||
        !server_list(source, failure))
        return false;
    moment_try(server);
    return source->moment || server_count_writes(source, failure);
}

/* A change stream tells nothing of these, so they can only be copied at the very moment. */
static bool has_no_events(const struct collection *collection)
{
    return collection->kind == COLLECTION_TIME_SERIES ||
           strcmp(collection->name.database, "admin") == 0;
}

static bool copy_what_has_no_events(struct server *server, const bool *wanted, size_t threads,
                                    struct failure *failure)
{
    const struct listing *listing = &server->live.source.listing;
    bool *again = xcalloc(listing_count(listing), sizeof *again);
    for (size_t i = 0; i < listing_count(listing); i++)
        again[i] = wanted[i] && has_no_events(listing_at(listing, i));
    bool ok = local_copy_fill(server->copy, again, threads, false, failure);
    free(again);
    return ok;
}

static bool take_first_copy(struct server *server, const bool *wanted, size_t threads,
                            struct failure *failure)
{
    server->copy = local_copy_new(server);
    server->snapshot = local_copy_source(server->copy);
    if (!local_copy_fill(server->copy, wanted, threads, true, failure))
        return false;
    if (!server->reads_past_moment)
        return true;

    struct overlay *changes = overlay_new(server->snapshot, failure);
    server->snapshot = NULL;
    if (!changes)
        return false;
    if (!catch_up(server, wanted, changes, failure) ||
        !copy_what_has_no_events(server, wanted, threads, failure)) {
        overlay_free(changes);
        return false;
    }
    server->snapshot = overlay_finish(changes, failure);
    return server->snapshot != NULL;
}

/* Documents of the moment may have been handed out by now, so it must stay. */
static bool extend_copy(struct server *server, const bool *wanted, size_t threads,
                        struct failure *failure)
{
    size_t count = listing_count(&server->live.source.listing);
    bool *lacking = xcalloc(count, sizeof *lacking);
    for (size_t i = 0; i < count; i++)
        lacking[i] = wanted[i] && !local_copy_has(server->copy, i);
    bool ok = local_copy_fill(server->copy, lacking, threads, false, failure);
    free(lacking);
    return ok;
}

bool snapshot_plan(struct source *source, const bool *wanted, size_t threads, part_array *parts,
                   struct failure *failure)
{
    struct server *server = (struct server *)source;
    if (!source->moment && !source->is_to_reread)
        return server_plan(source, wanted, threads, parts, failure);
    if (atomic_exchange(&server->live.has_written, false)) {
        snapshot_drop(server);
        if (source->moment && !moment_take(server, failure))
            return false;
    }
    if (server->snapshot) {
        if (!extend_copy(server, wanted, threads, failure))
            return false;
    } else if (!take_first_copy(server, wanted, threads, failure)) {
        snapshot_drop(server);
        server->reads_past_moment = false;
        return false;
    }
    return source_plan(server->snapshot, wanted, threads, parts, failure);
}

struct reader *snapshot_read(struct source *source, const struct part *part,
                             struct failure *failure)
{
    const struct server *server = (struct server *)source;
    return server->snapshot ? source_read(server->snapshot, part, failure)
                            : server_read(source, part, failure);
}
