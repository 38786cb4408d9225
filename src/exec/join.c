/* A hybrid hash join. Keys and probes are kept as they come, and the first visit does the work:
 *
 * 1. A Bloom filter of the probes picks out the lazy keys that may be sought. They are the ids of
 *    subdocuments, which outnumber all other keys and are seldom referred to. Only probes of a
 *    series that has a lazy key go into the filter.
 * 2. If the keys fit, they make one table, and each block is probed where it lies.
 * 3. Otherwise each run of blocks is copied in order of partition, and each partition is joined by
 *    itself. Within a partition the probes keep their order, so going through the run's blocks
 *    again tells which result belongs to which probe, and no position needs to be stored. */
#include "exec/join.h"

#include "exec/bloom.h"
#include "exec/parallel.h"
#include "exec/series_set.h"
#include "exec/spool.h"
#include "io/workers.h"

#define MAX_PARTITIONS 4096
#define SHORTEST_RUN ((size_t)64 << 10) /* records */
#define JOIN_FLAGS (JOIN_LAZY_KEY | JOIN_PASSENGER)

struct stored_block {
    struct spool_room room; /* the records, and then the payload */
    struct spool_room sets; /* for probes, once they have been visited */
    size_t count;
    size_t payload_size;
    size_t lazy_count;
    size_t repeat_count;
};

/* Its room holds the records of some blocks in order of partition, and for probes then
 * their sets. */
struct join_run {
    size_t first_block;
    size_t end_block;
    struct spool_room room;
    uint32_t *starts; /* of each partition, and then the end */
};

struct join_side {
    ARRAY(struct stored_block) blocks;
    ARRAY(struct join_run) runs;
    size_t count; /* apart from the repeats */
};

struct join_worker {
    _Alignas(WORKERS_APART) struct buffer scratch;
    struct buffer more_scratch;
    ARRAY(struct join_record) records;
    uint32_array sets;
    struct pair_map insertions;
};

struct join {
    struct workspace workspace;
    struct join_worker *workers;
    struct spool spool;
    pthread_mutex_t lock; /* guards the sides' blocks and counts while they grow */
    struct join_side keys;
    struct join_side probes;
    size_t lazy_count;
    struct series_set *lazy_series;
    struct series_set *key_series; /* only for partitions */

    size_t table_memory; /* the filter has it first */
    struct bloom sought;
    atomic_bool seeks_any;
    struct tag_sets sets;
    struct key_table table;
    size_t partition_count;
    size_t partition;       /* the one in hand */
    struct join_side *side; /* the one in hand */
    bool is_counting;       /* the table's keys, which are inserted next */
    bool has_sets;

    join_visitor *visit;
    void *context;
};

/* The table gets three eighths of the budget, or up to six if the keys then fit. An eighth is for
 * partitioning, and the spool has the rest. */
static size_t table_share(size_t memory, uint64_t key_count)
{
    for (size_t eighths = 3; eighths <= 6; eighths++) {
        if (key_count <= key_table_capacity(memory / 8 * eighths))
            return memory / 8 * eighths;
    }
    return memory / 8 * 3;
}

struct join *join_new(struct workspace workspace, uint64_t key_count)
{
    struct join *join = xmalloc(sizeof *join);
    *join = (struct join){workspace, parallel_states(workspace.threads, sizeof *join->workers),
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .lazy_series = xcalloc(1, sizeof *join->lazy_series)};
    join->table_memory = table_share(workspace.memory, key_count);
    spool_start(&join->spool, workspace.memory / 8 * 7 - join->table_memory);
    tag_sets_start(&join->sets);
    return join;
}

static void free_side(struct join_side *side)
{
    FOR_EACH (run, &side->runs)
        free(run->starts);
    array_free(&side->runs);
    array_free(&side->blocks);
}

