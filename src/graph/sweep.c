/* Each pass over a collection follows one more level, which suits the few levels that most searches
 * have. So that a long chain does not cost a pass for each link, the work has a limit. Past it, a
 * collection that is due for another pass counts as reached in whole. */
#include "graph/sweep.h"

#include "exec/parallel.h"

#include <stdatomic.h>

#define MAX_PASSES 12 /* over all records */

struct sweep_block {
    struct spool_room room; /* the records, and then the payload */
    size_t count;
    size_t payload_size;
};

struct sweep_collection {
    ARRAY(struct sweep_block) blocks;
    uint64_t record_count;
    uint64_t reached; /* documents, by the latest pass */
    bool is_whole;
};

struct sweep_worker {
    WORKER_STATE struct buffer scratch;
    uint32_array indexes;
    ARRAY(struct join_record) keys;
};

/* Over the blocks of one collection. */
struct sweep_pass {
    struct sweep *sweep;
    size_t collection;
    const bool *leads_down; /* NULL if no value does */
    bool goes_up;
    _Atomic uint64_t reached;

    sweep_visitor *visit;
    void *context;
};

void sweep_start(struct sweep *sweep, const struct job *job, struct bloom *filter, size_t memory)
{
    *sweep = (struct sweep){job, filter, .lock = PTHREAD_MUTEX_INITIALIZER,
                            .collections =
                                xcalloc(catalog_count(job->catalog), sizeof *sweep->collections),
                            .workers = worker_states(job, sizeof *sweep->workers)};
    spool_start(&sweep->spool, memory);
}

void sweep_free(struct sweep *sweep)
{
    if (!sweep->job)
        return;
    for (size_t i = 0; i < catalog_count(sweep->job->catalog); i++)
        array_free(&sweep->collections[i].blocks);
    for (size_t i = 0; i < sweep->job->workspace.threads; i++) {
        buffer_free(&sweep->workers[i].scratch);
        array_free(&sweep->workers[i].indexes);
        array_free(&sweep->workers[i].keys);
    }
    free(sweep->collections);
    free(sweep->workers);
    spool_free(&sweep->spool);
    *sweep = (struct sweep){0};
}

bool sweep_add(struct sweep *sweep, size_t collection, struct join_block block,
               struct failure *failure)
{
    struct sweep_block stored = {.count = block.count, .payload_size = block.payload.length};
    struct span records = {(const char *)block.records, block.count * sizeof *block.records};
    if (block.count == 0)
        return true;
    if (!spool_add(&sweep->spool, records, block.payload, &stored.room, failure))
        return false;
    pthread_mutex_lock(&sweep->lock);
    array_push(&sweep->collections[collection].blocks, stored);
    sweep->collections[collection].record_count += block.count;
    pthread_mutex_unlock(&sweep->lock);
    return true;
}

/* Leaves the worker's indexes at the starts of the documents that are reached. */
static void find_reached(const struct sweep_pass *pass, struct sweep_worker *worker,
                         const struct join_block *block)
{
    uint32_array *indexes = &worker->indexes;
    indexes->count = 0;
    if (pass->sweep->collections[pass->collection].is_whole) {
        for (size_t start = 0; start < block->count; start = sweep_document_end(block, start))
            array_push(indexes, (uint32_t)start);
        return;
    }
    bloom_select(pass->sweep->filter, block->records, block->count,
                 pass->leads_down ? SWEEP_DOCUMENT : SWEEP_KEY, pass->leads_down ? 0 : SWEEP_KEY,
                 indexes);
    size_t count = 0;
    size_t end = 0;
    for (size_t i = 0; i < indexes->count; i++) {
        uint32_t start = indexes->items[i];
        const struct join_record *record = &block->records[start];
        bool leads_here =
            record->label & SWEEP_KEY || (pass->leads_down && pass->leads_down[join_tag(record)]);
        if (start < end || !leads_here)
            continue;
        while (!(block->records[start].label & SWEEP_DOCUMENT))
            start--;
        indexes->items[count++] = start;
        end = sweep_document_end(block, start);
    }
    indexes->count = count;
}

static bool pass_block(void *context, size_t number, size_t index, struct failure *failure)
{
    const struct sweep_pass *pass = context;
    struct sweep_worker *worker = &pass->sweep->workers[number];
    const struct sweep_block *stored =
        &pass->sweep->collections[pass->collection].blocks.items[index];
    const struct join_record *records = spool_read(
        &pass->sweep->spool, stored->room, stored->count * sizeof *records + stored->payload_size,
        &worker->scratch, failure);
    if (!records)
        return false;
    struct join_block block = {records,
                               stored->count,
                               {(const char *)(records + stored->count), stored->payload_size},
                               NULL};
    find_reached(pass, worker, &block);
    return pass->visit(pass->context, number, pass->collection, &block, &worker->indexes, failure);
}

static bool pass_collection(struct sweep_pass *pass, struct failure *failure)
{
    return parallel_for(pass->sweep->job->workspace.threads,
                        pass->sweep->collections[pass->collection].blocks.count, pass_block, pass,
                        failure);
}

static bool add_keys(void *context, size_t number, size_t collection,
                     const struct join_block *block, const uint32_array *reached,
                     struct failure *failure)
{
    (void)collection, (void)failure;
    struct sweep_pass *pass = context;
    struct sweep_worker *worker = &pass->sweep->workers[number];
    worker->keys.count = 0;
    FOR_EACH (start, reached) {
        for (size_t i = *start + 1, end = sweep_document_end(block, *start); i < end; i++) {
            if (pass->goes_up || block->records[i].label & SWEEP_KEY)
                array_push(&worker->keys, block->records[i]);
        }
    }
    bloom_add(pass->sweep->filter, worker->keys.items, worker->keys.count);
    pass->reached += reached->count;
    return true;
}

bool sweep_spread(struct sweep *sweep, struct sweep_directions directions, struct failure *failure)
{
    size_t count = catalog_count(sweep->job->catalog);
    bool *is_due = xcalloc(count, sizeof *is_due);
    uint64_t limit = 0;
    for (size_t i = 0; i < count; i++) {
        is_due[i] = true;
        sweep->collections[i].reached = 0;
        limit += MAX_PASSES * sweep->collections[i].record_count;
    }
    uint64_t work = 0;
    bool is_fine = true;
    for (size_t number = 0, idle = 0; is_fine && idle < count;) {
        if (!is_due[number]) {
            number = (number + 1) % count;
            idle++;
            continue;
        }
        struct sweep_collection *collection = &sweep->collections[number];
        struct sweep_pass pass = {sweep,
                                  number,
                                  directions.has_leads_down[number] ? directions.leads_down : NULL,
                                  directions.goes_up,
                                  .visit = add_keys,
                                  .context = &pass};
        collection->is_whole |= work > limit;
        is_fine = pass_collection(&pass, failure);
        is_due[number] = false;
        idle = 0;
        work += collection->record_count;
        if (pass.reached > collection->reached)
            directions.flag_next(directions.context, number, is_due);
        collection->reached = pass.reached;
    }
    free(is_due);
    return is_fine;
}

bool sweep_visit(struct sweep *sweep, sweep_visitor *visit, void *context, struct failure *failure)
{
    struct sweep_pass pass = {sweep, .visit = visit, .context = context};
    while (pass.collection < catalog_count(sweep->job->catalog) && pass_collection(&pass, failure))
        pass.collection++;
    return pass.collection == catalog_count(sweep->job->catalog);
}
