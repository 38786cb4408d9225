/* Plays groups on a copy of the documents that they touch. That gives each one's outcome, and
 * what the server must hold afterwards. Only here are documents compared, since a server's
 * equality is looser than that of bytes.
 *
 * Call simulation_watch for every document of theirs, simulation_enter for what the server holds,
 * and then simulation_play for each group. A collection is known by a number of the caller's. */
#ifndef DATABASE_SERVER_SIMULATION_H
#define DATABASE_SERVER_SIMULATION_H

#include "base/names.h"
#include "database/live.h"
#include "document/value.h"

#define SIMULATION_NONE SIZE_MAX

/* The bytes are the caller's, and must outlive the simulation. */
struct simulation_document {
    struct span bytes;
    size_t next; /* with the same _id, or SIMULATION_NONE */
    bool was_there;
    bool is_there;
};

struct simulation_id {
    size_t collection;
    struct value value;
    size_t first; /* of its documents, or SIMULATION_NONE. Each shard may have one. */
};

/* Start it as all zeros. */
struct simulation {
    struct names keys; /* numbered as `ids` is */
    ARRAY(struct simulation_id) ids;
    ARRAY(struct simulation_document) documents;
    struct buffer key;
    size_array trail; /* the documents that came or went, so that half a group can be taken back */
};

/* Where a change takes place. */
struct simulation_target {
    size_t collection;
    struct span shard_key; /* no bytes if it has none */
};

/* Watches the _id of the document, unless that has no bytes. */
void simulation_watch(struct simulation *simulation, size_t collection, struct span document);
void simulation_enter(struct simulation *simulation, size_t collection, struct span document);

/* `targets` has one for each change, and then for each guard. Only ATOMIC_DONE changes the
 * simulation. */
enum atomic_outcome simulation_play(struct simulation *simulation, const struct atomic_group *group,
                                    const struct simulation_target *targets);

/* Whether the run of documents is all that the collection should now hold under the watched _ids,
 * and no more. */
bool simulation_agrees(struct simulation *simulation, size_t collection, struct span documents);

/* Whether two documents with one _id have the same values in the shard key. */
bool simulation_shares_shard(struct span shard_key, struct span first, struct span second);

void simulation_free(struct simulation *simulation);

/* NULL for SIMULATION_NONE. */
static inline struct simulation_document *
simulation_document_at(const struct simulation *simulation, size_t number)
{
    return number == SIMULATION_NONE ? NULL : &simulation->documents.items[number];
}

static inline struct value simulation_id_of(struct span document)
{
    struct value id = document_get(document, SPAN("_id"));
    return id.type ? id : NULL_VALUE;
}

#endif