void join_free(struct join *join)
{
    for (struct join_worker *worker = join->workers;
         worker < join->workers + join->workspace.threads; worker++) {
        buffer_free(&worker->scratch);
        buffer_free(&worker->more_scratch);
        array_free(&worker->records);
        array_free(&worker->sets);
        pair_map_free(&worker->insertions);
    }
    free(join->workers);
    free(join->lazy_series);
    free(join->key_series);
    spool_free(&join->spool);
    free_side(&join->keys);
    free_side(&join->probes);
    tag_sets_free(&join->sets);
    pthread_mutex_destroy(&join->lock);
    free(join);
}

const struct tag_sets *join_sets(const struct join *join)
{
    return &join->sets;
}

/* ---- Storing */

static size_t records_size(size_t count)
{
    return count * sizeof(struct join_record);
}

static struct span bytes_of(const struct join_record *records, size_t count)
{
    return (struct span){(const char *)records, records_size(count)};
}

static void append_block(struct join *join, struct join_side *side, struct stored_block block)
{
    pthread_mutex_lock(&join->lock);
    array_push(&side->blocks, block);
    side->count += block.count - block.repeat_count;
    join->lazy_count += block.lazy_count;
    pthread_mutex_unlock(&join->lock);
}

bool join_add_keys(struct join *join, const struct join_record *keys, size_t count,
                   struct failure *failure)
{
    struct stored_block stored = {.count = count};
    if (count == 0)
        return true;
    for (size_t i = 0; i < count; i++)
        stored.repeat_count += join_repeats_key(keys, i);
    if (!spool_add(&join->spool, bytes_of(keys, count), SPAN(""), &stored.room, failure))
        return false;
    append_block(join, &join->keys, stored);
    return true;
}

bool join_add_probes(struct join *join, struct join_block block, struct failure *failure)
{
    struct stored_block stored = {.count = block.count, .payload_size = block.payload.length};
    if (block.count == 0)
        return true;
    for (const struct join_record *record = block.records; record < block.records + block.count;
         record++) {
        if (!(record->label & JOIN_LAZY_KEY))
            continue;
        stored.lazy_count++;
        series_set_add(join->lazy_series, &record->key);
    }
    if (!spool_add(&join->spool, bytes_of(block.records, block.count), block.payload, &stored.room,
                   failure))
        return false;
    append_block(join, &join->probes, stored);
    return true;
}

/* The block's payload follows them. */
static const struct join_record *read_records(struct join *join, size_t worker,
                                              const struct stored_block *block,
                                              struct failure *failure)
{
    return spool_read(&join->spool, block->room, records_size(block->count) + block->payload_size,
                      &join->workers[worker].scratch, failure);
}

static bool for_each(struct join *join, size_t count, parallel_body *body, struct failure *failure)
{
    return parallel_for(join->workspace.threads, count, body, join, failure);
}

/* ---- Lazy keys */

static bool note_sought(void *context, size_t number, size_t index, struct failure *failure)
{
    struct join *join = context;
    struct join_worker *worker = &join->workers[number];
    const struct stored_block *block = &join->probes.blocks.items[index];
    const struct join_record *records = read_records(join, number, block, failure);
    if (!records)
        return false;
    array_reserve(&worker->records, block->count);
    struct join_record *sought = worker->records.items;
    for (const struct join_record *record = records; record < records + block->count; record++) {
        join_fetch_ahead(record);
        *sought = *record;
        sought += !(record->label & JOIN_FLAGS) & series_set_has(join->lazy_series, &record->key);
    }
    bloom_add(&join->sought, worker->records.items, (size_t)(sought - worker->records.items));
    if (sought > worker->records.items)
        join->seeks_any = true;
    return true;
}

static bool add_sought_keys(void *context, size_t number, size_t index, struct failure *failure)
{
    struct join *join = context;
    struct join_worker *worker = &join->workers[number];
    const struct stored_block *block = &join->probes.blocks.items[index];
    if (block->lazy_count == 0 || !join->seeks_any)
        return true;
    const struct join_record *records = read_records(join, number, block, failure);
    if (!records)
        return false;
    bloom_select(&join->sought, records, block->count, JOIN_FLAGS, JOIN_LAZY_KEY, &worker->sets);
    worker->records.count = 0;
    FOR_EACH (selected, &worker->sets)
        array_push(&worker->records, records[*selected]);
    return join_add_keys(join, worker->records.items, worker->records.count, failure);
}

