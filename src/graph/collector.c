#include "graph/collector.h"

/* Below this a join would spend its time on tiny partitions. It is within what every job may use
 * beside its budget. */
#define LEAST_JOIN_MEMORY ((size_t)16 << 20)

void collector_start(struct collector *collector)
{
    struct workspace workspace = collector->job->workspace;
    if (workspace.memory < LEAST_JOIN_MEMORY)
        workspace.memory = LEAST_JOIN_MEMORY;
    collector->join = join_new(workspace);
    schema_start(&collector->schema);
    collector->walkers = worker_states(collector->job, sizeof *collector->walkers);
    for (size_t i = 0; i < workspace.threads; i++)
        collector->walkers[i].recorder.schema = &collector->schema;
}

static void free_walkers(struct collector *collector)
{
    for (size_t i = 0; collector->walkers && i < collector->job->workspace.threads; i++)
        walker_free(&collector->walkers[i]);
    free(collector->walkers);
    collector->walkers = NULL;
}

bool collector_seal(struct collector *collector, struct failure *failure)
{
    free_walkers(collector);
    names_free(&collector->schema.tags.numbers);
    FOR_EACH (notes, &collector->schema.notes) {
        if (!join_add_probes(
                collector->join,
                (struct join_block){notes->sample.items, notes->sample.count, SPAN(""), NULL},
                failure))
            return false;
    }
    return true;
}

void collector_free(struct collector *collector)
{
    free_walkers(collector);
    join_free(collector->join);
    schema_free(&collector->schema);
}

/* The outline knows the cause and the place. */
static bool report_damage(struct task *task, size_t index, struct failure *failure)
{
    failure_set(failure, FAILURE_INPUT, "bad BSON");
    task->batch->taken = index;
    batch_next(task->batch, &task->document, &task->outline, failure);
    return false;
}

bool collector_take_batch(struct collector *collector, struct task *task, struct failure *failure)
{
    if (!collector->schema.collections[task->collection].takes_part)
        return true;
    struct walker *walker = &collector->walkers[task->worker];
    walker_start_batch(walker, task);
    buffer_add_zeros(&task->batch->bytes, OUTLINE_PADDING);
    for (size_t i = 0; i < batch_count(task->batch); i++) {
        if (!walker_take(walker, batch_bytes_at(task->batch, i)))
            return report_damage(task, i, failure);
    }
    collector->schema.collections[walker->recorder.at.collection].documents +=
        batch_count(task->batch);
    return collector_flush(collector, task, failure);
}

void collector_take_edited(struct collector *collector, const struct task *task, struct span after)
{
    if (!collector->schema.collections[task->collection].takes_part)
        return;
    walker_start_batch(&collector->walkers[task->worker], task);
    walker_take_edited(&collector->walkers[task->worker], &task->outline, after);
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
