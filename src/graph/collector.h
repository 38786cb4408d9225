/* Collects the keys and values of a scan in a join, and reads them back. */
#ifndef GRAPH_COLLECTOR_H
#define GRAPH_COLLECTOR_H

#include "exec/join.h"
#include "exec/record_codec.h"
#include "graph/walker.h"

/* Set the job and the schema, which has been started, and leave the rest as zeros. */
struct collector {
    const struct job *job;
    struct schema *schema;
    struct join *join;
    struct walker *walkers;
};

/* `key_count` is as for join_new. */
void collector_start(struct collector *collector, uint64_t key_count);
void collector_free(struct collector *collector);

/* Takes all the documents of the task's batch, from the first, and stores their records. */
bool collector_take_batch(struct collector *collector, struct task *task, struct failure *failure);

/* Stores the records of the documents that the task's worker has taken. */
bool collector_flush(struct collector *collector, const struct task *task, struct failure *failure);

/* Frees what only the collecting needed, and hands the walkers' notes over to the schema. The calls
 * below are for after that. */
void collector_seal(struct collector *collector);

static inline const struct tag *collector_tag(const struct collector *collector, uint32_t tag)
{
    return &collector->schema->tags.list.items[tag];
}

static inline size_t collector_collection_of(const struct collector *collector,
                                             const struct tag *tag)
{
    return path_tree_at(&collector->schema->paths, tag->path)->collection;
}

static inline bool collector_is_id(const struct collector *collector, const struct tag *tag)
{
    return tag->role == TAG_KEY &&
           tag->path ==
               collector->schema->collections[collector_collection_of(collector, tag)].id_path;
}

/* for (struct value_cursor at = {block}; value_cursor_next(&at);) goes through a block's values. */
struct value_cursor {
    const struct join_block *block;
    size_t next;
    size_t payload_at;

    uint32_t tag;
    uint32_t set;
    uint32_t admission_set; /* that of the latest admission */
    const char *position;   /* if the schema notes those */
    size_t document;        /* the index of its passenger */
    struct value stored_id;
    struct value stored_value;
};

ALWAYS_INLINE bool value_cursor_next(struct value_cursor *at)
{
    while (at->next < at->block->count) {
        const struct join_record *record = &at->block->records[at->next++];
        join_fetch_ahead(record);
        if (record->label & HAS_PAYLOAD) {
            struct span rest = span_after(at->block->payload, at->payload_at);
            *(record->label & JOIN_PASSENGER ? &at->stored_id : &at->stored_value) =
                record_take_value(&rest);
            at->position = rest.data;
            at->payload_at =
                at->block->payload.length - rest.length + (*rest.data ? strlen(rest.data) : 0) + 1;
        }
        if (record->label & JOIN_PASSENGER) {
            at->document = at->next - 1;
            continue;
        }
        if (record->label & IS_ADMISSION) {
            at->admission_set = at->block->sets[at->next - 1];
            continue;
        }
        at->tag = join_tag(record);
        at->set = at->block->sets[at->next - 1];
        return true;
    }
    return false;
}

/* The value in hand, and the _id of its document. Each may lie in its room. */
struct value value_cursor_value(const struct collector *collector, const struct value_cursor *at,
                                struct shaped_id *room);
struct value value_cursor_id(const struct collector *collector, const struct value_cursor *at,
                             struct shaped_id *room);

#endif