static bool add_lazy_keys(struct join *join, struct failure *failure)
{
    if (join->lazy_count == 0)
        return true;
    join->sought = bloom_new(join->probes.count - join->lazy_count, join->table_memory);
    bool is_done = for_each(join, join->probes.blocks.count, note_sought, failure) &&
                   for_each(join, join->probes.blocks.count, add_sought_keys, failure);
    bloom_free(&join->sought);
    return is_done;
}

/* ---- Visiting */

/* Most joins have few sets, and a byte then holds the number of each. */
static bool has_short_sets(const struct join *join)
{
    return join->sets.sets.count <= UINT8_MAX;
}

static bool store_sets(struct join *join, struct join_worker *worker, struct stored_block *block,
                       struct failure *failure)
{
    const uint32_t *restrict sets = worker->sets.items;
    struct span bytes = {(const char *)sets, block->count * sizeof *sets};
    if (has_short_sets(join)) {
        worker->more_scratch.length = 0;
        uint8_t *restrict shorts = buffer_extend(&worker->more_scratch, block->count);
        for (size_t i = 0, count = block->count; i < count; i++)
            shorts[i] = (uint8_t)sets[i];
        bytes = buffer_span(&worker->more_scratch);
    }
    return spool_add(&join->spool, bytes, SPAN(""), &block->sets, failure);
}

static const uint32_t *load_sets(struct join *join, struct join_worker *worker,
                                 const struct stored_block *block, struct failure *failure)
{
    size_t size = block->count * (has_short_sets(join) ? 1 : sizeof(uint32_t));
    const void *stored =
        spool_read(&join->spool, block->sets, size, &worker->more_scratch, failure);
    if (!stored || !has_short_sets(join))
        return stored;
    const uint8_t *restrict shorts = stored;
    uint32_t *restrict sets = worker->sets.items;
    for (size_t i = 0; i < size; i++)
        sets[i] = shorts[i];
    return sets;
}

/* Unless the block has its sets already, they are the worker's. */
static bool visit_block(struct join *join, size_t number, struct stored_block *stored,
                        const struct join_record *records, struct failure *failure)
{
    struct join_worker *worker = &join->workers[number];
    struct join_block block = {records,
                               stored->count,
                               {(const char *)(records + stored->count), stored->payload_size},
                               join->has_sets ? load_sets(join, worker, stored, failure)
                                              : worker->sets.items};
    return block.sets && (join->has_sets || store_sets(join, worker, stored, failure)) &&
           join->visit(join->context, number, &block, failure);
}

static bool probe_and_visit(void *context, size_t worker, size_t index, struct failure *failure)
{
    struct join *join = context;
    struct stored_block *block = &join->probes.blocks.items[index];
    const struct join_record *records = read_records(join, worker, block, failure);
    uint32_array *sets = &join->workers[worker].sets;
    array_reserve(sets, block->count);
    if (records && !join->has_sets)
        key_table_probe(&join->table, records, block->count, sets->items);
    return records && visit_block(join, worker, block, records, failure);
}

/* ---- One table */

static void take_keys(struct join *join, size_t worker, const struct join_record *keys,
                      size_t count)
{
    if (join->is_counting)
        key_table_count(&join->table, keys, count);
    else
        key_table_insert(&join->table, &join->workers[worker].insertions, keys, count);
}

/* Each of the `count` calls of `body` passes some keys to take_keys. */
static bool build_table(struct join *join, size_t count, parallel_body *body,
                        struct failure *failure)
{
    join->is_counting = true;
    if (!for_each(join, count, body, failure))
        return false;
    join->is_counting = false;
    key_table_lay_out(&join->table);
    return for_each(join, count, body, failure);
}

static bool take_block(void *context, size_t worker, size_t index, struct failure *failure)
{
    struct join *join = context;
    const struct stored_block *block = &join->keys.blocks.items[index];
    const struct join_record *records = read_records(join, worker, block, failure);
    if (records)
        take_keys(join, worker, records, block->count);
    return records != NULL;
}

