/* Turns one thread's documents into the records of a join: a key for each _id, and a probe for each
 * value that may refer. A document's probes follow a passenger that holds its _id, and a value that
 * its fingerprint does not tell goes into the payload. So the sources are read only once. */
#ifndef GRAPH_WALKER_H
#define GRAPH_WALKER_H

#include "exec/pair_map.h"
#include "exec/scan.h"
#include "graph/schema.h"

#define HAS_PAYLOAD JOIN_OWN_FLAG

/* Set the schema, and leave the rest as zeros. */
struct walker {
    WORKER_STATE struct schema *schema;

    /* The records so far, for the caller to store and then empty. */
    ARRAY(struct join_record) keys;
    ARRAY(struct join_record) probes;
    struct buffer payload;

    size_t collection;
    struct span document;
    uint8_t side;
    bool is_checked; /* the whole document is known to be sound */
    size_t payload_before_document;
    uint32_t id_labels[2]; /* of the passenger and the key for an ObjectId, once they are known */

    struct path_labeller labeller;
    struct tag_cache tag_cache;
    ARRAY(struct walked_path) paths; /* those that it has met lately */
    struct pair_map path_indexes;
    uint32_t root; /* the index of the collection's root */
    struct outline outline;
    struct buffer scratch;
    struct buffer name;
    struct buffer padded;
};

void walker_free(struct walker *walker);

/* Call it before the documents of each batch. */
void walker_start_batch(struct walker *walker, const struct task *task);

/* Takes a document that has not been checked but for its length, and returns whether it is sound.
 * OUTLINE_PADDING bytes after it must be readable. */
bool walker_take(struct walker *walker, struct span document);

/* Takes a sound document, and what an edit makes of it: the same span, another, or no bytes. */
void walker_take_edited(struct walker *walker, const struct outline *before, struct span after);

#endif
