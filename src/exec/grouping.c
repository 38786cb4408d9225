/* A hash of its key sends each record to one of 256 partitions, so all the records of a group are
 * in the same one. Each worker adds through a lane, which has a chain for every partition, so that
 * workers do not wait for each other. Only when the budget is too small for that many chains do
 * some workers share a lane, under a lock. The chains may hold three quarters of the budget, and
 * put the rest in a temporary file (chain.c).
 *
 * To visit, the workers take partitions in turn and find the groups in each (visit.c), with equal
 * shares of the memory that the chains have left. A visit changes no chain, so it can be repeated.
 */
#include "exec/grouping.h"

#include "exec/visit.h"
#include "io/workers.h"

#include <stdalign.h>
#include <stdlib.h>

#define PARTITIONS 256
#define MIN_BLOCK_SIZE ((size_t)4 << 10)
#define MAX_BLOCK_SIZE ((size_t)8 << 10)

/* What the chains' first blocks, and then the visit, may each take beyond the budget. It lets the
 * smallest budget keep several threads busy. */
#define HEADROOM ((size_t)8 << 20)

/* A thread is not worth starting for fewer bytes of records. */
#define BYTES_PER_VISITOR ((size_t)64 << 10)

struct lane {
    alignas(WORKERS_APART) pthread_mutex_t lock;
    struct chain_store store;
    struct chain *chains; /* NULL until the lane is used */
};

struct grouping {
    struct workspace workspace;
    size_t lane_count;
    struct lane *lanes;
    struct allowance allowance;
    struct temporary file;
};

static size_t clamp(uint64_t value, size_t least, size_t most)
{
    if (value > most)
        return most;
    return value < least ? least : (size_t)value;
}

struct grouping *grouping_new(struct workspace workspace, struct failure *failure)
{
    size_t for_each_partition = (HEADROOM + workspace.memory / 16) / PARTITIONS;
    size_t lane_count = clamp(for_each_partition / MIN_BLOCK_SIZE, 1, workspace.threads);
    bool is_roomy = for_each_partition / lane_count >= MAX_BLOCK_SIZE;

    struct grouping *grouping = malloc(sizeof *grouping);
    struct lane *lanes = aligned_alloc(WORKERS_APART, lane_count * sizeof *lanes);
    if (!grouping || !lanes) {
        free(grouping);
        free(lanes);
        (void)failure_memory(failure);
        return NULL;
    }
    *grouping = (struct grouping){.workspace = workspace,
                                  .lane_count = lane_count,
                                  .lanes = lanes,
                                  .allowance.limit = workspace.memory / 4 * 3};
    grouping->file = TEMPORARY_INIT;
    struct pool pool = {.allowance = &grouping->allowance,
                        .block_size = is_roomy ? MAX_BLOCK_SIZE : MIN_BLOCK_SIZE};
    for (size_t i = 0; i < lane_count; i++)
        lanes[i] = (struct lane){PTHREAD_MUTEX_INITIALIZER, {pool, &grouping->file}, NULL};
    return grouping;
}

void grouping_free(struct grouping *grouping)
{
    if (!grouping)
        return;
    for (size_t i = 0; i < grouping->lane_count; i++) {
        struct lane *lane = &grouping->lanes[i];
        pool_free(&lane->store.pool);
        free(lane->chains);
        pthread_mutex_destroy(&lane->lock);
    }
    temporary_close(&grouping->file);
    free(grouping->lanes);
    free(grouping);
}

ALWAYS_INLINE bool add_to_lane(struct lane *lane, struct record record, struct failure *failure)
{
    if (!lane->chains)
        lane->chains = calloc(PARTITIONS, sizeof *lane->chains);
    if (!lane->chains)
        return failure_memory(failure);
    struct chain *chain = &lane->chains[visit_hash(record.key, 0) % PARTITIONS];
    return chain_add(chain, &lane->store, record, failure);
}

bool grouping_add(struct grouping *grouping, size_t worker, struct span key, struct span value,
                  struct failure *failure)
{
    struct record record = {key, value};
    if (grouping->lane_count == grouping->workspace.threads)
        return add_to_lane(&grouping->lanes[worker], record, failure);

    struct lane *lane = &grouping->lanes[worker % grouping->lane_count];
    pthread_mutex_lock(&lane->lock);
    bool added = add_to_lane(lane, record, failure);
    pthread_mutex_unlock(&lane->lock);
    return added;
}

char *grouping_claim(struct grouping *grouping, size_t worker, struct span key, size_t value_length)
{
    if (grouping->lane_count < grouping->workspace.threads || !grouping->lanes[worker].chains)
        return NULL;
    struct chain *chain = &grouping->lanes[worker].chains[visit_hash(key, 0) % PARTITIONS];
    struct record record = {key, {NULL, value_length}};
    size_t size = record_size(record);
    if (size > chain->room)
        return NULL;
    return record_put_bytes(record_put_header(chain_claim(chain, size), record), key);
}

/* One call of grouping_visit. */
struct tour {
    const struct grouping *grouping;
    group_visitor *visitor;
    void *context;
    size_t share;
    struct temporary file; /* for partitions that are split */
    atomic_size_t next_partition;
    atomic_bool is_stopped;
    struct failure *failure; /* belongs to the worker that stops the tour */
};

/* `chains` has room for one from each lane. */
static struct partition partition_at(const struct grouping *grouping, size_t index,
                                     const struct chain **chains)
{
    size_t count = 0;
    for (size_t i = 0; i < grouping->lane_count; i++) {
        if (grouping->lanes[i].chains)
            chains[count++] = &grouping->lanes[i].chains[index];
    }
    return (struct partition){chains, count, &grouping->lanes[0].store};
}

static void visit_partitions(void *context, size_t worker)
{
    struct tour *tour = context;
    struct visit visit = {.visitor = tour->visitor,
                          .context = tour->context,
                          .worker = worker,
                          .is_stopped = &tour->is_stopped,
                          .memory = tour->share};
    visit_start(&visit, &tour->file);
    for (size_t index; (index = atomic_fetch_add(&tour->next_partition, 1)) < PARTITIONS;) {
        const struct chain *chains[WORKSPACE_MAX_THREADS];
        struct failure failure;
        if (visit_partition(&visit, partition_at(tour->grouping, index, chains), &failure))
            continue;
        if (!atomic_exchange(&tour->is_stopped, true))
            *tour->failure = failure;
        break;
    }
    visit_end(&visit);
}

static uint64_t size_of_records(const struct grouping *grouping)
{
    const struct chain *chains[WORKSPACE_MAX_THREADS];
    uint64_t size = 0;
    for (size_t i = 0; i < PARTITIONS; i++)
        size += partition_size(partition_at(grouping, i, chains));
    return size;
}

bool grouping_visit(struct grouping *grouping, group_visitor *visit, void *context,
                    struct failure *failure)
{
    size_t budget = grouping->workspace.memory;
    size_t unused = budget - clamp(atomic_load(&grouping->allowance.used), 0, budget);
    size_t memory = clamp(unused, 0, SIZE_MAX - HEADROOM) + HEADROOM;
    size_t workers = clamp(memory / VISIT_MIN_MEMORY, 1, grouping->workspace.threads);
    workers = clamp(size_of_records(grouping) / BYTES_PER_VISITOR, 1, workers);

    struct tour tour = {.grouping = grouping,
                        .visitor = visit,
                        .context = context,
                        .share = memory / workers,
                        .failure = failure};
    tour.file = TEMPORARY_INIT;
    workers_run(workers, visit_partitions, &tour);
    temporary_close(&tour.file);
    return !atomic_load(&tour.is_stopped);
}