static void merge_insertions(struct join *join)
{
    for (size_t i = 0; i < join->workspace.threads; i++)
        tag_sets_merge(&join->sets, &join->workers[i].insertions);
    pair_map_free(&join->sets.numbers);
}

static bool join_in_memory(struct join *join, struct failure *failure)
{
    /* A sparse table is quicker to probe, which repays its memory only if there are many probes. */
    size_t memory = join->probes.count > join->keys.count ? join->table_memory : 0;
    key_table_start(&join->table, &join->sets, join->keys.count, memory);
    bool is_built = build_table(join, join->keys.blocks.count, take_block, failure);
    merge_insertions(join);
    bool is_done = is_built && for_each(join, join->probes.blocks.count, probe_and_visit, failure);
    key_table_free(&join->table);
    return is_done;
}

/* ---- Partitions */

ALWAYS_INLINE size_t partition_of(const struct join *join, const struct join_record *record)
{
    return join_scale((uint32_t)join_hash(&record->key), join->partition_count);
}

/* The others have no set, and go to no partition. */
ALWAYS_INLINE bool may_match(const struct join *join, const struct join_record *probe)
{
    return !(probe->label & JOIN_PASSENGER) & series_set_has(join->key_series, &probe->key);
}

static bool partition_run(void *context, size_t number, size_t index, struct failure *failure)
{
    struct join *join = context;
    struct join_worker *worker = &join->workers[number];
    struct join_run *run = &join->side->runs.items[index];
    run->starts = xcalloc(join->partition_count + 1, sizeof *run->starts);
    worker->records.count = 0;
    for (size_t at = run->first_block; at < run->end_block; at++) {
        const struct stored_block *block = &join->side->blocks.items[at];
        const struct join_record *records = read_records(join, number, block, failure);
        if (!records)
            return false;
        for (size_t i = 0; join->side == &join->keys && i < block->count; i++)
            series_set_add(join->key_series, &records[i].key);
        array_reserve(&worker->records, worker->records.count + block->count);
        struct join_record *end = worker->records.items + worker->records.count;
        for (size_t i = 0, count = block->count; i < count; i++) {
            *end = records[i];
            end += may_match(join, &records[i]);
        }
        worker->records.count = (size_t)(end - worker->records.items);
    }
    FOR_EACH (record, &worker->records)
        run->starts[partition_of(join, record)]++;
    for (size_t i = 0; i < join->partition_count; i++)
        run->starts[i + 1] += run->starts[i];

    /* Filling each partition from its end leaves its start behind. */
    size_t count = worker->records.count;
    worker->scratch.length = 0;
    struct join_record *sorted = buffer_extend(&worker->scratch, records_size(count));
    for (size_t i = count; i-- > 0;)
        sorted[--run->starts[partition_of(join, &worker->records.items[i])]] =
            worker->records.items[i];
    size_t sets_size = join->side == &join->probes ? count * sizeof(uint32_t) : 0;
    return spool_allocate(&join->spool, records_size(count) + sets_size, &run->room, failure) &&
           spool_write(&join->spool, run->room, sorted, records_size(count), failure);
}

static bool partition_side(struct join *join, struct join_side *side, struct failure *failure)
{
    /* The last eighth of the budget holds two copies of a run for each thread. */
    size_t longest = join->workspace.memory / 8 / join->workspace.threads / records_size(2);
    longest = longest < SHORTEST_RUN        ? SHORTEST_RUN
              : longest > 16 * SHORTEST_RUN ? 16 * SHORTEST_RUN
                                            : longest;
    for (size_t first = 0, end = 0; first < side->blocks.count; first = end) {
        for (size_t count = 0; end < side->blocks.count && count < longest; end++)
            count += side->blocks.items[end].count;
        array_push(&side->runs, (struct join_run){.first_block = first, .end_block = end});
    }
    join->side = side;
    return for_each(join, side->runs.count, partition_run, failure);
}

