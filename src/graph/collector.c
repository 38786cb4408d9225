#include "graph/collector.h"

/* Below this a join would spend its time on tiny partitions. It is within what every job may use
 * beside its budget. */
#define LEAST_JOIN_MEMORY ((size_t)16 << 20)

void collector_start(struct collector *collector, uint64_t key_count)
{
    struct workspace workspace = collector->job->workspace;
    if (workspace.memory < LEAST_JOIN_MEMORY)
        workspace.memory = LEAST_JOIN_MEMORY;
    collector->join = join_new(workspace, key_count);
    collector->walkers = worker_states(collector->job, sizeof *collector->walkers);
    for (size_t i = 0; i < workspace.threads; i++)
        collector->walkers[i].recorder.schema = collector->schema;
}

void collector_seal(struct collector *collector)
{
    for (size_t i = 0; collector->walkers && i < collector->job->workspace.threads; i++)
        walker_free(&collector->walkers[i]);
    free(collector->walkers);
    collector->walkers = NULL;
}

void collector_free(struct collector *collector)
{
    collector_seal(collector);
    join_free(collector->join);
}

bool collector_take_batch(struct collector *collector, struct task *task, struct failure *failure)
{
    if (!collector->schema->collections[task->collection].takes_part)
        return true;
    struct walker *walker = &collector->walkers[task->worker];
    walker_start_batch(walker, task);
    struct outline *outline = &task->outline;
    for (task->batch->taken = 0; batch_take(task->batch, &task->document);) {
        if (!outline_skim(outline, task->document.bson, failure) ||
            !walker_take(walker, outline, TAG_BEFORE))
            return scan_report_damage(task, failure);
    }
    collector->schema->collections[walker->recorder.at.collection].documents +=
        batch_count(task->batch);
    return collector_flush(collector, task, failure);
}

bool collector_flush(struct collector *collector, const struct task *task, struct failure *failure)
{
    struct recorder *recorder = &collector->walkers[task->worker].recorder;
    struct join_block block = {recorder->probes.items, recorder->probes.count,
                               buffer_span(&recorder->payload), NULL};
    bool is_stored =
        join_add_keys(collector->join, recorder->keys.items, recorder->keys.count, failure) &&
        join_add_probes(collector->join, block, failure);
    recorder->keys.count = recorder->probes.count = recorder->payload.length = 0;
    return is_stored;
}

static struct value value_of(const struct collector *collector, const struct join_record *record,
                             struct value stored, struct shaped_id *room)
{
    if (record->label & HAS_PAYLOAD)
        return stored;
    return fingerprint_value(room, &record->key,
                             (bson_type_t)collector_tag(collector, join_tag(record))->type);
}

struct value value_cursor_value(const struct collector *collector, const struct value_cursor *at,
                                struct shaped_id *room)
{
    return value_of(collector, &at->block->records[at->next - 1], at->stored_value, room);
}

struct value value_cursor_id(const struct collector *collector, const struct value_cursor *at,
                             struct shaped_id *room)
{
    return value_of(collector, &at->block->records[at->document], at->stored_id, room);
}