static struct spool_room sets_of_run(const struct join *join, const struct join_run *run)
{
    return spool_skip(run->room, records_size(run->starts[join->partition_count]));
}

/* Inserts or probes the part of one run that is in the partition in hand. */
static bool join_slice(void *context, size_t number, size_t index, struct failure *failure)
{
    struct join *join = context;
    struct join_worker *worker = &join->workers[number];
    const struct join_run *run = &join->side->runs.items[index];
    size_t start = run->starts[join->partition];
    size_t count = run->starts[join->partition + 1] - start;
    const struct join_record *records =
        spool_read(&join->spool, spool_skip(run->room, records_size(start)), records_size(count),
                   &worker->scratch, failure);
    if (!records)
        return false;
    if (join->side == &join->keys) {
        take_keys(join, number, records, count);
        return true;
    }
    array_reserve(&worker->sets, count);
    key_table_probe(&join->table, records, count, worker->sets.items);
    return spool_write(&join->spool, spool_skip(sets_of_run(join, run), start * sizeof(uint32_t)),
                       worker->sets.items, count * sizeof(uint32_t), failure);
}

static bool join_partition(struct join *join, struct failure *failure)
{
    size_t key_count = 0;
    FOR_EACH (run, &join->keys.runs)
        key_count += run->starts[join->partition + 1] - run->starts[join->partition];
    key_table_start(&join->table, &join->sets, key_count, join->table_memory);
    join->side = &join->keys;
    bool is_done = build_table(join, join->keys.runs.count, join_slice, failure);
    join->side = &join->probes;
    is_done = is_done && for_each(join, join->probes.runs.count, join_slice, failure);
    key_table_free(&join->table);
    return is_done;
}

static bool visit_run(void *context, size_t number, size_t index, struct failure *failure)
{
    struct join *join = context;
    uint32_array *sets = &join->workers[number].sets;
    struct join_run *run = &join->probes.runs.items[index];
    struct buffer scratch = {0};
    const uint32_t *results =
        spool_read(&join->spool, sets_of_run(join, run),
                   run->starts[join->partition_count] * sizeof(uint32_t), &scratch, failure);
    bool is_fine = results != NULL;
    for (size_t at = run->first_block; is_fine && at < run->end_block; at++) {
        struct stored_block *block = &join->probes.blocks.items[at];
        const struct join_record *records = read_records(join, number, block, failure);
        array_reserve(sets, block->count);
        for (size_t i = 0; records && i < block->count; i++)
            sets->items[i] = may_match(join, &records[i])
                                 ? results[run->starts[partition_of(join, &records[i])]++]
                                 : EMPTY_SET;
        is_fine = records && visit_block(join, number, block, records, failure);
    }
    buffer_free(&scratch);
    return is_fine;
}

static bool join_by_partitions(struct join *join, struct failure *failure)
{
    /* Partitions are planned a third under the capacity, since their sizes vary. */
    size_t count = join->keys.count / (key_table_capacity(join->table_memory) / 3 * 2 + 1) + 1;
    join->partition_count = count < MAX_PARTITIONS ? count : MAX_PARTITIONS;
    join->key_series = xcalloc(1, sizeof *join->key_series);
    if (!partition_side(join, &join->keys, failure) ||
        !partition_side(join, &join->probes, failure))
        return false;
    for (join->partition = 0; join->partition < join->partition_count; join->partition++) {
        if (!join_partition(join, failure))
            return false;
    }
    merge_insertions(join);
    return for_each(join, join->probes.runs.count, visit_run, failure);
}

bool join_visit(struct join *join, join_visitor *visit, void *context, struct failure *failure)
{
    join->visit = visit;
    join->context = context;
    if (join->has_sets)
        return for_each(join, join->probes.blocks.count, probe_and_visit, failure);
    if (!add_lazy_keys(join, failure))
        return false;
    bool fits = join->keys.count <= key_table_capacity(join->table_memory);
    join->has_sets = fits ? join_in_memory(join, failure) : join_by_partitions(join, failure);
    return join->has_sets;
}
